import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Clock, UNAVAILABLE, calendarDay, invalidField } from '#core';
import { assertEtag } from '#http';
import { Settings, TaskRunner, pause, waitAtMost } from '#runtime';
import { AdvertiserService } from '../../advertisers/index.js';
import {
  ADVERTISER_FIXED,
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
import { type Budget, hasSpend } from '../lease/budget.js';
import { changeCaps, hasLeasePastCaps, isPaced } from '../lease/caps.js';
import { DynamoBudgetStore } from '../lease/dynamo-budget-store.js';
import { BudgetSettler } from '../budget-settler.js';
import { type BudgetOwner, TermsDirectory, ownerOf } from '../terms-directory.js';
import {
  type AdvertiserCapChanges,
  type CapChanges,
  type Settlement,
  presentBudget,
} from './budget-schemas.js';

const POLL_MS = 100;
const ANNOUNCE_WAIT_MS = 1000;

export interface OwnedBudget extends BudgetOwner {
  readonly budget: Budget;
}

/** What people do with a budget. Each change is safe to repeat after a 503. */
@Injectable()
export class BudgetService implements CampaignHook, OnModuleInit {
  constructor(
    private readonly campaigns: CampaignService,
    private readonly advertisers: AdvertiserService,
    private readonly terms: TermsDirectory,
    private readonly hooks: CampaignHooks,
    private readonly snapshot: CampaignSnapshot,
    private readonly store: DynamoBudgetStore,
    private readonly holders: LeaseHolders,
    private readonly changes: BudgetChanges,
    private readonly editor: BudgetEditor,
    private readonly settler: BudgetSettler,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.hooks.register(this);
  }

  async get(campaignId: string): Promise<OwnedBudget> {
    return this.observe(ownerOf(await this.snapshot.require(campaignId)), await this.store.read(campaignId));
  }

  async getAdvertiser(advertiserId: string): Promise<OwnedBudget> {
    await this.advertisers.get(advertiserId);
    // After an upgrade, a worker may not have brought the earlier spend in yet.
    return this.observe(this.terms.ofAdvertiser(advertiserId), await this.settler.followLedger(advertiserId));
  }

  async changeCaps(
    actor: string,
    campaignId: string,
    changes: CapChanges,
    ifMatch: string | undefined,
  ): Promise<OwnedBudget> {
    const campaign = await this.campaigns.get(campaignId);
    refuseArchived(campaign);
    return this.setCaps(actor, ownerOf(campaign), changes, ifMatch);
  }

  async changeAdvertiserCap(
    actor: string,
    advertiserId: string,
    changes: AdvertiserCapChanges,
    ifMatch: string | undefined,
  ): Promise<OwnedBudget> {
    return this.setCaps(actor, await this.getAdvertiser(advertiserId), changes, ifMatch);
  }

  async settle(actor: string, campaignId: string, settlement: Settlement): Promise<OwnedBudget> {
    const campaign = await this.snapshot.require(campaignId);
    return this.observe(ownerOf(campaign), await this.settler.settle(campaign, { actor, ...settlement }));
  }

  async usageOf(campaign: Campaign): Promise<Partial<Usage>> {
    const { budget } = this.observe(ownerOf(campaign), await this.store.read(campaign.id));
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

  /** The write that finds the budget unspent also keeps leases from every instance that knows the old advertiser. */
  async beforeReassignment(campaign: Campaign): Promise<void> {
    await this.editor.edit(campaign.id, (budget) => {
      if (hasSpend(budget))
        throw ADVERTISER_FIXED.because(
          `"${campaign.id}" has had its first spend. To bill another advertiser, copy the campaign.`,
        );
      return { ...budget, staleThrough: Math.max(budget.staleThrough, campaign.revision) };
    });
  }

  /** Gives a copied campaign the caps of its source, unless an earlier run or a person has set some. */
  async fillCopy({ source, copy }: CampaignCopy): Promise<void> {
    const { total, daily, pacing } = await this.store.read(source.id);
    if (total === null && daily === null && pacing === 'asap') return;
    const caps = { total, daily, pacing, capsVersion: 1, pacedUntil: copy.endAt };
    this.observe(
      ownerOf(copy),
      await this.store.update(copy.id, (budget) =>
        budget.capsVersion === 0 ? { ...budget, ...caps } : undefined,
      ),
    );
  }

  private async setCaps(
    actor: string,
    owner: BudgetOwner,
    changes: CapChanges,
    ifMatch: string | undefined,
  ): Promise<OwnedBudget> {
    const change = (budget: Budget): Budget | undefined => {
      assertEtag(budget.capsVersion, ifMatch);
      return changeCaps(budget, changes, owner.terms.endAt);
    };
    return this.awaitOldLeases(
      owner,
      await this.editor.editAs({ actor, action: 'budget.change' }, owner, change),
    );
  }

  /** Holders hear of the change and give up their leases within a moment. One that is dead or cut off is waited out. */
  private async awaitOldLeases(owner: BudgetOwner, changed: Budget): Promise<OwnedBudget> {
    const { budgetId, terms } = owner;
    const { flushMs: intervalMs } = this.settings;
    const changedAt = this.clock.monotonic();
    let current = this.observe(owner, changed);
    await waitAtMost(this.changes.send(), ANNOUNCE_WAIT_MS);
    for (;;) {
      const nowMs = this.clock.now();
      const moment = { nowMs, readAtMs: nowMs, day: calendarDay(terms, nowMs), terms, intervalMs };
      if (!hasLeasePastCaps(current.budget, moment, this.clock.monotonic() - changedAt)) return current;
      await pause(POLL_MS);
      if (this.tasks.signal.aborted)
        throw UNAVAILABLE.because(
          'The caps are stored, and may not hold everywhere yet. Repeat the request.',
        );
      current = this.observe(owner, await this.store.read(budgetId));
    }
  }

  private observe(owner: BudgetOwner, budget: Budget): OwnedBudget {
    this.holders.of(owner.budgetId).observe(budget);
    return { ...owner, budget };
  }
}
