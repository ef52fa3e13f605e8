import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { BulkWriter, Dynamo, type Item, deletionOf, readPartitions } from '#aws';
import { DamagedFileError } from '#catalog';
import { HOUR_MS, chunk } from '#core';
import { unfinishedJobsOfKind } from '#jobs';
import { ROWS_PER_STATEMENT, Sql, findAllIn } from '#sql';
import { FileStore } from '#storage';
import { type AnyImportInput, isCopy } from '../../imports/index.js';
import {
  type ErasedUsers,
  type Erasure,
  type Findings,
  type PersonalDataStore,
  PersonalDataRegistry,
} from '../../privacy/index.js';
import { isSegmentKey } from '../segments/segment-row.js';
import { AUDIENCE_FOLDER, importIdOf } from './audience-files.js';
import { AUDIENCE_IMPORTS } from './audience-import.js';
import { AudienceVersionRow, DamagedListFileRow } from './audience-rows.js';
import { listsUsing, sweptLayer, unfinishedSweeps } from './files-in-use.js';
import { type KeptOptOut, KeptOptOuts, withoutKept } from './kept-opt-outs.js';
import { searchLayer } from './layer-reader.js';
import { type Layer, layersOf } from './layers.js';
import { blankLines } from './line-blanking.js';
import { ListFiles } from './list-files.js';
import { StoredMemberships } from './stored-memberships.js';
import { listsBeingErased, lockForErasure, unlockAfterErasure } from './list-locks.js';
import { readList, reviseList } from './stored-list.js';
import { TARGETING_TABLE, listKeyOfRow, versionOfRow } from './targeting.js';
import { VersionStore } from './version-store.js';

/**
 * Takes users out of every version of every list, and out of the targeting table. It goes in rounds over the
 * lists that hold them. An import or a copy may have passed an id on meanwhile, so only a round that finds none ends it.
 */
