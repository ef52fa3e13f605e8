import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { BulkWriter, Dynamo, type Item, deletionOf, readPartitions } from '#aws';
import { chunk } from '#core';
import { unfinishedJobIds, unfinishedJobsOfKind } from '#jobs';
import { ROWS_PER_STATEMENT, Sql, findAllIn } from '#sql';
import { FileStore, isMissingFile } from '#storage';
import { type AnyImportInput, isCopy } from '../../imports/index.js';
import {
  type ErasedUsers,
  type Erasure,
  type PersonalDataStore,
  PersonalDataRegistry,
} from '../../privacy/index.js';
import { AUDIENCE_FOLDER, importIdOf } from './audience-files.js';
import { AUDIENCE_IMPORTS } from './audience-import.js';
import { AudienceVersionRow } from './audience-rows.js';
import { searchLayer } from './layer-reader.js';
import { layersOf } from './layers.js';
import { blankLines, holdsAnyOf } from './line-blanking.js';
import { StoredMemberships } from './stored-memberships.js';
import { listsBeingErased, lockForErasure, unlockAfterErasure } from './list-locks.js';
import { readList, reviseList } from './stored-list.js';
import { TARGETING_TABLE, listKeyOfRow, versionOfRow } from './targeting.js';
import { VersionStore } from './version-store.js';

/**
 * Takes users out of every version of every list, and out of the targeting table. Each call is one round over the
 * lists that hold them. An import or a copy may have passed an id on meanwhile, so only a round that finds none ends it.
 */
@Injectable()
export class ListEraser implements PersonalDataStore, OnModuleInit {
  readonly name = 'lists';

  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly memberships: StoredMemberships,
    private readonly versions: VersionStore,
    private readonly files: FileStore,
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

  async erase(erasure: Erasure): Promise<boolean> {
    const begun = await this.sql.run(listsBeingErased);
    const mustWait =
      begun.length > 0 ? begun.every(({ isHeld }) => isHeld) : await this.sql.run(isAnyCopyUnfinished);
    if (mustWait) return false;

    const rows = await this.readRows(erasure);
    const listKeys = new Set([...begun.map(({ listKey }) => listKey), ...rows.keys()]);
    for await (const { listKey } of this.memberships.listsNaming(erasure.userIds, erasure.signal))
      listKeys.add(listKey);
    for (const listKey of listKeys) {
      if (await this.sql.transaction((db) => lockForErasure(db, listKey)))
        await this.eraseFromList(listKey, rows.get(listKey) ?? [], erasure);
    }
    if (listKeys.size > 0) return false;
    await this.eraseFromStrayFiles(erasure);
    return true;
  }

  /** A committed version's row is from before the erasure if the list's files no longer have its line. */
  async eraseLateWrites(users: ErasedUsers): Promise<void> {
    for (const [listKey, rows] of await this.readRows(users)) {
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
    await this.eraseFromStrayFiles(users);
  }

  /** By the key of their list. */
  private async readRows({ userIds, signal }: ErasedUsers): Promise<Map<string, Item[]>> {
    const partitions = await readPartitions(this.dynamo, TARGETING_TABLE, userIds, signal);
    const rows = Map.groupBy(partitions.flat(), listKeyOfRow);
    rows.delete(undefined);
    return rows as Map<string, Item[]>;
  }

  private async eraseFromList(
    listKey: string,
    rows: readonly Item[],
    { userIds, signal }: Erasure,
  ): Promise<void> {
    // Additions first, so that a removed user is at no moment back on the list.
    for (const isMember of [true, false]) {
      const deletions = rows
        .filter(({ m }) => (m?.BOOL ?? false) === isMember)
        .map((row) => deletionOf(TARGETING_TABLE, row));
      await this.writer.write(TARGETING_TABLE.name, deletions, signal);
    }
    const erased = new Set(userIds);
    for (const layer of await this.versions.allLayers(listKey)) {
      signal.throwIfAborted();
      if ((await searchLayer(this.files, layer, userIds)).length > 0)
        await blankLines(this.files, layer.key, erased, signal);
    }
    const audienceUsers = await this.countMembers(listKey);
    signal.throwIfAborted();
    await this.sql.transaction(async (db) => {
      await unlockAfterErasure(db, listKey);
      if (audienceUsers !== undefined) await reviseList(db, listKey, { audienceUsers });
    });
  }

  /** Counted afresh, since an attempt that was cut off leaves no trace of whom it took out. */
  private async countMembers(listKey: string): Promise<number | undefined> {
    const { version } = await this.sql.run((db) => readList(db, listKey));
    const layers = await this.versions.layers(listKey, version);
    if (layers === undefined) return undefined;
    let users = 0;
    for await (const { length } of this.versions.members(layers)) users += length;
    return users;
  }

  /** The files of no version: those that a sweep is about to delete, that a crash left, and the whole lists of 0.1.0. */
  private async eraseFromStrayFiles({ userIds, signal }: ErasedUsers): Promise<void> {
    const erased = new Set(userIds);
    const stored = await Array.fromAsync(this.files.list(`${AUDIENCE_FOLDER}/`), ({ key }) => key);
    for (const keys of chunk(stored, ROWS_PER_STATEMENT)) {
      for (const key of await this.sql.run((db) => strayAmong(db, keys))) {
        signal.throwIfAborted();
        try {
          if (await holdsAnyOf(this.files, key, erased)) await blankLines(this.files, key, erased, signal);
        } catch (error) {
          if (!isMissingFile(error)) throw error;
        }
      }
    }
  }
}

async function isAnyCopyUnfinished(db: EntityManager): Promise<boolean> {
  return (await unfinishedJobsOfKind(db, AUDIENCE_IMPORTS)).some(({ input }) =>
    isCopy(input as AnyImportInput),
  );
}

/** Jobs are read before versions, since an import becomes a version. */
async function strayAmong(db: EntityManager, keys: readonly string[]): Promise<string[]> {
  const importIds = keys.map(importIdOf);
  const running = new Set(await unfinishedJobIds(db, importIds));
  const versions = await findAllIn(db, AudienceVersionRow, 'importId', importIds);
  const layers = new Set(versions.flatMap(layersOf).map(({ key }) => key));
  return keys.filter((key) => !running.has(importIdOf(key)) && !layers.has(key));
}
