import { Injectable } from '@nestjs/common';
import { Entity } from 'typeorm';
import type { Job } from '#jobs';
import { Sql, TextColumn } from '#sql';
import { ClaimListService, ClaimPublisher, campaignOrder } from '../../coupons/index.js';
import { ERASURES } from '../../privacy/index.js';
import type { Upgrade, UpgradeJob } from './upgrade.js';

const PAGE = 500;

/** A campaign of an earlier release, whose claims have yet to be read for their redemptions. */
@Entity('redemption_backfill')
export class RedemptionBackfillRow {
  @TextColumn(64, { primary: true }) campaignId!: string;
}

/**
 * Sends the redemptions of earlier releases on. Release 0.1.0 did not count them in analytics, and neither told the feed.
 * Sending one twice changes nothing.
 */
@Injectable()
export class RedemptionsUpgrade implements Upgrade {
  readonly name = 'redemptions';

  constructor(
    private readonly lists: ClaimListService,
    private readonly publisher: ClaimPublisher,
    private readonly sql: Sql,
  ) {}

  /** An erasure deletes its users' claims, whose redemptions would then never be counted. */
  holdsBack({ kind }: Job): boolean {
    return kind === ERASURES;
  }

  async run(job: UpgradeJob): Promise<boolean> {
    const campaigns = await this.sql.run((db) => db.find(RedemptionBackfillRow));
    for (const [index, { campaignId }] of campaigns.entries()) {
      job.show(index / campaigns.length);
      await this.sendRedemptions(campaignId, job.signal);
      await job.checkpoint(job.state, { hook: (db) => db.delete(RedemptionBackfillRow, { campaignId }) });
    }
    return true;
  }

  private async sendRedemptions(campaignId: string, signal: AbortSignal): Promise<void> {
    for (let cursor: string | undefined; ;) {
      signal.throwIfAborted();
      const claims = await this.lists.readOfCampaign(campaignId, { cursor }, PAGE);
      await this.publisher.publish(claims.filter(({ redemptions }) => redemptions.length > 0));
      const last = claims[PAGE - 1];
      if (last === undefined) return;
      cursor = campaignOrder(last);
    }
  }
}
