import { Injectable } from '@nestjs/common';
import { Clock } from '#core';
import { type Spend, SpendService } from '../../budget/index.js';
import { CampaignSnapshot } from '../../campaign/index.js';
import { EventPublisher, type StoredEvent } from '../../events/index.js';
import { ImpressionPublisher } from '../frequency/impression-publisher.js';
import { type CappedImpression, toCappedImpression } from '../frequency/impressions.js';
import { type ChargeResult, presentCharge, spendFor } from './event-charges.js';

export interface IndexedEvent {
  /** Its place in the request. */
  readonly index: number;
  readonly event: StoredEvent;
}

type AdEvent = IndexedEvent & { readonly event: { readonly campaignId: string } };

interface Pricing {
  readonly priced: { index: number; spend: Spend }[];
  readonly refused: ChargeResult[];
}

/** Takes checked events to analytics, to frequency counts and to budgets. Every step is safe to repeat. */
@Injectable()
export class EventIntakeService {
  constructor(
    private readonly events: EventPublisher,
    private readonly impressions: ImpressionPublisher,
    private readonly spends: SpendService,
    private readonly snapshot: CampaignSnapshot,
    private readonly clock: Clock,
  ) {}

  async accept(batch: readonly IndexedEvent[]): Promise<ChargeResult[]> {
    // The events first: whatever fails, nothing is charged that is not counted, and the caller's repeat does the rest.
    const [{ priced, refused }] = await Promise.all([
      this.countAndPrice(batch.filter(isAdEvent)),
      this.events.publish(batch.map(({ event }) => event)),
    ]);
    if (priced.length === 0) return refused;
    const outcomes = await this.spends.charge(priced.map(({ spend }) => spend));
    return priced
      .map(({ index }, position) => presentCharge(index, outcomes[position] ?? 'retry'))
      .concat(refused)
      .sort((first, second) => first.index - second.index);
  }

  /** Sends capped impressions to be counted, and works out what each event costs. */
  private async countAndPrice(adEvents: readonly AdEvent[]): Promise<Pricing> {
    const isLoaded = await this.snapshot.load(adEvents.map(({ event }) => event.campaignId));
    const now = this.clock.now();
    const capped: CappedImpression[] = [];
    const { priced, refused }: Pricing = { priced: [], refused: [] };
    for (const { index, event } of adEvents) {
      const campaign = this.snapshot.get(event.campaignId);
      if (campaign === undefined) {
        // With SQL out of reach, it may be a priced campaign that another instance has just made.
        if (!isLoaded) refused.push(presentCharge(index, 'retry'));
        continue;
      }
      const impression = toCappedImpression(event, campaign, now);
      if (impression !== undefined) capped.push(impression);
      const spend = spendFor(event, campaign, now);
      if (spend === 'too_old') refused.push(presentCharge(index, spend));
      else if (spend !== undefined) priced.push({ index, spend });
    }
    await this.impressions.publish(capped);
    return { priced, refused };
  }
}

/** Whether a price or a frequency cap could apply to it. */
function isAdEvent(indexed: IndexedEvent): indexed is AdEvent {
  const { type, campaignId } = indexed.event;
  return campaignId !== undefined && (type === 'impression' || type === 'click');
}
