import { Injectable } from '@nestjs/common';
import { Clock } from '#core';
import { PRECONDITION_FAILED } from '#http';
import { Sql } from '#sql';
import { type Campaign, CampaignSnapshot, campaignIdsOf } from '../campaign/index.js';
import { hasBeenRead, takeMark } from '../events/index.js';
import {
  AdvertiserLedger,
  LEDGER_CONSUMER,
  Reconciliations,
  advertiserBudgetId,
  forgetJournals,
  journalFates,
  reconcileBy,
} from '../ledger/index.js';
import { BudgetEditor } from './budget-editor.js';
import { followLedger } from './lease/advertiser-budget.js';
import { type AdvertiserAccount, AdvertiserSettler } from './lease/advertiser-settler.js';
import { type Budget, isWrittenOff, leasesOf, settle, settleLostFolders } from './lease/budget.js';
import { DynamoBudgetStore } from './lease/dynamo-budget-store.js';
import type { Settlement } from './manage/budget-schemas.js';
import { ownerOf } from './terms-directory.js';

interface Settled {
  readonly budget: Budget;
  /** Whether another call, in a moment, may settle more. */
  readonly isWaiting: boolean;
}

/** Settles the leases of data folders that have stopped reporting, in the budgets and in the ledger. */
@Injectable()
export class BudgetSettler {
  private readonly advertisers: AdvertiserSettler;

  constructor(
    private readonly ledger: Reconciliations,
    private readonly advertiserLedger: AdvertiserLedger,
    private readonly editor: BudgetEditor,
    private readonly snapshot: CampaignSnapshot,
    private readonly store: DynamoBudgetStore,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {
    this.advertisers = new AdvertiserSettler(clock);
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
      ? this.editor.editAs({ actor: order.actor, action: 'budget.settle' }, ownerOf(campaign), change)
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
    const { advertiserId } = campaign;
    if (order && advertiserId !== null)
      await this.sql.transaction((db) => reconcileBy(db, [advertiserBudgetId(advertiserId)], 0));
    return budget;
  }

  /** Gives an advertiser's budget what the ledger has for it. Safe to repeat. */
  async followLedger(advertiserId: string): Promise<Budget> {
    const books = await this.advertiserLedger.read(advertiserId);
    return this.editor.edit(advertiserBudgetId(advertiserId), (budget) =>
      followLedger(budget, books, new Map(), this.clock.now()),
    );
  }

  /** All that can be settled without a person. */
  settleCampaign(campaign: Campaign): Promise<Settled> {
    return this.settleLost(campaign.id, () => this.settle(campaign));
  }

  async settleAdvertiser(id: string): Promise<Settled> {
    let isSettling = false;
    const { budget, isWaiting } = await this.settleLost(advertiserBudgetId(id), async () => {
      const settled = await this.advertisers.settle(this.accountOf(id));
      isSettling = settled.isWaiting;
      return settled.budget;
    });
    return { budget, isWaiting: isWaiting || isSettling };
  }

  /** Settles a budget's lost folders whose charges the ledger has all read, and forgets them. Safe to repeat. */
  private async settleLost(budgetId: string, settle: () => Promise<Budget>): Promise<Settled> {
    const read = await settle();
    const fates = await this.sql.run((db) => journalFates(db, budgetId, read.holdings));
    const change = (current: Budget): Budget => settleLostFolders(current, fates, this.clock.now());
    const { finalSums, isWaiting } = fates;
    if (finalSums.size === 0 && change(read) === read) return { budget: read, isWaiting };
    // Written even if nothing changes: a late write of a lost folder must not land once its sum has been forgotten.
    await this.editor.edit(budgetId, change);
    const budget = await settle();
    const gone = [...finalSums.keys()].filter((writer) => budget.holdings[writer] === undefined);
    await this.sql.run((db) => forgetJournals(db, budgetId, gone));
    return { budget, isWaiting };
  }

  private accountOf(id: string): AdvertiserAccount {
    return {
      id,
      edit: (change) => this.editor.edit(advertiserBudgetId(id), change),
      readBooks: () => this.advertiserLedger.read(id),
      readCampaigns: async () => {
        const campaignIds = await this.sql.run((db) => campaignIdsOf(db, [id]));
        const budgets = await this.store.readMany(campaignIds, 'strong');
        if (budgets.size < campaignIds.length) throw new Error('A newer release has written a budget.');
        for (const [campaignId, budget] of budgets)
          if (Object.values(budget.holdings).some((holding) => isWrittenOff(holding, this.clock.now())))
            budgets.set(campaignId, await this.settle(await this.snapshot.require(campaignId)));
        return [...budgets.values()];
      },
      takeMark: () => this.sql.transaction(takeMark),
      hasRead: (mark) => this.sql.run((db) => hasBeenRead(db, mark, LEDGER_CONSUMER)),
    };
  }
}
