import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { DamagedFileError, DamagedFiles, type FileKeeper, type Recording } from '#catalog';
import { Clock } from '#core';
import { Log, TaskRunner } from '#runtime';
import { Sql, insertIfAbsent } from '#sql';
import type { ImportTarget } from '../../imports/index.js';
import { AUDIENCE_FOLDER } from './audience-files.js';
import { DamagedListFileRow } from './audience-rows.js';
import { isGivenUp } from './clearing.js';
import { listsUsing } from './files-in-use.js';
import { ListClearer } from './list-clearer.js';
import { type ListFile, ListFiles } from './list-files.js';
import { readList } from './stored-list.js';

/** Records each list's file that a reader has found damaged, until it is put back, given up or no longer needed. */
@Injectable()
export class DamagedLists implements FileKeeper<DamagedListFileRow>, OnApplicationBootstrap {
  readonly folder = AUDIENCE_FOLDER;

  constructor(
    private readonly files: ListFiles,
    private readonly clearer: ListClearer,
    private readonly tasks: TaskRunner,
    private readonly sql: Sql,
    private readonly clock: Clock,
    private readonly log: Log,
    damaged: DamagedFiles,
  ) {
    damaged.register(this);
    files.onDamage = (file) => this.report(file);
  }

  onApplicationBootstrap(): void {
    this.tasks.upkeep({ name: 'check-damaged-lists', rounds: 4 }, async (lease) => {
      for (const file of await this.sql.run((db) => this.findDamaged(db)))
        if ((await this.listNeeding(file)) === undefined || (await this.isWhole(file)))
          await lease.commit((db) => db.delete(DamagedListFileRow, { key: file.key }));
    });
  }

  findDamaged(db: EntityManager): Promise<DamagedListFileRow[]> {
    return db.find(DamagedListFileRow);
  }

  async isWhole(file: DamagedListFileRow): Promise<boolean> {
    try {
      await finished(Readable.from(this.files.read(file)).resume());
      return true;
    } catch (error) {
      if (error instanceof DamagedFileError) return false;
      throw error;
    }
  }

  /** A list's files build on each other, so they are all given up together, and the list is rebuilt. */
  async abandon(file: DamagedListFileRow, record: Recording): Promise<void> {
    const listKey = await this.listNeeding(file);
    const forget: Recording = async (db) => {
      await db.delete(DamagedListFileRow, listKey === undefined ? { key: file.key } : { listKey });
      await record(db);
    };
    if (listKey === undefined) await this.sql.transaction(forget);
    else await this.clearer.submit({ campaignId: listKey, action: 'rebuild' }, forget);
  }

  private async report({ key, bytes }: ListFile): Promise<void> {
    if (await this.sql.run((db) => db.existsBy(DamagedListFileRow, { key }))) return;
    const listKey = await this.listNeeding({ key, bytes });
    if (listKey === undefined) return;
    const row = { key, bytes, listKey, damagedAt: this.clock.now() };
    await this.sql.run((db) => insertIfAbsent(db, DamagedListFileRow, [row]));
    this.log.error({ key }, "a list's file is missing or damaged");
  }

  /** Undefined if no list uses the file any more, or its list is being rebuilt without it. */
  private listNeeding({ key }: ListFile): Promise<string | undefined> {
    return this.sql.run(async (db) => {
      const listKey = (await listsUsing(db, [key])).get(key);
      return listKey === undefined || (await isGivenUp(db, listKey)) ? undefined : listKey;
    });
  }
}

/** The campaign or segment that each damaged file of a list belongs to, by the file's key. */
export async function listsOfDamagedFiles(db: EntityManager): Promise<Map<string, ImportTarget>> {
  const lists = new Map<string, ImportTarget>();
  for (const { key, listKey } of await db.find(DamagedListFileRow))
    lists.set(key, (await readList(db, listKey)).target);
  return lists;
}
