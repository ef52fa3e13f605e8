import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { Clock, HOUR_MS, calendarDay } from '#core';
import { type Lease, Settings, TaskRunner, awaitCalm, forEachDespiteFailures } from '#runtime';
import { Sql } from '#sql';
import { CampaignService, CampaignSnapshot, advertiserIdsOf } from '../campaign/index.js';
import { FleetClock } from '../events/index.js';
import {
  AdvertiserLedger,
  type AdvertiserReconciliation,
  BudgetReader,
  Reconciliations,
  CLOSING_DELAY_MS,
  EntryOutbox,
  type Reconciliation,
  type LedgerEntry,
  isAnyBudgetDue,
  isCredit,
  lastEndedDay,
} from '../ledger/index.js';
import { BudgetEditor } from './budget-editor.js';
import { BudgetSettler } from './budget-settler.js';
import { type Budget, type Credit, addSpend, applyCredits, figuresOf, isWrittenOff } from './lease/budget.js';
import { DynamoBudgetStore } from './lease/dynamo-budget-store.js';
import { TermsDirectory } from './terms-directory.js';

const BUDGETS_PER_RUN = 100;
const AT_ONCE = 4;
/** When to look again at days that could not be closed. */
const RETRY_MS = 2000;

/** Keeps each budget and the ledger on the same sum, and closes the days on which a campaign's agree. */
@Injectable()
export class Reconciler implements OnApplicationBootstrap {
  constructor(
    private readonly ledger: Reconciliations,
    private readonly advertisers: AdvertiserLedger,
    private readonly terms: TermsDirectory,
    private readonly entries: EntryOutbox,
    private readonly editor: BudgetEditor,
    private readonly settler: BudgetSettler,
    private readonly campaigns: CampaignService,
    private readonly snapshot: CampaignSnapshot,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly fleetClock: FleetClock,
    private readonly clock: Clock,
    store: DynamoBudgetStore,
    reader: BudgetReader,
  ) {
    reader.register(async (campaignIds) => {
      const budgets = await store.readMany(campaignIds, 'strong');
      return new Map([...budgets].map(([id, budget]) => [id, figuresOf(budget, clock.now())]));
    });
  }

  onApplicationBootstrap(): void {
    this.entries.deliver('budgets', (entries) => this.credit(entries.filter(isCredit)));
    const hasWork = (): Promise<boolean> => this.sql.run((db) => isAnyBudgetDue(db, this.fleetClock.now()));
    this.tasks.onOneWorker({ name: 'reconcile-budgets', intervalMs: 1000, hasWork }, async (lease) => {
      const due = await this.ledger.takeDue(lease, BUDGETS_PER_RUN, this.fleetClock.now());
      const advertisers = await this.advertisers.takeDue(lease, BUDGETS_PER_RUN, this.fleetClock.now());
      // A budget that fails must not end the lease under which the others are reconciled.
      await forEachDespiteFailures(
        [...due, ...advertisers],
        (taken) =>
          'campaignId' in taken ? this.reconcile(lease, taken) : this.reconcileAdvertiser(lease, taken),
        AT_ONCE,
      );
    });
  }

  /** A repeat or a reversal goes back to the campaign's budget and to its advertiser's. */
  private async credit(entries: readonly LedgerEntry[]): Promise<void> {
    const campaignIds = entries.map(({ campaignId }) => campaignId);
    const advertiserIds = await this.sql.run((db) => advertiserIdsOf(db, campaignIds));
    const credits = entries.flatMap(({ number, kind, campaignId, day, at, micros }) => {
      const creditTo = (budgetId: string, ownDay: string): Credit & { budgetId: string } => ({
        budgetId,
        number,
        micros: -micros,
        day: kind === 'reversal' ? null : ownDay,
      });
      const advertiserId = advertiserIds.get(campaignId);
      if (advertiserId === undefined) return creditTo(campaignId, day);
      const { budgetId, terms } = this.terms.ofAdvertiser(advertiserId);
      return [creditTo(campaignId, day), creditTo(budgetId, calendarDay(terms, at).date)];
    });
    await pLimit(AT_ONCE).map(
      Map.groupBy(credits, ({ budgetId }) => budgetId),
      ([budgetId, own]) => this.editor.edit(budgetId, (budget) => applyCredits(budget, own)),
    );
  }

  private async reconcileAdvertiser(lease: Lease, taken: AdvertiserReconciliation): Promise<void> {
    await awaitCalm();
    const { budget, isWaiting } = await this.settler.settleAdvertiser(taken.advertiserId);
    const dueAt = Math.min(...this.dueTimes(budget, isWaiting, this.fleetClock.now()));
    await this.advertisers.release(lease, taken, dueAt === Infinity ? null : dueAt);
  }

  /** When a budget's holdings need another look. */
  private dueTimes({ holdings }: Budget, isWaiting: boolean, now: number): number[] {
    const dueAts = isWaiting ? [now + RETRY_MS] : [];
    for (const holding of Object.values(holdings)) {
      if (holding.durability === 'queue') dueAts.push(now + this.settings.jobLeaseMs);
      // A person's settlement or a returning folder announces itself, so a silent lease needs only a rare look.
      else if (!isWrittenOff(holding, now))
        dueAts.push(holding.silentAt > now ? holding.silentAt : now + HOUR_MS);
    }
    return dueAts;
  }

  private async reconcile(lease: Lease, taken: Reconciliation): Promise<void> {
    // Campaigns fall due together, and a hundred in a row would keep the event loop from spends for half a second.
    await awaitCalm();
    const campaign = await this.snapshot.require(taken.campaignId);
    // Asked first, so that the settlements below take in all that has arrived.
    const isMarkPassed = await this.ledger.isMarkPassed(taken);
    const { budget, isWaiting } = await this.settler.settleCampaign(campaign);
    // A change of advertiser may have died half way. If it is only slow, a new revision makes it begin again.
    if (campaign.revision <= budget.staleThrough) await this.campaigns.touch(campaign.id);
    const figures = figuresOf(budget, this.clock.now());
    const now = this.fleetClock.now();
    const through = lastEndedDay(campaign, now);
    const dueAts = this.dueTimes(budget, isWaiting, now);
    dueAts.push(calendarDay(campaign, now - CLOSING_DELAY_MS).endMs + CLOSING_DELAY_MS);
    if (taken.closedThrough < through) {
      const closing = await this.ledger.close(lease, campaign, taken, {
        budget: figures,
        through,
        isMarkPassed,
      });
      if (closing.outcome === 'budget_short')
        await this.editor.edit(campaign.id, (current) =>
          current.version === budget.version ? addSpend(current, null, closing.micros) : undefined,
        );
      if (closing.outcome !== 'close' && closing.outcome !== 'leased') dueAts.push(now + RETRY_MS);
    }
    await this.ledger.release(lease, taken, figures, { dueAt: Math.min(...dueAts), mayIdle: !isWaiting });
  }
}
