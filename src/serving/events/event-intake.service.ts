import { Injectable } from '@nestjs/common';
import { Clock } from '#core';
import { type Spend, SpendService } from '../../budget/index.js';
import { CampaignSnapshot } from '../../campaign/index.js';
import { EventPublisher, type StoredEvent } from '../../events/index.js';
import { ImpressionPublisher } from '../frequency/impression-publisher.js';
import { type CappedImpression, toCappedImpression } from '../frequency/impressions.js';
import { type ChargeResult, presentCharge, spendFor } from './event-charges.js';

const MAX_REMEMBERED_IDS = 10_000;

export interface IndexedEvent {
  /** Its place in the request. */
  readonly index: number;
  readonly event: StoredEvent;
}

type AdEvent = IndexedEvent & { readonly event: { readonly campaignId: string } };

/** Takes checked events to analytics, to frequency counts and to budgets. Every step is safe to repeat. */
@Injectable()
export class EventIntakeService {
  /** Events may name campaigns that are run elsewhere. Those must not cost each batch a read of SQL. */
  private readonly foreignIds = new Set<string>();

  constructor(
    private readonly events: EventPublisher,
    private readonly impressions: ImpressionPublisher,
    private readonly spends: SpendService,
    private readonly snapshot: CampaignSnapshot,
    private readonly clock: Clock,
  ) {}

  async accept(batch: readonly IndexedEvent[]): Promise<ChargeResult[]> {
    const adEvents = batch.filter(isAdEvent);
    const unresolved = await this.loadCampaigns(adEvents);
    const now = this.clock.now();
    const capped: CappedImpression[] = [];
    const priced: { index: number; spend: Spend }[] = [];
    const charges: ChargeResult[] = [];
    for (const { index, event } of adEvents) {
      const campaign = this.snapshot.get(event.campaignId);
      if (campaign === undefined) {
        if (unresolved.has(event.campaignId)) charges.push(presentCharge(index, 'retry'));
        continue;
      }
      const impression = toCappedImpression(event, campaign, now);
      if (impression !== undefined) capped.push(impression);
      const spend = spendFor(event, campaign, now);
      if (spend === 'too_old') charges.push(presentCharge(index, spend));
      else if (spend !== undefined) priced.push({ index, spend });
    }
    // The events first: whatever fails, nothing is charged that is not counted, and the caller's repeat does the rest.
    await Promise.all([
      this.events.publish(batch.map(({ event }) => event)),
      this.impressions.publish(capped),
    ]);
    if (priced.length === 0) return charges;
    const outcomes = await this.spends.charge(priced.map(({ spend }) => spend));
    return priced
      .map(({ index }, position) => presentCharge(index, outcomes[position] ?? 'retry'))
      .concat(charges)
      .sort((first, second) => first.index - second.index);
  }

  /** Answers the ids of which it cannot tell whether they are campaigns, because SQL is out of reach. */
  private async loadCampaigns(adEvents: readonly AdEvent[]): Promise<ReadonlySet<string>> {
    const missing = new Set<string>();
    for (const { event } of adEvents)
      if (this.snapshot.get(event.campaignId) === undefined && !this.foreignIds.has(event.campaignId))
        missing.add(event.campaignId);
    if (!(await this.snapshot.load([...missing]))) return missing;
    if (this.foreignIds.size >= MAX_REMEMBERED_IDS) this.foreignIds.clear();
    for (const id of missing) if (this.snapshot.get(id) === undefined) this.foreignIds.add(id);
    return new Set();
  }
}

/** Whether a price or a frequency cap could apply to it. */
function isAdEvent(indexed: IndexedEvent): indexed is AdEvent {
  const { type, campaignId } = indexed.event;
  return campaignId !== undefined && (type === 'impression' || type === 'click');
}
