import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Between, type EntityManager, Not } from 'typeorm';
import { Clock } from '#core';
import { Settings } from '#runtime';
import { Sql, insertIfAbsent } from '#sql';
import { CommitConflictError } from '../../events/index.js';
import { IndexStateRow } from './index-rows.js';

export interface Lease extends AsyncDisposable {
  /** Changes the index's rows in one transaction, unless another writer has taken over. */
  commit(change: (db: EntityManager) => Promise<unknown>): Promise<void>;
}

/** The right to change the index. A commit is fenced, so a writer that stalls can only waste its own work. */
@Injectable()
export class IndexLease {
  constructor(
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  /** Undefined while another writer has it. */
  async take(): Promise<Lease | undefined> {
    const { jobLeaseMs } = this.settings;
    const held = { singleton: 1, writer: randomUUID() };
    const { affected } = await this.sql.run(async (db) => {
      const now = this.clock.now();
      await insertIfAbsent(db, IndexStateRow, [{ singleton: 1, revision: 0, writer: '', leasedUntil: 0 }]);
      // A lease that ends too far ahead was taken by a clock that was wrong.
      const free = { singleton: 1, leasedUntil: Not(Between(now, now + 2 * jobLeaseMs)) };
      return db.update(IndexStateRow, free, { ...held, leasedUntil: now + jobLeaseMs });
    });
    if (affected !== 1) return undefined;
    const change = (changes: Partial<IndexStateRow>): Promise<unknown> =>
      this.sql.run((db) => db.update(IndexStateRow, held, changes)).catch(() => undefined);
    const renewing = setInterval(
      () => void change({ leasedUntil: this.clock.now() + jobLeaseMs }),
      jobLeaseMs / 4,
    ).unref();
    return {
      commit: (work) =>
        this.sql.transaction(async (db) => {
          if ((await db.increment(IndexStateRow, held, 'revision', 1)).affected !== 1)
            throw new CommitConflictError();
          await work(db);
        }),
      async [Symbol.asyncDispose]() {
        clearInterval(renewing);
        await change({ writer: '', leasedUntil: 0 });
      },
    };
  }
}
