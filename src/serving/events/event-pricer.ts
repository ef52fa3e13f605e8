import { Injectable } from '@nestjs/common';
import { Clock } from '#core';
import { withDeadline } from '#runtime';
import type { Spend } from '../../budget/index.js';
import { type Campaign, CampaignEditions, CampaignSnapshot } from '../../campaign/index.js';
import type { StoredEvent } from '../../events/index.js';
import { type ChargeOutcome, MAX_AGE_MS, lastInstantOf, spendFor } from './event-charges.js';

const SQL_DEADLINE_MS = 1000;

/** An impression or a click of a campaign. */
export interface AdEvent {
  /** Its place in the request. */
  readonly index: number;
  readonly event: StoredEvent;
  /** Undefined if Endcap does not have it. */
  readonly campaign?: Campaign;
  /** What it costs, or why it is not charged. Undefined if it has no price. */
  readonly cost: Spend | ChargeOutcome | undefined;
}

type Sent = Pick<AdEvent, 'index' | 'event'>;

/** Works out what impressions and clicks cost. It asks SQL only about a new campaign, a time before an edit, or the last moments. */
@Injectable()
export class EventPricer {
  constructor(
    private readonly snapshot: CampaignSnapshot,
    private readonly editions: CampaignEditions,
    private readonly clock: Clock,
  ) {}

  /** Each campaign's events stay in their order. Other types of event are left out. */
  async price(batch: readonly Sent[]): Promise<AdEvent[]> {
    const sentAds = batch.filter(isAd);
    const byCampaign = Map.groupBy(sentAds, ({ event }) => event.campaignId ?? '');
    const [isLoaded] = await Promise.all([
      this.snapshot.load([...byCampaign.keys()]),
      this.snapshot.catchUpTo(Math.max(...sentAds.map(({ event }) => lastInstantOf(event.at)))),
    ]);
    const priced = Array.from(byCampaign, async ([id, ads]) => {
      const campaign = this.snapshot.get(id);
      if (campaign !== undefined) return this.priceAdsOf(campaign, ads);
      // With SQL out of reach, it may be a campaign that another instance has just made.
      return ads.map((ad): AdEvent => ({ ...ad, cost: isLoaded ? 'unknown_campaign' : 'retry' }));
    });
    return (await Promise.all(priced)).flat();
  }

  private async priceAdsOf(campaign: Campaign, ads: readonly Sent[]): Promise<AdEvent[]> {
    const now = this.clock.now();
    const times = ads.map(({ event }) => event.at).filter((at) => at >= now - MAX_AGE_MS);
    const reading = this.editions.termsSince(campaign, Math.min(now, ...times)).catch(() => undefined);
    const termsAt = await withDeadline(reading, SQL_DEADLINE_MS, () => undefined);
    return ads.map(({ index, event }) => {
      const isInDoubt = termsAt === undefined && event.at < (campaign.editedAt ?? 0);
      const cost = isInDoubt ? 'retry' : spendFor(event, campaign, termsAt ?? (() => campaign), now);
      return { index, event, campaign, cost };
    });
  }
}

function isAd({ event: { type, campaignId } }: Sent): boolean {
  return campaignId !== undefined && (type === 'impression' || type === 'click');
}
