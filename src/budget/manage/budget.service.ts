import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Clock, UNAVAILABLE, calendarDay, invalidField } from '#core';
import { assertEtag } from '#http';
import { Settings, TaskRunner, pause, waitAtMost } from '#runtime';
import {
  type Campaign,
  type CampaignCopy,
  type CampaignEdit,
  type CampaignHook,
  CampaignHooks,
  CampaignService,
  CampaignSnapshot,
  type Usage,
  refuseArchived,
} from '../../campaign/index.js';
import { BudgetChanges } from '../budget-changes.js';
import { BudgetEditor } from '../budget-editor.js';
import { LeaseHolders } from '../lease/lease-holders.js';
import type { Budget } from '../lease/budget.js';
import { changeCaps, hasLeasePastCaps, isPaced } from '../lease/caps.js';
import { DynamoBudgetStore } from '../lease/dynamo-budget-store.js';
import { Reconciler } from '../reconciler.js';
import { type CapChanges, type Settlement, presentBudget } from './budget-schemas.js';

const POLL_MS = 100;
const ANNOUNCE_WAIT_MS = 1000;

export interface CampaignBudget {
  readonly campaign: Campaign;
  readonly budget: Budget;
}

/** What people do with a budget. Each change is safe to repeat after a 503. */
@Injectable()
export class BudgetService implements CampaignHook, OnModuleInit {
  constructor(
    private readonly campaigns: CampaignService,
    private readonly hooks: CampaignHooks,
    private readonly snapshot: CampaignSnapshot,
    private readonly store: DynamoBudgetStore,
    private readonly holders: LeaseHolders,
    private readonly changes: BudgetChanges,
    private readonly editor: BudgetEditor,
    private readonly reconciler: Reconciler,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.hooks.register(this);
  }

  async get(campaignId: string): Promise<CampaignBudget> {
    return this.observe(await this.snapshot.require(campaignId), await this.store.read(campaignId));
  }

  async changeCaps(
    actor: string,
    campaignId: string,
    changes: CapChanges,
    ifMatch: string | undefined,
  ): Promise<CampaignBudget> {
    const campaign = await this.campaigns.get(campaignId);
    refuseArchived(campaign);
    const change = (budget: Budget): Budget | undefined => {
      assertEtag(budget.capsVersion, ifMatch);
      return changeCaps(budget, changes, campaign.endAt);
    };
    return this.awaitOldLeases(
      campaign,
      await this.editor.editAs({ actor, action: 'budget.change' }, campaign, change),
    );
  }

  async settle(actor: string, campaignId: string, settlement: Settlement): Promise<CampaignBudget> {
    const campaign = await this.snapshot.require(campaignId);
    return this.observe(campaign, await this.reconciler.settle(campaign, { actor, ...settlement }));
  }

  async usageOf(campaign: Campaign): Promise<Partial<Usage>> {
    const { budget } = this.observe(campaign, await this.store.read(campaign.id));
    const { total, daily, spent, spentToday } = presentBudget(budget, campaign, this.clock.now());
    return { total, daily, spent, spentToday };
  }

  async beforeEdit({ campaign: { id, endAt }, changes }: CampaignEdit): Promise<void> {
    if (changes.endAt !== null || endAt === null) return;
    const budget = await this.store.read(id);
    if (isPaced(budget, endAt) && !isPaced(budget, null))
      throw invalidField(
        'endAt',
        'is what even pacing spreads the total over: first set a daily cap, or pacing "asap"',
      );
  }

  /** Gives a copied campaign the caps of its source, unless an earlier run or a person has set some. */
  async fillCopy({ source, copy }: CampaignCopy): Promise<void> {
    const { total, daily, pacing } = await this.store.read(source.id);
    if (total === null && daily === null && pacing === 'asap') return;
    const caps = { total, daily, pacing, capsVersion: 1, pacedUntil: copy.endAt };
    this.observe(
      copy,
      await this.store.update(copy.id, (budget) =>
        budget.capsVersion === 0 ? { ...budget, ...caps } : undefined,
      ),
    );
  }

  /** Holders hear of the change and give up their leases within a moment. One that is dead or cut off is waited out. */
  private async awaitOldLeases(campaign: Campaign, changed: Budget): Promise<CampaignBudget> {
    const { flushMs: intervalMs } = this.settings;
    const changedAt = this.clock.monotonic();
    let current = this.observe(campaign, changed);
    await waitAtMost(this.changes.send(), ANNOUNCE_WAIT_MS);
    for (;;) {
      const nowMs = this.clock.now();
      const moment = { nowMs, readAtMs: nowMs, day: calendarDay(campaign, nowMs), campaign, intervalMs };
      if (!hasLeasePastCaps(current.budget, moment, this.clock.monotonic() - changedAt)) return current;
      await pause(POLL_MS);
      if (this.tasks.signal.aborted)
        throw UNAVAILABLE.because(
          'The caps are stored, and may not hold everywhere yet. Repeat the request.',
        );
      current = this.observe(campaign, await this.store.read(campaign.id));
    }
  }

  private observe(campaign: Campaign, budget: Budget): CampaignBudget {
    this.holders.of(campaign.id).observe(budget);
    return { campaign, budget };
  }
}
