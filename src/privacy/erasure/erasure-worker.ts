import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { type EntityManager, IsNull, LessThan, Not } from 'typeorm';
import { Clock, DAY_MS, HOUR_MS, chunk } from '#core';
import { type JobKind, JobRunner, JobService, type RunningJob, unfinishedJobsOfKind } from '#jobs';
import { TaskRunner } from '#runtime';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import { PersonalDataRegistry } from '../personal-data.js';
import { ERASURES, ErasureRow } from './erasure-row.js';
import { TOMBSTONE_MS, nextErasurePass } from './tombstones.js';

const MAX_USERS_PER_PASS = 10_000;
const RETRY_MS = 1000;

export interface PassState {
  readonly startedAt?: number;
  readonly erasedParts: readonly string[];
}

/** Erases all the users who are waiting in one pass, since each pass has to search every file. */
@Injectable()
export class ErasureWorker implements JobKind<object, PassState>, OnApplicationBootstrap {
  readonly name = ERASURES;
  readonly laneLimit = 1;
  readonly waitingLimit = 10;
  readonly slots = 1;
  readonly retention = { keepMs: DAY_MS };
  readonly adviceOnFailure = 'The next pass takes its users.';

  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly jobs: JobService,
    private readonly runner: JobRunner,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.runner.start(this);
    this.tasks.onOneWorker({ name: 'plan-erasures', intervalMs: 1000 }, () => this.planPass());
    this.tasks.onOneWorker({ name: 'expire-tombstones', intervalMs: HOUR_MS }, () => {
      const where = { finishedAt: LessThan(this.clock.now() - TOMBSTONE_MS), userHash: Not(IsNull()) };
      return this.sql.run((db) => db.update(ErasureRow, where, { userHash: null }));
    });
  }

  async run(job: RunningJob<object, PassState>): Promise<void> {
    const startedAt = job.state.startedAt ?? (await this.begin(job));
    const rows = await this.sql.run((db) => db.findBy(ErasureRow, { passId: job.id }));
    const userIds = [...new Set(rows.flatMap(({ userId }) => userId ?? []))];
    for (const store of userIds.length === 0 ? [] : this.registry.stores) {
      const { erasedParts } = job.state;
      if (erasedParts.includes(store.name)) continue;
      if (!(await store.erase({ userIds, startedAt, signal: job.signal })))
        return job.resumeIn(RETRY_MS, job.state);
      await job.checkpoint({ startedAt, erasedParts: [...erasedParts, store.name] });
    }
    await job.finish(job.state, (db) =>
      db.update(ErasureRow, { passId: job.id }, { userId: null, finishedAt: this.clock.now() }),
    );
  }

  private async planPass(): Promise<void> {
    const isNeeded = await this.sql.run(
      async (db) =>
        (await db.existsBy(ErasureRow, { passId: IsNull() })) &&
        (await unfinishedJobsOfKind(db, ERASURES)).length === 0,
    );
    if (isNeeded)
      await this.jobs.submit(this, { id: randomUUID(), lane: 'all', input: {}, state: { erasedParts: [] } });
  }

  /** From here on the pass cannot fail, only be delayed. */
  private async begin(job: RunningJob<object, PassState>): Promise<number> {
    const startedAt = this.clock.now();
    const hook = async (db: EntityManager): Promise<void> => {
      await nextErasurePass(db);
      const waiting = await db.find(ErasureRow, {
        select: { id: true },
        where: { passId: IsNull() },
        order: { createdAt: 'ASC' },
        take: MAX_USERS_PER_PASS,
      });
      for (const some of chunk(waiting, ROWS_PER_STATEMENT))
        await db.update(
          ErasureRow,
          some.map(({ id }) => id),
          { passId: job.id, startedAt },
        );
    };
    await job.checkpoint({ startedAt, erasedParts: [] }, { mustFinish: true, hook });
    return startedAt;
  }
}
