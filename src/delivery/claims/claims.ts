import { UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { Injectable } from '@nestjs/common';
import { Clock, NOT_FOUND, type Problem, ProblemType } from '#core';
import { Dynamo, numberValue, unlessConditionFails } from '#platform';
import { CampaignSnapshot, Campaigns, scheduleReasons } from '../../campaign/index.js';
import { Feed } from '../feed/feed.js';
import { DynamoStockStore } from '../stock/dynamo-stock-store.js';
import { type Claimed, StockKeeper } from '../stock/stock-keeper.js';
import { StockLevels } from '../stock/stock-levels.js';
import type { Stock } from './claim-schemas.js';
import { CLAIM_TABLE, claimKey, fromClaimItem } from './claim-table.js';

export const SOLD_OUT = new ProblemType(409, 'sold_out', 'No stock is left');
export const NOT_ELIGIBLE = new ProblemType(409, 'not_eligible', 'The campaign is not open to this user now');
export const ALREADY_REDEEMED = new ProblemType(409, 'already_redeemed', 'The coupon has been used');

function notEligible(reasons: readonly string[]): Problem {
  return NOT_ELIGIBLE.because(`Because of: ${reasons.join(', ')}.`, { reasons });
}

@Injectable()
export class Claims {
  constructor(
    private readonly snapshot: CampaignSnapshot,
    private readonly campaigns: Campaigns,
    private readonly feed: Feed,
    private readonly keeper: StockKeeper,
    private readonly levels: StockLevels,
    private readonly store: DynamoStockStore,
    private readonly dynamo: Dynamo,
    private readonly clock: Clock,
  ) {}

  async claim(campaignId: string, userId: string): Promise<Claimed> {
    const campaign = await this.snapshot.require(campaignId);
    // Before the row is read: had it sold out in between, the row might be this user's after all.
    // A stock of 0 is known without the shards, which may still hold a unit that was taken for this user.
    const soldOut = campaign.stock !== 0 && this.levels.isSoldOut(campaign);
    const standing = await this.store.readClaim(campaignId, userId);
    if (standing !== undefined) return { claim: standing, isNew: false };

    // Pacing comes and goes by the second, and must not take back a coupon that the user has just been shown.
    const reasons = (await this.feed.reasonsAgainst(campaign, userId)).filter(
      (reason) => reason !== 'paced' && reason !== 'sold_out',
    );
    if (reasons.length > 0) throw notEligible(reasons);
    const claimed = soldOut ? 'sold_out' : await this.keeper.claim(campaign, userId);
    if (claimed !== 'sold_out') return claimed;
    await this.levels.record(campaignId, campaign.stockRevision);
    throw SOLD_OUT.because(`All of "${campaignId}" has been claimed.`);
  }

  async redeem(campaignId: string, userId: string, redemptionId: string): Promise<Claimed> {
    const now = this.clock.now();
    const reasons = scheduleReasons(await this.snapshot.require(campaignId), now);
    const redeem = new UpdateItemCommand({
      TableName: this.dynamo.table(CLAIM_TABLE.name),
      Key: claimKey(campaignId, userId),
      ConditionExpression: 'attribute_exists(userId) AND attribute_not_exists(redemptionId)',
      UpdateExpression: 'SET redemptionId = :id, redeemedAt = :now',
      ExpressionAttributeValues: { ':id': { S: redemptionId }, ':now': numberValue(now) },
      ReturnValues: 'ALL_NEW',
    });
    const redeemed =
      reasons.length === 0 ? await unlessConditionFails(this.dynamo.client.send(redeem)) : undefined;
    if (redeemed?.Attributes !== undefined) return { claim: fromClaimItem(redeemed.Attributes), isNew: true };

    const claim = await this.store.readClaim(campaignId, userId);
    if (claim?.redemption?.id === redemptionId) return { claim, isNew: false };
    if (claim?.redemption !== undefined) throw ALREADY_REDEEMED.because('It was redeemed under another id.');
    if (claim !== undefined && reasons.length > 0) throw notEligible(reasons);
    throw NOT_FOUND.because('This user has not claimed the campaign.');
  }

  async stock(campaignId: string): Promise<Stock> {
    const campaign = await this.campaigns.get(campaignId);
    const { claimed } = await this.levels.count(campaign);
    return {
      stock: campaign.stock,
      claimed,
      remaining: campaign.stock === null ? null : Math.max(0, campaign.stock - claimed),
    };
  }
}
