import { basename } from 'node:path';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { In, IsNull, LessThan } from 'typeorm';
import { Clock, HOUR_MS } from '#core';
import { DuckDb } from '#duckdb';
import { TaskRunner } from '#runtime';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import { FileCache, FileStore, OrphanSweeper } from '#storage';
import { CommitConflictError, ignoreCommitConflict, scanParquet } from '../../events/index.js';
import { REPEAT_WINDOW_MS } from './charge.js';
import {
  type ChargeFile,
  ChargeFileRow,
  LEDGER_FOLDER,
  chargeFileKey,
  chargeFilesSince,
  countCharges,
} from './charge-file.js';
import { ChargeStore } from './charge-store.js';
import { type Merge, planChargeMerges } from './merge-plan.js';

/** For readers that listed a file before it was merged. A search of a very large ledger takes hours. */
const RETIRED_GRACE_MS = 6 * HOUR_MS;

/** Merges charge files, and deletes those that were merged. No charge is ever dropped. */
@Injectable()
export class ChargeCompactor implements OnApplicationBootstrap {
  constructor(
    private readonly store: ChargeStore,
    private readonly duckDb: DuckDb,
    private readonly cache: FileCache,
    private readonly files: FileStore,
    private readonly orphans: OrphanSweeper,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.onOneWorker({ name: 'compact-ledger', intervalMs: 10_000 }, async ({ signal }) => {
      const files = await this.sql.run((db) => chargeFilesSince(db, this.clock.now() - REPEAT_WINDOW_MS));
      for (const merge of planChargeMerges(files)) await this.merge(merge, signal);
      await this.deleteRetired();
    });
    this.orphans.sweep(LEDGER_FOLDER, async (db, keys) =>
      (await db.findBy(ChargeFileRow, { id: In(keys.map((key) => basename(key, '.parquet'))) })).map(
        chargeFileKey,
      ),
    );
  }

  private async merge({ inputs, outputs }: Merge<ChargeFile>, signal: AbortSignal): Promise<void> {
    using pinned = this.cache.pin();
    const paths = await pinned.paths(inputs.map(chargeFileKey));
    const merged: ChargeFile[] = [];
    await this.duckDb.run('compaction', signal, async (session) => {
      await session.query(`CREATE TEMP TABLE merged AS FROM ${scanParquet('$paths')}`, { paths });
      for (const range of outputs) {
        const file = await this.store.write(session, 'merged', range);
        if (file !== undefined) merged.push(file);
      }
    });
    if (countCharges(merged) !== countCharges(inputs))
      throw new Error(
        `Ledger files hold ${countCharges(merged)} charges, and SQL says ${countCharges(inputs)}.`,
      );
    await this.sql
      .transaction(async (db) => {
        const live = { id: In(inputs.map(({ id }) => id)), retiredAt: IsNull() };
        const { affected } = await db.update(ChargeFileRow, live, { retiredAt: this.clock.now() });
        if (affected !== inputs.length) throw new CommitConflictError();
        await db.insert(ChargeFileRow, merged);
      })
      .catch(ignoreCommitConflict);
  }

  private async deleteRetired(): Promise<void> {
    const where = { retiredAt: LessThan(this.clock.now() - RETIRED_GRACE_MS) };
    const retired = await this.sql.run((db) => db.find(ChargeFileRow, { where, take: ROWS_PER_STATEMENT }));
    if (retired.length === 0) return;
    await this.files.delete(retired.map(chargeFileKey));
    await this.sql.run((db) =>
      db.delete(
        ChargeFileRow,
        retired.map(({ id }) => id),
      ),
    );
  }
}
