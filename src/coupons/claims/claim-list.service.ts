import { Injectable } from '@nestjs/common';
import { Dynamo, readTimeline } from '#aws';
import { compareCodePoints } from '#core';
import { type Page, type TimelineQuery, toPage } from '#http';
import { CampaignSnapshot, presentCard } from '../../campaign/index.js';
import { SHARD_NUMBERS } from '../stock/shard.js';
import { type ClaimAnswer, type UserClaim, presentClaim } from './claim-schemas.js';
import { CLAIM_TABLE, campaignOrder, campaignShard, fromClaimItem, userOrder } from './claim-table.js';

/** Claims, newest first. */
@Injectable()
export class ClaimListService {
  private readonly tableName: string;

  constructor(
    private readonly dynamo: Dynamo,
    private readonly snapshot: CampaignSnapshot,
  ) {
    this.tableName = dynamo.table(CLAIM_TABLE.name);
  }

  async ofUser(userId: string, query: TimelineQuery): Promise<Page<UserClaim>> {
    const timeline = {
      tableName: this.tableName,
      indexName: 'byTime',
      key: CLAIM_TABLE.localIndexes.byTime,
      partition: userId,
      consistent: true,
    };
    const claims = (await readTimeline(this.dynamo, timeline, query, query.limit + 1)).map(fromClaimItem);
    const { items, nextCursor } = toPage(claims, query.limit, userOrder, presentClaim);
    const withCampaign = async (claim: ClaimAnswer): Promise<UserClaim> => ({
      ...claim,
      campaign: presentCard(await this.snapshot.require(claim.campaignId)),
    });
    return { items: await Promise.all(items.map(withCampaign)), nextCursor };
  }

  /** The shards share one order, so one position serves as the cursor for all of them. */
  async ofCampaign(campaignId: string, query: TimelineQuery): Promise<Page<ClaimAnswer>> {
    await this.snapshot.require(campaignId);
    const index = {
      tableName: this.tableName,
      indexName: 'byCampaign',
      key: CLAIM_TABLE.globalIndexes.byCampaign,
    };
    const shards = await Promise.all(
      SHARD_NUMBERS.map((shard) =>
        readTimeline(
          this.dynamo,
          { ...index, partition: campaignShard(campaignId, shard) },
          query,
          query.limit + 1,
        ),
      ),
    );
    const claims = shards.flat().map(fromClaimItem);
    claims.sort((first, second) => compareCodePoints(campaignOrder(second), campaignOrder(first)));
    return toPage(claims, query.limit, campaignOrder, presentClaim);
  }
}
