import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { Clock, HOUR_MS, MINUTE_MS, calendarDay } from '#core';
import { PRECONDITION_FAILED } from '#http';
import { TaskRunner } from '#runtime';
import { type Campaign, CampaignSnapshot } from '../campaign/index.js';
import {
  Reconciliations,
  CLOSING_DELAY_MS,
  EntryOutbox,
  type Reconciliation,
  type LedgerEntry,
  isCredit,
  lastEndedDay,
} from '../ledger/index.js';
import { BudgetEditor } from './budget-editor.js';
import { type Budget, addSpend, applyCredits, isWrittenOff, leasesOf, settle } from './lease/budget.js';
import type { Settlement } from './manage/budget-schemas.js';

const CAMPAIGNS_PER_RUN = 100;
const AT_ONCE = 4;
/** When to look again at days that could not be closed. */
const RETRY_MS = { busy: 2000, budget_short: 0, differs: MINUTE_MS } as const;

/** Keeps each budget and its reconciliation in the ledger on the same sum, and closes the days on which they agree. */
@Injectable()
export class Reconciler implements OnApplicationBootstrap {
  constructor(
    private readonly ledger: Reconciliations,
    private readonly entries: EntryOutbox,
    private readonly editor: BudgetEditor,
    private readonly snapshot: CampaignSnapshot,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.entries.deliver('budgets', (entries) => this.credit(entries.filter(isCredit)));
    this.tasks.onOneWorker({ name: 'reconcile-budgets', intervalMs: 1000 }, async () =>
      pLimit(AT_ONCE).map(await this.ledger.takeDue(CAMPAIGNS_PER_RUN), (reconciliation) =>
        this.reconcile(reconciliation),
      ),
    );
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

  private async reconcile(reconciliation: Reconciliation): Promise<void> {
    const campaign = await this.snapshot.require(reconciliation.campaignId);
    const budget = await this.settle(campaign);
    const now = this.clock.now();
    const through = lastEndedDay(campaign, now);
    const open = Object.values(budget.holdings).filter((holding) => !isWrittenOff(holding, now));
    // A settlement or a returning folder announces itself, so a silent lease needs only a rare look.
    const dueAts = open.map(({ silentAt }) => (silentAt > now ? silentAt : now + HOUR_MS));
    if (reconciliation.closedThrough < through && open.every(({ day }) => day > through)) {
      const retryMs = await this.close(campaign, budget, through);
      if (retryMs !== undefined) dueAts.push(now + retryMs);
    }
    const dayEndsAt = calendarDay(campaign, now - CLOSING_DELAY_MS).endMs + CLOSING_DELAY_MS;
    await this.ledger.release(reconciliation, dueAts.length === 0 ? null : Math.min(...dueAts), dayEndsAt);
  }

  /** Answers when to try again, unless the days are now closed. */
  private async close(campaign: Campaign, budget: Budget, through: string): Promise<number | undefined> {
    const later = Object.entries(budget.spentByDay).reduce(
      (sum, [day, micros]) => sum + (day > through ? micros : 0n),
      0n,
    );
    const closing = await this.ledger.close(campaign, {
      through,
      spent: budget.spent - later,
      creditedThrough: budget.creditedThrough,
    });
    if (closing.outcome === 'budget_short')
      await this.editor.edit(campaign.id, (current) =>
        current.version === budget.version ? addSpend(current, null, closing.micros) : undefined,
      );
    return closing.outcome === 'close' ? undefined : RETRY_MS[closing.outcome];
  }
}
