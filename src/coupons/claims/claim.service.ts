import { Injectable } from '@nestjs/common';
import { Clock, NOT_FOUND, type Problem, ProblemType } from '#core';
import { CampaignService, CampaignSnapshot } from '../../campaign/index.js';
import { EligibilityService, SoldOutCache } from '../../serving/index.js';
import type { Claim } from '../stock/claim-store.js';
import { type Claimed, StockAllocator } from '../stock/stock-allocator.js';
import { StockService } from '../stock/stock.service.js';
import type { Stock } from './claim-schemas.js';
import { DynamoClaimStore } from './dynamo-claim-store.js';
import {
  MAX_REDEMPTIONS,
  type RedemptionChange,
  type RedemptionRefusal,
  changeRedemptions,
  giveBack,
  redeem,
} from './redemptions.js';

export const SOLD_OUT = new ProblemType(409, 'sold_out', 'No stock is left');
export const NOT_ELIGIBLE = new ProblemType(409, 'not_eligible', 'The campaign is not open to this user now');
export const ALREADY_REDEEMED = new ProblemType(409, 'already_redeemed', 'The coupon has been used');

export const REDEMPTION_REVERSED = new ProblemType(
  409,
  'redemption_reversed',
  'That redemption has been given back',
);
export const TOO_MANY_REDEMPTIONS = new ProblemType(
  409,
  'too_many_redemptions',
  'The coupon has been given back too often',
);

const REFUSALS: Record<RedemptionRefusal | 'not_claimed', () => Problem> = {
  already_redeemed: () => ALREADY_REDEEMED.because('It was redeemed under another id.'),
  redemption_reversed: () => REDEMPTION_REVERSED.because('To use the coupon again, send a new id.'),
  too_many_redemptions: () =>
    TOO_MANY_REDEMPTIONS.because(`A coupon can be redeemed ${MAX_REDEMPTIONS} times.`),
  not_redeemed: () => NOT_FOUND.because('The coupon was not redeemed under that id.'),
  not_claimed: () => NOT_FOUND.because('This user has not claimed the campaign.'),
};

function notEligible(reasons: readonly string[]): Problem {
  return NOT_ELIGIBLE.because(`Because of: ${reasons.join(', ')}.`, { reasons });
}

@Injectable()
export class ClaimService {
  constructor(
    private readonly snapshot: CampaignSnapshot,
    private readonly campaigns: CampaignService,
    private readonly eligibility: EligibilityService,
    private readonly allocator: StockAllocator,
    private readonly stockService: StockService,
    private readonly soldOut: SoldOutCache,
    private readonly store: DynamoClaimStore,
    private readonly clock: Clock,
  ) {}

  async claim(campaignId: string, userId: string): Promise<Claimed> {
    const campaign = await this.snapshot.require(campaignId);

    const standing = await this.store.readClaim(campaignId, userId);
    if (standing !== undefined) return { claim: standing, isNew: false };

    const reasons = await this.eligibility.check('claim', campaign, userId);
    if (reasons.length > 0) throw notEligible(reasons);
    const claimed = await this.allocator
      .claim(campaign, userId, this.soldOut.has(campaign))
      .finally(() => this.stockService.markChanged(campaignId));
    if (claimed !== 'sold_out') return claimed;
    await this.soldOut.record(campaignId, campaign.stockRevision);
    throw SOLD_OUT.because(`All of "${campaignId}" has been claimed.`);
  }

  /** A dry run answers the claim as it is, or the error that the real call would give. */
  async redeem(campaignId: string, userId: string, redemptionId: string, dryRun: boolean): Promise<Claimed> {
    const reasons = await this.eligibility.check('redeem', await this.snapshot.require(campaignId), userId);
    return this.changeRedemptions(campaignId, userId, (claim) => {
      const change = redeem(claim, redemptionId, this.clock.now());
      if (typeof change === 'string') return change;
      if (reasons.length > 0) throw notEligible(reasons);
      return dryRun ? 'repeat' : change;
    });
  }

  /** Whatever the campaign's state, since an order can be cancelled after it has ended. */
  async giveBack(campaignId: string, userId: string, redemptionId: string): Promise<void> {
    await this.snapshot.require(campaignId);
    await this.changeRedemptions(campaignId, userId, (claim) =>
      giveBack(claim, redemptionId, this.clock.now()),
    );
  }

  private async changeRedemptions(
    campaignId: string,
    userId: string,
    decide: (claim: Claim) => RedemptionChange,
  ): Promise<Claimed> {
    const outcome = await changeRedemptions(this.store, { campaignId, userId }, decide);
    if (typeof outcome === 'string') throw REFUSALS[outcome]();
    return outcome;
  }

  async stock(campaignId: string): Promise<Stock> {
    const campaign = await this.campaigns.get(campaignId);
    const { claimed } = await this.stockService.count(campaign);
    return {
      stock: campaign.stock,
      claimed,
      remaining: campaign.stock === null ? null : Math.max(0, campaign.stock - claimed),
    };
  }
}