@Injectable()
export class ListEraser implements PersonalDataStore, OnModuleInit {
  readonly name = 'lists';

  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly memberships: StoredMemberships,
    private readonly optOuts: KeptOptOuts,
    private readonly versions: VersionStore,
    private readonly files: ListFiles,
    private readonly store: FileStore,
    private readonly dynamo: Dynamo,
    private readonly writer: BulkWriter,
    private readonly sql: Sql,
  ) {}

  onModuleInit(): void {
    this.registry.register(this);
  }

  export(userId: string, signal: AbortSignal): AsyncIterable<object> {
    return this.memberships.listsOf(userId, signal);
  }

  async holdsUpJobs(): Promise<boolean> {
    return (await this.sql.run(listsBeingErased)).length > 0;
  }

  async erase(erasure: Erasure): Promise<boolean> {
    for (;;) {
      const begun = await this.sql.run(listsBeingErased);
      const mustWait =
        begun.length > 0 ? begun.every(({ isHeld }) => isHeld) : await this.sql.run(isAnyCopyUnfinished);
      // The job that is awaited may itself wait for a damaged file. The other lists are then cleared meanwhile.
      if (mustWait && !(await this.sql.run((db) => db.exists(DamagedListFileRow)))) return false;
      const { lists, isComplete } = await this.eraseOnce(
        begun.map(({ listKey }) => listKey),
        erasure,
      );
      if (mustWait || !isComplete) return false;
      if (lists === 0) break;
    }
    const kept = await this.optOuts.find(erasure, rethrow);
    for (const sweep of await this.sql.run(unfinishedSweeps))
      await this.eraseFromFiles([sweptLayer(sweep)], withoutKept(erasure, kept.get(sweep.campaignId)));
    await this.deleteUnusedFiles();
    return true;
  }

  /** One round. It is complete if no list was taken by a job, and no file that it needed was damaged. */
  private async eraseOnce(
    begun: readonly string[],
    erasure: Erasure,
  ): Promise<{ lists: number; isComplete: boolean }> {
    let isComplete = true;
    const noteDamage = (error: unknown): void => {
      if (!(error instanceof DamagedFileError)) throw error;
      isComplete = false;
    };
    const rows = await this.readRows(erasure);
    const kept = await this.optOuts.find(erasure, noteDamage);
    const isErased = (listKey: string, userId: string = ''): boolean =>
      !kept.get(listKey)?.userIds.has(userId);
    const listKeys = new Set(begun);
    for (const [listKey, own] of rows)
      if (own.some(({ u }) => isErased(listKey, u?.S))) listKeys.add(listKey);
    const memberships = new Map<string, number>();
    for await (const { listKey, lines } of this.memberships.listsNaming(
      erasure.userIds,
      erasure.signal,
      noteDamage,
    )) {
      for (const { userId } of lines.filter((line) => isErased(listKey, line.userId))) {
        listKeys.add(listKey);
        memberships.set(userId, (memberships.get(userId) ?? 0) + 1);
      }
    }
    await erasure.report(findingsOf(erasure.userIds, memberships, [...kept.values()]));
    for (const listKey of listKeys) {
      if (!(await this.sql.transaction((db) => lockForErasure(db, listKey)))) isComplete = false;
      else
        await this.eraseFromList(listKey, rows.get(listKey) ?? [], erasure).catch(async (error: unknown) => {
          noteDamage(error);
          // Or else the list could not be rebuilt.
          await this.sql.run((db) => unlockAfterErasure(db, listKey));
        });
    }
    return { lists: listKeys.size, isComplete };
  }

  /** A committed version's row is from before the erasure if the list's files no longer have its line. */
  async eraseLateWrites(users: ErasedUsers): Promise<void> {
    const rowsByList = await this.readRows(users);
    await this.blankRestoredLines(users, rowsByList);
    for (const [listKey, rows] of rowsByList) {
      const { version: committed } = await this.sql.run((db) => readList(db, listKey));
      const lines = new Set<string>();
      for (const layer of await this.versions.allLayers(listKey))
        for (const { version, userId } of await searchLayer(this.files, layer, users.userIds))
          lines.add(`${layer.version ?? version}#${userId}`);
      const deletions = rows
        .filter((row) => versionOfRow(row) <= committed && !lines.has(`${versionOfRow(row)}#${row.u?.S}`))
        .map((row) => deletionOf(TARGETING_TABLE, row));
      await this.writer.write(TARGETING_TABLE.name, deletions, users.signal);
    }
    await this.deleteUnusedFiles();
  }

  /**
   * An earlier erasure, or an upgrade, replaces a file in place. If its upload lands late, it puts back the lines that
   * this erasure has blanked. Such a line is in a version from before the erasure's end, and has no targeting row.
   */
  private async blankRestoredLines(
    users: ErasedUsers,
    rowsByList: ReadonlyMap<string, Item[]>,
  ): Promise<void> {
    for (const version of await this.versionsWithNewestFiles()) {
      const { listKey } = version;
      const rows = new Set(rowsByList.get(listKey)?.map((row) => `${versionOfRow(row)}#${row.u?.S}`));
      for (const layer of layersOf(version)) {
        const restored = new Set<string>();
        for (const line of await searchLayer(this.files, layer, users.userIds)) {
          const [number, { userId }] = [layer.version ?? line.version, line];
          const lastErased = await this.versions.versionAt(listKey, users.erasedUntil.get(userId) ?? 0);
          if (number <= (lastErased ?? 0) && !rows.has(`${number}#${userId}`)) restored.add(userId);
        }
        if (restored.size > 0) await blankLines(this.files, layer, restored, users.signal);
      }
    }
  }

  /** Judged by the storage's own clock, so that the workers' need not agree with it. */
  private async versionsWithNewestFiles(): Promise<AudienceVersionRow[]> {
    const stored = await Array.fromAsync(this.store.list(`${AUDIENCE_FOLDER}/`));
    const newestAt = stored.reduce((newest, { modifiedAt }) => Math.max(newest, modifiedAt), 0);
    const recent = stored.filter(({ modifiedAt }) => modifiedAt > newestAt - HOUR_MS);
    return this.sql.run((db) =>
      findAllIn(
        db,
        AudienceVersionRow,
        'importId',
        recent.map(({ key }) => importIdOf(key)),
      ),
    );
  }

  /** The users' rows in the targeting table, by the key of their list. */
  private async readRows({ userIds, signal }: ErasedUsers): Promise<Map<string, Item[]>> {
    const partitions = await readPartitions(this.dynamo, TARGETING_TABLE, userIds, signal);
    const rows = Map.groupBy(partitions.flat(), listKeyOfRow);
    rows.delete(undefined);
    return rows as Map<string, Item[]>;
  }

  private async eraseFromList(listKey: string, rows: readonly Item[], whole: Erasure): Promise<void> {
    // Asked again under the list's lock, since a user may have opted out meanwhile.
    const kept = isSegmentKey(listKey)
      ? (await this.optOuts.find(whole, rethrow, listKey)).get(listKey)
      : undefined;
    const erasure = withoutKept(whole, kept);
    const { signal } = erasure;
    // Additions first, so that a removed user is at no moment back on the list.
    for (const isMember of [true, false]) {
      const deletions = rows
        .filter(({ u, m }) => (m?.BOOL ?? false) === isMember && !kept?.userIds.has(u?.S ?? ''))
        .map((row) => deletionOf(TARGETING_TABLE, row));
      await this.writer.write(TARGETING_TABLE.name, deletions, signal);
    }
    await this.eraseFromFiles(await this.versions.allLayers(listKey), erasure);
    const audienceUsers = await this.countMembers(listKey);
    signal.throwIfAborted();
    await this.sql.transaction(async (db) => {
      await unlockAfterErasure(db, listKey);
      if (audienceUsers !== undefined) await reviseList(db, listKey, { audienceUsers });
    });
  }

  /** The list is counted afresh, since an erasure that was cut off leaves no trace of whom it took out. */
  private async countMembers(listKey: string): Promise<number | undefined> {
    const { version } = await this.sql.run((db) => readList(db, listKey));
    const layers = await this.versions.layers(listKey, version);
    if (layers === undefined) return undefined;
    let users = 0;
    for await (const { length } of this.versions.members(layers)) users += length;
    return users;
  }

  private async eraseFromFiles(layers: readonly Layer[], { userIds, signal }: ErasedUsers): Promise<void> {
    for (const layer of layers) {
      signal.throwIfAborted();
      if ((await searchLayer(this.files, layer, userIds)).length > 0)
        await blankLines(this.files, layer, new Set(userIds), signal);
    }
  }

  /** What a crash has left behind may hold anyone, and would otherwise stay for a day. */
  private async deleteUnusedFiles(): Promise<void> {
    const stored = await Array.fromAsync(this.store.list(`${AUDIENCE_FOLDER}/`), ({ key }) => key);
    for (const keys of chunk(stored, ROWS_PER_STATEMENT)) {
      const inUse = await this.sql.run((db) => listsUsing(db, keys));
      await this.store.delete(keys.filter((key) => !inUse.has(key)));
    }
  }
}

function findingsOf(
  userIds: readonly string[],
  memberships: ReadonlyMap<string, number>,
  optOuts: readonly KeptOptOut[],
): Map<string, Partial<Findings>> {
  const keptBy = (userId: string): string[] =>
    optOuts.filter((optOut) => optOut.userIds.has(userId)).map(({ segmentId }) => segmentId);
  return new Map(
    userIds.map((userId) => [userId, { lists: memberships.get(userId) ?? 0, kept: keptBy(userId) }]),
  );
}

function rethrow(error: unknown): never {
  throw error;
}

async function isAnyCopyUnfinished(db: EntityManager): Promise<boolean> {
  return (await unfinishedJobsOfKind(db, AUDIENCE_IMPORTS)).some(({ input }) =>
    isCopy(input as AnyImportInput),
  );
}
