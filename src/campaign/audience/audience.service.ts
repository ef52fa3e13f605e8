import { Injectable } from '@nestjs/common';
import type { BodyStream, Page } from '#http';
import { Sql } from '#sql';
import { FileStore } from '#storage';
import { readLines } from '#tabular';
import { CSV_TYPES, type ImportAnswer, ImportService, UploadStore } from '../../imports/index.js';
import { CampaignService, refuseArchived } from '../catalog/campaign.service.js';
import { membersKey, parseLine } from './audience-files.js';
import { AUDIENCE_IMPORTS, type AudienceImportInput } from './audience-import.js';
import { AudienceImporter } from './audience-importer.js';
import { AudienceVersionRow } from './audience-rows.js';

export type ImportOptions = Omit<AudienceImportInput, 'upload' | 'campaignId'>;

const LIST_FORMATS = { ...CSV_TYPES, 'text/plain': 'lines', 'application/json': 'json' };

/** What campaign staff do with a list: upload it, follow its imports, and download it. */
@Injectable()
export class AudienceService {
  constructor(
    private readonly campaigns: CampaignService,
    private readonly imports: ImportService,
    private readonly importer: AudienceImporter,
    private readonly uploads: UploadStore,
    private readonly files: FileStore,
    private readonly sql: Sql,
  ) {}

  async upload(campaignId: string, options: ImportOptions, body: BodyStream): Promise<ImportAnswer> {
    refuseArchived(await this.campaigns.get(campaignId));
    const upload = await this.uploads.receive(body, LIST_FORMATS);
    const input: AudienceImportInput = { ...options, campaignId, upload };
    return this.imports.submit(this.importer.kind, campaignId, input);
  }

  async listImports(
    campaignId: string,
    limit: number,
    before: number | undefined,
  ): Promise<Page<ImportAnswer>> {
    const page = await this.imports.list(AUDIENCE_IMPORTS, campaignId, limit, before);
    // Read second, so that this instance's feed shows every import that the list calls done.
    await this.campaigns.get(campaignId);
    return page;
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
