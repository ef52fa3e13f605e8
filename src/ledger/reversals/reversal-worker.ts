import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Clock, DAY_MS, calendarDay } from '#core';
import { type JobKind, JobRunner, type RunningJob } from '#jobs';
import { Sql, upsertAll } from '#sql';
import { CampaignSnapshot } from '../../campaign/index.js';
import { FleetClock, hasBeenRead, takeMark, watchedJournals } from '../../events/index.js';
import { lockLedger } from '../books/ledger-counters.js';
import { ReconciliationRow } from '../books/book-rows.js';
import { Bookkeeper } from '../books/bookkeeper.js';
import { BudgetReader } from '../books/budget-reader.js';
import { correctionOf, withCorrections } from '../books/entries.js';
import { Reconciliations } from '../books/reconciliations.js';
import { LEDGER_CONSUMER } from '../charges/charge.js';
import { ChargeStore } from '../charges/charge-store.js';
import { type ReversalPlan, mayHoldCharges, planReversal } from './reversal-plan.js';
import { REVERSALS, ReversalItemRow, ReversalRow, itemsOf } from './reversal-rows.js';

const RETRY_MS = 1000;

interface ReversalState {
  /** Taken after the reversal was asked for. No id is called unknown until the ledger has every charge from before it. */
  readonly mark?: number;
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
    private readonly budgets: BudgetReader,
    private readonly reconciliations: Reconciliations,
    private readonly runner: JobRunner,
    private readonly store: ChargeStore,
    private readonly snapshot: CampaignSnapshot,
    private readonly sql: Sql,
    private readonly fleetClock: FleetClock,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.runner.start(this);
  }

  async run(job: RunningJob<object, ReversalState>): Promise<void> {
    const { id: jobId } = job;
    const mark = job.state.mark ?? (await this.sql.run(takeMark));
    const { campaignId, createdAt } = await this.sql.run((db) => db.findOneByOrFail(ReversalRow, { jobId }));
    const campaign = await this.snapshot.require(campaignId);
    const items = await this.sql.run((db) => itemsOf(db, jobId));
    const spendIds = items.map(({ spendId }) => spendId);
    // Asked before the search, so that charges which enter during it are not missed.
    const isComplete = await this.hasAllCharges(campaignId, mark);
    // An instance whose clock ran ahead must not make a spend seem too old to reverse.
    const askedAt = Math.min(createdAt, this.fleetClock.now());
    const { charges, damaged } = await this.store.find(campaignId, spendIds, askedAt, job.signal);
    const plan = async (db: EntityManager): Promise<ReversalPlan> =>
      planReversal(spendIds, await withCorrections(db, charges), askedAt);
    if ((!isComplete || damaged.length > 0) && (await this.sql.run(plan)).outcomes.includes('unknown'))
      return job.resumeIn(RETRY_MS, { mark });

    await job.finish({}, async (db) => {
      await lockLedger(db);
      const { outcomes, reversed } = await plan(db);
      // This worker's clock alone must not put the reversal on a day that has yet to come.
      const at = Math.min(this.clock.now(), Math.max(createdAt, this.fleetClock.now()));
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

  private async hasAllCharges(campaignId: string, mark: number): Promise<boolean> {
    if (!(await this.sql.run((db) => hasBeenRead(db, mark, LEDGER_CONSUMER, campaignId)))) return false;
    const budget = (await this.budgets.read([campaignId])).get(campaignId);
    if (budget === undefined) return false;
    const recorded = await this.reconciliations.acceptedByWriter(campaignId);
    return this.sql.run(async (db) => {
      const { closedThrough = '' } = (await db.findOneBy(ReconciliationRow, { campaignId })) ?? {};
      const watched = await watchedJournals(db);
      const stopped = budget.holdings.filter(({ writer }) => !watched.has(writer));
      // Asked again, in case one of those folders has started meanwhile.
      return (
        !mayHoldCharges(stopped, recorded, closedThrough) &&
        hasBeenRead(db, mark, LEDGER_CONSUMER, campaignId)
      );
    });
  }
}
