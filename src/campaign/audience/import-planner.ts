import { createReadStream } from 'node:fs';
import { Injectable } from '@nestjs/common';
import { DuckDb } from '#duckdb';
import { Sql } from '#sql';
import { type ScratchFolder, ScratchSpace } from '#storage';
import { InvalidFileError } from '#tabular';
import { NOTHING_IMPORTED, UploadStore, importFailure } from '../../imports/index.js';
import {
  type DiffCounts,
  countLookalikes,
  describeDrasticReplace,
  diffRevert,
  diffUpload,
  writeChanges,
} from './audience-diff.js';
import { formatLines } from './audience-files.js';
import {
  type AudienceCopy,
  type AudienceImport,
  type AudienceImportState,
  type AudienceJob,
  type AudienceRevert,
  PLANNING_SHARE,
  type WritePlan,
} from './audience-import.js';
import { ListReader } from './list-reader.js';
import { listKeyOf, readList } from './stored-list.js';
import { type Base, VersionStore } from './version-store.js';

/** Up to so many ids are looked for in the stored list, which for more is read whole. */
const MAX_SEARCHED_IDS = 1000;

/** The part of an import or a revert that may fail: it works out its difference from the audience, and stores it. */
@Injectable()
export class ImportPlanner {
  constructor(
    private readonly versions: VersionStore,
    private readonly uploads: UploadStore,
    private readonly duckDb: DuckDb,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
  ) {}

  /** Answers the counts and the preview, and a `plan` unless it is a dry run. */
  async planUpload(job: AudienceImport): Promise<AudienceImportState> {
    const { mode, dryRun, allowShrink, ifVersion } = job.input;
    const base = await this.baseOf(job);
    const { version: baseVersion, users } = base.list;
    if (ifVersion !== undefined && ifVersion !== baseVersion) {
      const message = `The list is at version ${baseVersion}, and not at ${ifVersion}.`;
      throw importFailure(InvalidFileError.at(0, message, 'preview_again'), { baseVersion });
    }

    await using folder = await this.scratch.folder();
    const changes = folder.path('changes');
    const { listed, found, fewIds } = await this.saveListedIds(job, folder, baseVersion);
    const layers = await this.versions.fetch(base.layers, folder, mode === 'replace' ? undefined : fewIds);
    const state = await this.duckDb.run('import', job.signal, async (session) => {
      const counts = await diffUpload(session, listed, layers, mode);
      const counted = { ...stateAfter(base, counts), ...found, lookalikes: await countLookalikes(session) };
      const doubt = mode === 'replace' && !allowShrink ? describeDrasticReplace(users, counts) : undefined;
      if (doubt !== undefined) throw importFailure(InvalidFileError.at(0, doubt, 'allow_shrink'), counted);
      if (!dryRun) await writeChanges(session, changes);
      return counted;
    });
    return dryRun ? state : { ...state, plan: await this.store(job, base, changes) };
  }

  async planRevert(job: AudienceRevert): Promise<AudienceImportState> {
    const base = await this.baseOf(job);
    const undone = await this.versions.madeBy(base.list.key, job.input.revertOf);
    if (undone === null) throw InvalidFileError.at(0, 'The version that the import made is no longer kept.');

    await using folder = await this.scratch.folder();
    const changes = folder.path('changes');
    const layers = await this.versions.fetch(
      await this.versions.changesFrom(base.list.key, undone.version),
      folder,
    );
    const counts = await this.duckDb.run('import', job.signal, async (session) => {
      const found = await diffRevert(session, layers);
      await writeChanges(session, changes);
      return found;
    });
    return { ...stateAfter(base, counts), plan: await this.store(job, base, changes) };
  }

  async planCopy(job: AudienceCopy): Promise<AudienceImportState> {
    const { copyOf, version } = job.input;
    const base = await this.baseOf(job);
    if (base.list.version > 0) throw InvalidFileError.at(0, 'The copy was given a list of its own first.');
    const layers = await this.versions.layers(copyOf, version);
    if (layers === undefined)
      throw InvalidFileError.at(0, `Version ${version} of the list of "${copyOf}" is no longer kept.`);
    const members = this.versions.members(layers);
    let users = 0;
    async function* additions(): AsyncGenerator<Buffer> {
      for await (const userIds of members) {
        users += userIds.length;
        yield Buffer.from(formatLines(userIds.map((userId) => ({ member: true, version: 0, userId }))));
      }
    }
    const plan = await this.versions.store(job.id, base, additions(), job.signal);
    return { ...stateAfter(base, { added: users, removed: 0 }), plan };
  }

  private async baseOf({ input }: AudienceJob): Promise<Base> {
    const list = await this.sql.run((db) => readList(db, listKeyOf(input)));
    if (list.whyClosed !== undefined)
      throw InvalidFileError.at(0, `${list.whyClosed}, so this import could not start.`);
    const layers = await this.versions.layers(list.key, list.version);
    if (layers === undefined) throw new Error(`A version of the list ${list.key} is missing.`);
    return { list, layers };
  }

  private async saveListedIds(
    job: AudienceImport,
    folder: ScratchFolder,
    baseVersion: number,
  ): Promise<{ listed: string; found: Partial<AudienceImportState>; fewIds: string[] | undefined }> {
    const { upload, dryRun } = job.input;
    await using content = this.uploads.open(upload, job.signal, (share) =>
      job.show(share * (dryRun ? 1 : PLANNING_SHARE) * 0.8),
    );
    const reader = new ListReader({ ...job.input, format: upload.format });
    let firstIds: string[] = [];
    async function* lines(): AsyncGenerator<string> {
      for await (const ids of reader.read(content)) {
        if (firstIds.length <= MAX_SEARCHED_IDS) firstIds = firstIds.concat(ids);
        if (ids.length > 0) yield `${ids.join('\n')}\n`;
      }
    }
    try {
      const listed = await folder.write('listed', lines());
      return {
        listed,
        found: reader.found(),
        fewIds: firstIds.length <= MAX_SEARCHED_IDS ? firstIds : undefined,
      };
    } catch (error) {
      if (!(error instanceof InvalidFileError)) throw error;
      throw importFailure(error, { ...reader.found(), baseVersion });
    }
  }

  private store(job: AudienceJob, base: Base, path: string): Promise<WritePlan> {
    return this.versions.store(job.id, base, createReadStream(path), job.signal);
  }
}

function stateAfter({ list }: Base, { added, removed }: DiffCounts): AudienceImportState {
  return {
    ...NOTHING_IMPORTED,
    added,
    removed,
    users: list.users + added - removed,
    baseVersion: list.version,
  };
}
