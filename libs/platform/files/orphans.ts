import { randomInt } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Clock, DAY_MS, HOUR_MS, chunk } from '#core';
import { Background } from '../runtime/background.js';
import { CounterRow, currentValue } from '../sql/counters.js';
import { Sql } from '../sql/sql.js';
import { ROWS_PER_STATEMENT, insertIfAbsent } from '../sql/statements.js';
import { FileStore, isMissingFile } from './file-store.js';

const DEPLOYMENT = 'deployment';

/** Marks the storage as this database's, unless another has done so first. */
export async function claimStorage(sql: Sql, files: FileStore): Promise<void> {
  const id = await sql.run(async (db) => {
    await insertIfAbsent(db, CounterRow, [{ name: DEPLOYMENT, value: randomInt(1, 2 ** 47) }]);
    return currentValue(db, DEPLOYMENT);
  });
  await files.readText(DEPLOYMENT).catch((error: unknown) => {
    if (!isMissingFile(error)) throw error;
    return files.writeText(DEPLOYMENT, String(id));
  });
}

/** Deletes files that a crash left behind between writing them and recording them in SQL. */
@Injectable()
export class Orphans {
  constructor(
    private readonly files: FileStore,
    private readonly sql: Sql,
    private readonly background: Background,
    private readonly clock: Clock,
  ) {}

  /** Every few hours, deletes the files in `folder` that are a day old and that `inUse` does not answer with. */
  sweep(folder: string, inUse: (db: EntityManager, keys: string[]) => Promise<string[]>): void {
    const schedule = { name: `sweep-${folder}`, intervalMs: 6 * HOUR_MS, oncePerFleet: true };
    this.background.onWorkers(schedule, async () => {
      const old: string[] = [];
      for await (const { key, modifiedAt } of this.files.list(`${folder}/`)) {
        if (modifiedAt < this.clock.now() - DAY_MS) old.push(key);
      }
      if (old.length > 0) await this.assertOwnStorage();
      for (const keys of chunk(old, ROWS_PER_STATEMENT)) {
        const kept = new Set(await this.sql.run((db) => inUse(db, keys)));
        await this.files.delete(keys.filter((key) => !kept.has(key)));
      }
    });
  }

  /** To a database pointed at another deployment's storage, every file would look like an orphan. */
  private async assertOwnStorage(): Promise<void> {
    const id = await this.sql.run((db) => currentValue(db, DEPLOYMENT));
    if ((await this.files.readText(DEPLOYMENT)) !== String(id)) {
      throw new Error('ENDCAP_STORAGE_URL was first used with another database, so nothing in it is swept.');
    }
  }
}
