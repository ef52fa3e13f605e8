import { createReadStream } from 'node:fs';
import { paginateScan } from '@aws-sdk/client-dynamodb';
import { Injectable } from '@nestjs/common';
import { Dynamo, missingAttributes } from '#aws';
import { DamagedFileError } from '#catalog';
import { Clock } from '#core';
import { DuckDb } from '#duckdb';
import type { RunningJob } from '#jobs';
import { Sql } from '#sql';
import { type ScratchFolder, ScratchSpace } from '#storage';
import { findCampaign } from '../campaigns/campaign-queries.js';
import { splitRows } from './audience-diff.js';
import { formatLines, mergedKey, newFilePrefix, parseLine, splitLines } from './audience-files.js';
import { AudienceVersionRow } from './audience-rows.js';
import { mergeLayers } from './layer-reader.js';
import { ListFiles } from './list-files.js';
import { readList, reviseList, reviseStoredCampaign } from './stored-list.js';
import { TargetingWriter } from './targeting-writer.js';
import { TARGETING_TABLE, versionOfRow } from './targeting.js';
import { VersionStore } from './version-store.js';

/**
 * Replaces all the files of a list with one, after a damaged file has been given up. The targeting table still says who
 * is on the list, so the feed never changes. Only the files name a list's rows, so those are found by a Scan.
 */
@Injectable()
export class ListRebuilder {
  constructor(
    private readonly versions: VersionStore,
    private readonly files: ListFiles,
    private readonly writer: TargetingWriter,
    private readonly dynamo: Dynamo,
    private readonly duckDb: DuckDb,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  /** The job holds the list's lock. */
  async rebuild(job: RunningJob<object, object>, listKey: string): Promise<void> {
    const { id: importId, signal } = job;
    const { version } = await this.sql.run((db) => readList(db, listKey));
    const isCleared = ((await this.sql.run((db) => findCampaign(db, listKey)))?.clearedVersion ?? 0) > 0;
    await using folder = await this.scratch.folder();
    const rows = await folder.write('rows', this.scanRows(listKey, signal));
    const paths = { rows, members: folder.path('members'), obsolete: folder.path('obsolete') };
    // What is left of a cleared list's rows is only a part of it, so none of them counts.
    const usersInTable = await this.duckDb.run('import', signal, (session) =>
      splitRows(session, paths, isCleared ? 0 : version),
    );
    for await (const lines of splitLines(createReadStream(paths.obsolete)))
      for (const isMember of [true, false])
        await this.writer.delete(
          listKey,
          lines.map(parseLine).filter(({ member }) => member === isMember),
          signal,
        );
    if (version === 0) return await job.finish(job.state);

    const stored = isCleared ? await this.membersInFiles(listKey, version, folder) : undefined;
    const { path, users } = stored ?? { path: paths.members, users: usersInTable };
    const named = { importId, filePrefix: newFilePrefix() };
    const mergedBytes = await this.files.write(mergedKey(named), createReadStream(path), signal);
    const files = { ...named, changesBytes: 0, mergedBase: 0, mergedBytes };
    await job.finish(job.state, async (db) => {
      await reviseList(db, listKey, { audienceUsers: users });
      if (isCleared) await reviseStoredCampaign(db, listKey, () => ({ clearedVersion: version }));
      await db.delete(AudienceVersionRow, { listKey });
      const committedAt = this.clock.now();
      await db.insert(AudienceVersionRow, {
        listKey,
        version,
        ...files,
        committedAt,
        swept: true,
        isRebuilt: true,
      });
    });
  }

  /** The list's rows, as lines. */
  private async *scanRows(listKey: string, signal: AbortSignal): AsyncGenerator<string> {
    const scan = {
      TableName: this.dynamo.table(TARGETING_TABLE.name),
      ConsistentRead: true,
      FilterExpression: 'begins_with(c, :list)',
      ExpressionAttributeValues: { ':list': { S: `${listKey}#` } },
    };
    for await (const { Items = [] } of paginateScan({ client: this.dynamo.client }, scan)) {
      signal.throwIfAborted();
      yield formatLines(
        Items.map((row) => ({
          member: row.m?.BOOL ?? missingAttributes('m'),
          version: versionOfRow(row),
          userId: row.u?.S ?? missingAttributes('u'),
        })),
      );
    }
  }

  /** Writes the members as the list's files have them, unless one that it needs is damaged. */
  private async membersInFiles(
    listKey: string,
    version: number,
    folder: ScratchFolder,
  ): Promise<{ path: string; users: number } | undefined> {
    const batches = mergeLayers(this.files, (await this.versions.layers(listKey, version)) ?? []);
    let users = 0;
    async function* content(): AsyncGenerator<string> {
      for await (const lines of batches) {
        const members = lines.filter(({ member }) => member);
        users += members.length;
        yield formatLines(members);
      }
    }
    try {
      return { path: await folder.write('stored-members', content()), users };
    } catch (error) {
      if (error instanceof DamagedFileError) return undefined;
      throw error;
    }
  }
}
