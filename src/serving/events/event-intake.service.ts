import { Injectable } from '@nestjs/common';
import { Clock } from '#core';
import { Settings } from '#runtime';
import { type Outcome, type Spend, SpendService } from '../../budget/index.js';
import { EventPublisher, type StoredEvent } from '../../events/index.js';
import { ImpressionPublisher } from '../frequency/impression-publisher.js';
import { toCappedImpression } from '../frequency/impressions.js';
import { type ChargeResult, presentCharge } from './event-charges.js';
import { type AdEvent, EventPricer } from './event-pricer.js';
import { type ChargedClick, RecentClicks, isChargeable } from './recent-clicks.js';

export interface IndexedEvent {
  /** Its place in the request. */
  readonly index: number;
  readonly event: StoredEvent;
}

type Repeat = IndexedEvent & { readonly first: ChargedClick };

/** Takes checked events to analytics, to frequency counts and to budgets. Every step is safe to repeat. */
@Injectable()
export class EventIntakeService {
  private readonly recentClicks: RecentClicks;

  constructor(
    private readonly pricer: EventPricer,
    private readonly events: EventPublisher,
    private readonly impressions: ImpressionPublisher,
    private readonly spends: SpendService,
    private readonly clock: Clock,
    settings: Settings,
  ) {
    this.recentClicks = new RecentClicks(settings.clickWindowMs);
  }

  async accept(batch: readonly IndexedEvent[]): Promise<ChargeResult[]> {
    const ads = await this.pricer.price(batch);
    const charging = Promise.withResolvers<Outcome[]>();
    const { refused, payable, repeats } = this.sortOut(ads, charging.promise);
    const heldBack = new Set(repeats.map(({ index }) => index));
    let outcomes: Outcome[] = [];
    try {
      // The events first: whatever fails, nothing is charged that is not counted, and the caller's repeat does the rest.
      await Promise.all([
        this.countImpressions(ads),
        this.events.publish(batch.filter(({ index }) => !heldBack.has(index)).map(({ event }) => event)),
      ]);
      if (payable.length > 0) outcomes = await this.spends.charge(payable.map(({ spend }) => spend));
    } finally {
      charging.resolve(outcomes);
    }
    return payable
      .map(({ index }, position) => presentCharge(index, outcomes[position] ?? 'retry'))
      .concat(refused, await this.refuseRepeats(repeats))
      .sort((first, second) => first.index - second.index);
  }

  /** `outcomes` will be those of the payable events, in their order. */
  private sortOut(
    ads: readonly AdEvent[],
    outcomes: Promise<Outcome[]>,
  ): { refused: ChargeResult[]; payable: { index: number; spend: Spend }[]; repeats: Repeat[] } {
    const now = this.clock.now();
    const { refused, payable, repeats }: ReturnType<typeof this.sortOut> = {
      refused: [],
      payable: [],
      repeats: [],
    };
    const outcomeAt = async (position: number): Promise<Outcome> => (await outcomes)[position] ?? 'retry';
    for (const { index, event, cost } of ads) {
      if (typeof cost === 'string') refused.push(presentCharge(index, cost));
      if (typeof cost !== 'object') continue;
      const first =
        event.type === 'click' ? this.recentClicks.admit(event, outcomeAt(payable.length), now) : undefined;
      if (first === undefined) payable.push({ index, spend: cost });
      else repeats.push({ index, event, first });
    }
    return { refused, payable, repeats };
  }

  private countImpressions(ads: readonly AdEvent[]): Promise<void> {
    const now = this.clock.now();
    return this.impressions.publish(
      ads.flatMap(({ event, campaign }) => (campaign && toCappedImpression(event, campaign, now)) ?? []),
    );
  }

  /** A click is invalid only if the one that it repeats is charged. Otherwise it counts, and is refused as that one was. */
  private async refuseRepeats(repeats: readonly Repeat[]): Promise<ChargeResult[]> {
    const events: StoredEvent[] = [];
    const results: ChargeResult[] = [];
    for (const { index, event, first } of repeats) {
      const outcome = await first.outcome;
      events.push(isChargeable(outcome) ? { ...event, type: 'invalid_click' } : event);
      results.push(presentCharge(index, isChargeable(outcome) ? 'repeated_click' : outcome));
    }
    if (events.length > 0) await this.events.publish(events);
    return results;
  }
}
