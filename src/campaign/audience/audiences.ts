import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { LessThan } from 'typeorm';
import { CSV_TYPES, type ImportAnswer, Imports, Uploads, presentImport, readLines } from '#imports';
import { JobRow } from '#jobs';
import { FileStore, type Page, Sql, toPage } from '#platform';
import { Campaigns, refuseArchived } from '../catalog/campaigns.js';
import { membersKey, parseLine } from './audience-files.js';
import { AUDIENCE_IMPORTS, type AudienceImportInput } from './audience-import.js';
import { AudienceImporter } from './audience-importer.js';
import { AudienceVersionRow } from './audience-rows.js';

export type ImportOptions = Omit<AudienceImportInput, 'upload' | 'campaignId'>;

const LIST_FORMATS = { ...CSV_TYPES, 'text/plain': 'lines', 'application/json': 'json' };

/** What campaign staff do with a list: upload it, follow its imports, and download it. */
@Injectable()
export class Audiences {
  constructor(
    private readonly campaigns: Campaigns,
    private readonly imports: Imports,
    private readonly importer: AudienceImporter,
    private readonly uploads: Uploads,
    private readonly files: FileStore,
    private readonly sql: Sql,
  ) {}

  async upload(campaignId: string, options: ImportOptions, request: FastifyRequest): Promise<ImportAnswer> {
    refuseArchived(await this.campaigns.get(campaignId));
    const upload = await this.uploads.receive(request, LIST_FORMATS);
    const input: AudienceImportInput = { ...options, campaignId, upload };
    return this.imports.submit(this.importer.kind, campaignId, input);
  }

  async listImports(
    campaignId: string,
    limit: number,
    before: number = Number.MAX_SAFE_INTEGER,
  ): Promise<Page<ImportAnswer>> {
    const jobs = await this.sql.run((db) =>
      db.find(JobRow, {
        where: { kind: AUDIENCE_IMPORTS, lane: campaignId, position: LessThan(before) },
        order: { position: 'DESC' },
        take: limit + 1,
      }),
    );
    // Read second, so that this instance's feed shows every import that the list calls done.
    await this.campaigns.get(campaignId);
    return toPage(jobs, limit, ({ position }) => position, presentImport);
  }

  /** The header and the members of the committed version, as rows of one cell. */
  async export(campaignId: string): Promise<AsyncIterable<string[]>> {
    const campaign = await this.campaigns.get(campaignId);
    refuseArchived(campaign);
    const version = await this.sql.run((db) =>
      db.findOneBy(AudienceVersionRow, { campaignId, version: campaign.audienceVersion }),
    );
    // Opened before the answer starts, so that a failure can still be told as one.
    const stored = version && (await this.files.read(membersKey(version.importId))).setEncoding('utf8');
    return (async function* () {
      yield ['user_id'];
      if (stored === null) return;
      for await (const { lines } of readLines(stored)) {
        for (const { member, userId } of lines.map(parseLine)) if (member) yield [userId];
      }
    })();
  }
}
