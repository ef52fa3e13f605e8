import { Injectable } from '@nestjs/common';
import { Settings } from '#runtime';
import { type Campaign, CampaignSnapshot } from '../campaign/index.js';
import { advertiserBudgetId, advertiserIdOf } from '../ledger/index.js';
import { type BudgetTerms, advertiserTerms } from './lease/limits.js';

/** A budget, with the terms that it goes by. */
export interface BudgetOwner {
  readonly budgetId: string;
  readonly terms: BudgetTerms;
}

export function ownerOf(campaign: Campaign): BudgetOwner {
  return { budgetId: campaign.id, terms: campaign };
}

/** Every budget that the campaigns' spends are charged to, each once. */
export function budgetIdsOf(campaigns: readonly Campaign[]): string[] {
  const advertiserIds = new Set(campaigns.flatMap(({ advertiserId }) => advertiserId ?? []));
  return [...campaigns.map(({ id }) => id), ...Array.from(advertiserIds, advertiserBudgetId)];
}

/** Knows the terms of campaigns' and advertisers' budgets, from memory. */
@Injectable()
export class TermsDirectory {
  readonly advertiser: BudgetTerms;

  constructor(
    private readonly snapshot: CampaignSnapshot,
    settings: Settings,
  ) {
    this.advertiser = advertiserTerms(settings.timeZone);
  }

  of(budgetId: string): BudgetTerms | undefined {
    return advertiserIdOf(budgetId) === undefined ? this.snapshot.get(budgetId) : this.advertiser;
  }

  ofAdvertiser(advertiserId: string): BudgetOwner {
    return { budgetId: advertiserBudgetId(advertiserId), terms: this.advertiser };
  }
}
