import { Injectable } from '@nestjs/common';
import { Clock, NOT_FOUND, type Problem, ProblemType } from '#core';
import { CampaignService, CampaignSnapshot } from '../../campaign/index.js';
import { EligibilityService, SoldOutCache } from '../../serving/index.js';
import { type Claimed, StockAllocator } from '../stock/stock-allocator.js';
import { StockService } from '../stock/stock.service.js';
import type { Stock } from './claim-schemas.js';
import { DynamoClaimStore } from './dynamo-claim-store.js';

export const SOLD_OUT = new ProblemType(409, 'sold_out', 'No stock is left');
export const NOT_ELIGIBLE = new ProblemType(409, 'not_eligible', 'The campaign is not open to this user now');
export const ALREADY_REDEEMED = new ProblemType(409, 'already_redeemed', 'The coupon has been used');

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
    // Before the row is read: had it sold out in between, the row might be this user's after all.
    // A stock of 0 is known without the shards, which may still hold a unit that was taken for this user.
    const soldOut = campaign.stock !== 0 && this.soldOut.has(campaign);
    const standing = await this.store.readClaim(campaignId, userId);
    if (standing !== undefined) return { claim: standing, isNew: false };

    const reasons = await this.eligibility.check('claim', campaign, userId);
    if (reasons.length > 0) throw notEligible(reasons);
    const claimed = soldOut
      ? 'sold_out'
      : await this.allocator.claim(campaign, userId).finally(() => this.stockService.markChanged(campaignId));
    if (claimed !== 'sold_out') return claimed;
    await this.soldOut.record(campaignId, campaign.stockRevision);
    throw SOLD_OUT.because(`All of "${campaignId}" has been claimed.`);
  }

  async redeem(campaignId: string, userId: string, redemptionId: string): Promise<Claimed> {
    const reasons = await this.eligibility.check('redeem', await this.snapshot.require(campaignId), userId);
    const redeemed =
      reasons.length === 0
        ? await this.store.redeem(campaignId, userId, redemptionId, this.clock.now())
        : undefined;
    if (redeemed !== undefined) return { claim: redeemed, isNew: true };

    const claim = await this.store.readClaim(campaignId, userId);
    if (claim?.redemption?.id === redemptionId) return { claim, isNew: false };
    if (claim?.redemption !== undefined) throw ALREADY_REDEEMED.because('It was redeemed under another id.');
    if (claim !== undefined && reasons.length > 0) throw notEligible(reasons);
    throw NOT_FOUND.because('This user has not claimed the campaign.');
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
