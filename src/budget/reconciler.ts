import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { Clock, HOUR_MS, calendarDay } from '#core';
import { PRECONDITION_FAILED } from '#http';
import { type Lease, Settings, TaskRunner, awaitCalm, forEachDespiteFailures } from '#runtime';
import { Sql } from '#sql';
import { type Campaign, CampaignSnapshot } from '../campaign/index.js';
import { FleetClock } from '../events/index.js';
import {
  BudgetReader,
  Reconciliations,
  CLOSING_DELAY_MS,
  EntryOutbox,
  type Reconciliation,
  type LedgerEntry,
  forgetJournals,
  isCredit,
  journalFates,
  lastEndedDay,
} from '../ledger/index.js';
import { BudgetEditor } from './budget-editor.js';
import {
  type Budget,
  addSpend,
  applyCredits,
  figuresOf,
  isWrittenOff,
  leasesOf,
  settle,
  settleLostFolders,
} from './lease/budget.js';
import { DynamoBudgetStore } from './lease/dynamo-budget-store.js';
import type { Settlement } from './manage/budget-schemas.js';

const CAMPAIGNS_PER_RUN = 100;
const AT_ONCE = 4;
/** When to look again at days that could not be closed. */
const RETRY_MS = 2000;

/** Keeps each campaign's budget and the ledger on the same sum, and closes the days on which they agree. */
@Injectable()
export class Reconciler implements OnApplicationBootstrap {
  constructor(
    private readonly ledger: Reconciliations,
    private readonly entries: EntryOutbox,
    private readonly editor: BudgetEditor,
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
    const hasWork = (): Promise<boolean> => this.ledger.isAnyDue(this.fleetClock.now());
    this.tasks.onOneWorker({ name: 'reconcile-budgets', intervalMs: 1000, hasWork }, async (lease) => {
      const due = await this.ledger.takeDue(lease, CAMPAIGNS_PER_RUN, this.fleetClock.now());
      // A campaign that fails must not end the lease under which the others close.
      await forEachDespiteFailures(due, (taken) => this.reconcile(lease, taken), AT_ONCE);
    });
  }

  /** Writes off the silent leases if a person has ordered that, and books in the ledger whatever is written off. Safe to repeat. */
  async settle(campaign: Campaign, order?: Settlement & { actor: string }): Promise<Budget> {
    const holds = await this.ledger.acceptedByWriter(campaign.id);
    const change = (current: Budget): Budget | undefined => {
      const now = this.clock.now();
      if (order?.unconfirmed !== undefined && order.unconfirmed !== leasesOf(current, now).unconfirmed)
        throw PRECONDITION_FAILED.because('Another amount is unconfirmed by now. Read the budget again.');
      return settle(current, order?.action, holds, now);
    };
    const budget = await (order
      ? this.editor.editAs({ actor: order.actor, action: 'budget.settle' }, campaign, change)
      : this.editor.edit(campaign.id, change));
    const writtenOff = Object.entries(budget.holdings)
      .filter(([, holding]) => isWrittenOff(holding, this.clock.now()))
      .map(([writer, { reported, charged, day, reportedAt }]) => ({
        writer,
        micros: reported + charged,
        day,
        at: reportedAt,
      }));
    await this.ledger.settle(campaign.id, budget.version, writtenOff);
    return budget;
  }

  /** Settles the campaign's lost folders whose charges the ledger has all read, and forgets them. Safe to repeat. */
  private async settleLost(
    campaign: Campaign,
    read: Budget,
  ): Promise<{ budget: Budget; isWaiting: boolean }> {
    const fates = await this.sql.run((db) => journalFates(db, campaign.id, read.holdings));
    const change = (current: Budget): Budget => settleLostFolders(current, fates, this.clock.now());
    const { finalSums, isWaiting } = fates;
    if (finalSums.size === 0 && change(read) === read) return { budget: read, isWaiting };
    // Written even if nothing changes: a late write of a lost folder must not land once its sum has been forgotten.
    await this.editor.edit(campaign.id, change);
    const budget = await this.settle(campaign);
    const gone = [...finalSums.keys()].filter((writer) => budget.holdings[writer] === undefined);
    await this.sql.run((db) => forgetJournals(db, campaign.id, gone));
    return { budget, isWaiting };
  }

  private async credit(entries: readonly LedgerEntry[]): Promise<void> {
    await pLimit(AT_ONCE).map(
      Map.groupBy(entries, ({ campaignId }) => campaignId),
      ([campaignId, own]) => {
        const credits = own.map(({ number, kind, day, micros }) => ({
          number,
          micros: -micros,
          day: kind === 'reversal' ? null : day,
        }));
        return this.editor.edit(campaignId, (budget) => applyCredits(budget, credits));
      },
    );
  }

  private async reconcile(lease: Lease, taken: Reconciliation): Promise<void> {
    // Campaigns fall due together, and a hundred in a row would keep the event loop from spends for half a second.
    await awaitCalm();
    const campaign = await this.snapshot.require(taken.campaignId);
    // Asked first, so that the settlements below take in all that has arrived.
    const isMarkPassed = await this.ledger.isMarkPassed(taken);
    const { budget, isWaiting } = await this.settleLost(campaign, await this.settle(campaign));
    const figures = figuresOf(budget, this.clock.now());
    const now = this.fleetClock.now();
    const through = lastEndedDay(campaign, now);
    const dueAts = [calendarDay(campaign, now - CLOSING_DELAY_MS).endMs + CLOSING_DELAY_MS];
    if (isWaiting) dueAts.push(now + RETRY_MS);
    for (const holding of Object.values(budget.holdings)) {
      if (holding.durability === 'queue') dueAts.push(now + this.settings.jobLeaseMs);
      // A person's settlement or a returning folder announces itself, so a silent lease needs only a rare look.
      else if (!isWrittenOff(holding, now))
        dueAts.push(holding.silentAt > now ? holding.silentAt : now + HOUR_MS);
    }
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
