import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { Dynamo, type TimeWindow, readTimeline } from '#aws';
import { Clock, compareCodePoints } from '#core';
import { type Page, type TimelineQuery, toPage } from '#http';
import { type Campaign, CampaignEditions, CampaignSnapshot, presentCard } from '../../campaign/index.js';
import type { Claim } from '../stock/claim-store.js';
import { SHARD_NUMBERS } from '../stock/shard.js';
import { type ClaimAnswer, type UserClaim, presentClaim } from './claim-schemas.js';
import { CLAIM_TABLE, ClaimDecoder, campaignOrder, campaignShard, userOrder } from './claim-table.js';

/** A claim from before a change of content needs a query of SQL. */
const PRESENTED_AT_ONCE = 4;

/** Claims, newest first. */
@Injectable()
export class ClaimListService {
  private readonly tableName: string;

  constructor(
    private readonly dynamo: Dynamo,
    private readonly decoder: ClaimDecoder,
    private readonly snapshot: CampaignSnapshot,
    private readonly editions: CampaignEditions,
    private readonly clock: Clock,
  ) {
    this.tableName = dynamo.table(CLAIM_TABLE.name);
  }

  async present(claim: Claim): Promise<ClaimAnswer> {
    const campaign = await this.snapshot.require(claim.campaignId);
    const contentThen = await this.editions.contentAt(campaign, claim.claimedAt);
    return presentClaim(claim, await this.asApproved(campaign), contentThen, this.clock.now());
  }

  /** Those who hold its coupon can go on using it during a review, and are shown nothing that has not been approved. */
  private async asApproved(campaign: Campaign): Promise<Campaign> {
    const { name, content } = (await this.editions.lastApproved(campaign)) ?? campaign;
    return { ...campaign, name, content, review: 'approved' };
  }

  async ofUser(userId: string, query: TimelineQuery): Promise<Page<UserClaim>> {
    const timeline = {
      tableName: this.tableName,
      indexName: 'byTime',
      key: CLAIM_TABLE.localIndexes.byTime,
      partition: userId,
      consistent: true,
    };
    const claims = (await readTimeline(this.dynamo, timeline, query, query.limit + 1)).map(
      this.decoder.decode,
    );
    const { items, nextCursor } = toPage(claims, query.limit, userOrder, (claim) => claim);
    const withCampaign = async (claim: Claim): Promise<UserClaim> => ({
      ...(await this.present(claim)),
      campaign: presentCard(await this.asApproved(await this.snapshot.require(claim.campaignId))),
    });
    return { items: await pLimit(PRESENTED_AT_ONCE).map(items, withCampaign), nextCursor };
  }

  async ofCampaign(campaignId: string, query: TimelineQuery): Promise<Page<ClaimAnswer>> {
    await this.snapshot.require(campaignId);

    const claims = await this.readOfCampaign(campaignId, query, query.limit + 1);
    const { items, nextCursor } = toPage(claims, query.limit, campaignOrder, (claim) => claim);
    return { items: await pLimit(PRESENTED_AT_ONCE).map(items, (claim) => this.present(claim)), nextCursor };
  }

  /** The shards share one order, so one position serves as the cursor for all of them. */
  async readOfCampaign(campaignId: string, window: TimeWindow, count: number): Promise<Claim[]> {
    const index = {
      tableName: this.tableName,
      indexName: 'byCampaign',
      key: CLAIM_TABLE.globalIndexes.byCampaign,
    };
    const shards = await Promise.all(
      SHARD_NUMBERS.map((shard) =>
        readTimeline(this.dynamo, { ...index, partition: campaignShard(campaignId, shard) }, window, count),
      ),
    );
    const claims = shards.flat().map(this.decoder.decode);
    claims.sort((first, second) => compareCodePoints(campaignOrder(second), campaignOrder(first)));

    return claims.slice(0, count);
  }
}
