import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Entity } from 'typeorm';
import { MINUTE_MS } from '#core';
import { TaskRunner } from '#runtime';
import { Sql, TextColumn } from '#sql';
import { EventPublisher } from '../../events/index.js';
import { ClaimListService } from './claim-list.service.js';
import { campaignOrder } from './claim-table.js';
import { eventsOf } from './redemptions.js';

const PAGE = 500;

/** A campaign from before redemptions were counted, whose claims have yet to be read for them. */
@Entity('redemption_backfill')
export class RedemptionBackfillRow {
  @TextColumn(64, { primary: true }) campaignId!: string;
}

/** Sends the redemptions made under 0.1.0 to analytics. Sending one twice changes nothing. */
@Injectable()
export class RedemptionBackfill implements OnApplicationBootstrap {
  constructor(
    private readonly lists: ClaimListService,
    private readonly publisher: EventPublisher,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.onOneWorker({ name: 'backfill-redemptions', intervalMs: MINUTE_MS }, async ({ signal }) => {
      for (const { campaignId } of await this.sql.run((db) => db.find(RedemptionBackfillRow))) {
        await this.sendRedemptions(campaignId, signal);
        await this.sql.run((db) => db.delete(RedemptionBackfillRow, { campaignId }));
      }
    });
  }

  private async sendRedemptions(campaignId: string, signal: AbortSignal): Promise<void> {
    for (let cursor: string | undefined; ;) {
      signal.throwIfAborted();
      const claims = await this.lists.readOfCampaign(campaignId, { cursor }, PAGE);
      await this.publisher.publish(claims.flatMap(eventsOf).filter(({ type }) => type !== 'claim'));
      const last = claims[PAGE - 1];
      if (last === undefined) return;
      cursor = campaignOrder(last);
    }
  }
}
