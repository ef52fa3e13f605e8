import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Clock, DAY_MS, HOUR_MS, calendarDay } from '#core';
import { type JobKind, JobRunner, type RunningJob } from '#jobs';
import { Sql, upsertAll } from '#sql';
import { CampaignSnapshot } from '../../campaign/index.js';
import { unreadFiles } from '../../events/index.js';
import { lockLedger } from '../books/ledger-counters.js';
import { Bookkeeper } from '../books/bookkeeper.js';
import { correctionOf, withCorrections } from '../books/entries.js';
import { ChargeStore } from '../charges/charge-store.js';
import { type ReversalPlan, planReversal } from './reversal-plan.js';
import { REVERSALS, ReversalItemRow, ReversalRow, itemsOf } from './reversal-rows.js';

/** A charge reaches the ledger within this long of the queue and the workers running, so an id is not called unknown sooner. */
const ARRIVAL_MS = 10_000;
/** While the ledger is known to be behind, it waits longer. */
const MAX_WAIT_MS = HOUR_MS;
const RETRY_MS = 1000;

interface ReversalState {
  /** When a worker first took it up. An outage that held the job back has held charges back too. */
  readonly startedAt?: number;
}

/** Books a reversal in the transaction that ends its job, so it happens whole and once. */
@Injectable()
export class ReversalWorker implements JobKind<object, ReversalState>, OnApplicationBootstrap {
  readonly name = REVERSALS;
  readonly laneLimit = 10;
  readonly waitingLimit = 100;
  readonly slots = 1;
  /** The reversal's own rows say how it ended. Only the cause of a failure goes with its job. */
  readonly retention = { keepMs: 90 * DAY_MS };
  readonly adviceOnFailure = 'Nothing was reversed. Send it again under a new id.';

  constructor(
    private readonly books: Bookkeeper,
    private readonly runner: JobRunner,
    private readonly store: ChargeStore,
    private readonly snapshot: CampaignSnapshot,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.runner.start(this);
  }

  async run(job: RunningJob<object, ReversalState>): Promise<void> {
    const { id: jobId } = job;
    const { startedAt = this.clock.now() } = job.state;
    const { campaignId, createdAt } = await this.sql.run((db) => db.findOneByOrFail(ReversalRow, { jobId }));
    const campaign = await this.snapshot.require(campaignId);
    const items = await this.sql.run((db) => itemsOf(db, jobId));
    const spendIds = items.map(({ spendId }) => spendId);
    // Asked before the search, so that charges which enter during it are not missed.
    const mayArrive = await this.mayChargesArrive(createdAt, startedAt);
    const found = await this.store.find(campaignId, spendIds, job.signal);
    const plan = async (db: EntityManager): Promise<ReversalPlan> =>
      planReversal(spendIds, await withCorrections(db, found), createdAt);
    if (mayArrive && (await this.sql.run(plan)).outcomes.includes('unknown'))
      return job.resumeIn(RETRY_MS, { startedAt });

    await job.finish({}, async (db) => {
      await lockLedger(db);
      const { outcomes, reversed } = await plan(db);
      const at = this.clock.now();
      const { date: day } = calendarDay(campaign, at);
      await this.books.bookEntries(
        db,
        reversed.map((charge) => correctionOf(charge, 'reversal', { day, at })),
      );
      await upsertAll(
        db,
        ReversalItemRow,
        items.map((item) => ({ ...item, outcome: outcomes[item.position] ?? null })),
      );
      await db.update(
        ReversalRow,
        { jobId },
        { micros: reversed.reduce((sum, { micros }) => sum + micros, 0n), bookedAt: at },
      );
    });
  }

  private async mayChargesArrive(createdAt: number, startedAt: number): Promise<boolean> {
    const waitedMs = this.clock.now() - startedAt;
    return (
      waitedMs < ARRIVAL_MS ||
      (waitedMs < MAX_WAIT_MS &&
        this.sql.run((db) =>
          unreadFiles(db, 'ledger')
            .andWhere('u.failures = 0 AND f.firstAt < :at', { at: createdAt })
            .getExists(),
        ))
    );
  }
}
