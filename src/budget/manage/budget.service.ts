import { Injectable } from '@nestjs/common';
import { Clock, invalidField } from '#core';
import { type Campaign, CampaignService, CampaignSnapshot, refuseArchived } from '../../campaign/index.js';
import { Accounts } from '../lease/accounts.js';
import { type Budget, sameCaps, settle } from '../lease/budget.js';
import { DynamoBudgetStore } from '../lease/dynamo-budget-store.js';
import { type BudgetAnswer, type CapChanges, type Settlement, presentBudget } from './budget-schemas.js';

/** What people do with a budget. Each change is safe to repeat after a 503. */
@Injectable()
export class BudgetService {
  constructor(
    private readonly campaigns: CampaignService,
    private readonly snapshot: CampaignSnapshot,
    private readonly store: DynamoBudgetStore,
    private readonly accounts: Accounts,
    private readonly clock: Clock,
  ) {}

  async get(campaignId: string): Promise<BudgetAnswer> {
    return this.update(await this.snapshot.require(campaignId), () => undefined);
  }

  async changeCaps(campaignId: string, changes: CapChanges): Promise<BudgetAnswer> {
    const campaign = await this.campaigns.get(campaignId);
    refuseArchived(campaign);
    return this.update(campaign, (budget) => {
      const changed = { ...budget, ...changes };
      // Only when it is asked for: the pacing in place must never stand in the way of lowering a cap.
      if (
        changes.pacing === 'even' &&
        changed.daily === null &&
        changed.total !== null &&
        campaign.endAt === null
      ) {
        throw invalidField(
          'pacing',
          'even cannot spread a total over a campaign without an end: set a daily cap or endAt, or send "asap"',
        );
      }
      return sameCaps(budget, changed) ? undefined : changed;
    });
  }

  async settle(campaignId: string, { action }: Settlement): Promise<BudgetAnswer> {
    return this.update(await this.snapshot.require(campaignId), (budget) =>
      settle(budget, action, this.clock.now()),
    );
  }

  private async update(
    campaign: Campaign,
    change: (budget: Budget) => Budget | undefined,
  ): Promise<BudgetAnswer> {
    const budget = await this.store.update(campaign.id, change);
    this.accounts.of(campaign.id).observe(budget);
    return presentBudget(budget, campaign, this.clock.now());
  }
}
