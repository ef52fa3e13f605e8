import { createWriteStream } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { Injectable } from '@nestjs/common';
import { DuckDb } from '#duckdb';
import { JobFailure } from '#jobs';
import { Sql } from '#sql';
import { FileStore, ScratchSpace } from '#storage';
import { InvalidFileError } from '#tabular';
import { NOTHING_IMPORTED, UploadStore } from '../../imports/index.js';
import { CampaignService } from '../catalog/campaign.service.js';
import { diffAudience, shrinksSuspiciously, writeDiff } from './audience-diff.js';
import { changesKey, membersKey } from './audience-files.js';
import { type AudienceImport, type AudienceImportState, PLANNING_SHARE } from './audience-import.js';
import { AudienceVersionRow } from './audience-rows.js';
import { readList } from './list-reader.js';

/** The part of an import that may fail: it reads the upload and stores its difference from the audience. */
@Injectable()
export class ImportPlanner {
  constructor(
    private readonly campaigns: CampaignService,
    private readonly uploads: UploadStore,
    private readonly duckDb: DuckDb,
    private readonly files: FileStore,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
  ) {}

  /** Answers the counts, and a `plan` unless it is a dry run. */
  async plan(job: AudienceImport): Promise<AudienceImportState> {
    const { campaignId, mode, dryRun, allowShrink } = job.input;
    const { archivedAt, audienceVersion, audienceUsers } = await this.campaigns.get(campaignId);
    if (archivedAt !== null)
      throw InvalidFileError.at(0, 'The campaign was archived before this import could start.');

    await using folder = await this.scratch.folder();
    const inputs = { listed: folder.path('listed'), before: folder.path('before') };
    const outputs = { members: folder.path('members'), changes: folder.path('changes') };
    const rows = await this.saveListedIds(job, inputs.listed);
    await this.fetchMembers(campaignId, audienceVersion, inputs.before);

    const version = audienceVersion + 1;
    const counts = await this.duckDb.run('import', job.signal, async (session) => {
      const found = await diffAudience(session, inputs, mode);
      if (mode === 'replace' && !allowShrink && shrinksSuspiciously(found)) {
        const message = `The audience would shrink from ${audienceUsers} to ${found.users} users.`;
        const errors = [{ line: 0, message, remedy: 'allow_shrink' }];
        throw new JobFailure(message, { ...NOTHING_IMPORTED, rows, ...found, errors });
      }
      if (!dryRun) await writeDiff(session, version, outputs);
      return found;
    });
    const state = { ...NOTHING_IMPORTED, rows, ...counts };
    if (dryRun) return state;
    await this.files.upload(membersKey(job.id), outputs.members);
    await this.files.upload(changesKey(job.id), outputs.changes);
    return { ...state, plan: { version, changesBytes: (await stat(outputs.changes)).size } };
  }

  private async saveListedIds(job: AudienceImport, path: string): Promise<number> {
    const { upload, column, header, dryRun } = job.input;
    await using text = this.uploads.read(upload, job.signal, (share) =>
      job.show(share * (dryRun ? 1 : PLANNING_SHARE) * 0.8),
    );
    let rows = 0;
    await pipeline(async function* () {
      for await (const ids of readList(text, { format: upload.format, column, header })) {
        rows += ids.length;
        if (ids.length > 0) yield `${ids.join('\n')}\n`;
      }
    }, createWriteStream(path));
    return rows;
  }

  private async fetchMembers(campaignId: string, version: number, path: string): Promise<void> {
    if (version === 0) return writeFile(path, '');
    const { importId } = await this.sql.run((db) =>
      db.findOneByOrFail(AudienceVersionRow, { campaignId, version }),
    );
    await this.files.download(membersKey(importId), path);
  }
}
