import { hash } from 'node:crypto';
import { z } from 'zod';
import { DAY_MS, isId } from '#core';
import { type Outcome, REFUSAL_REASONS, type Spend, spendResultSchema } from '../../budget/index.js';
import { type Campaign, type PricingTerms, costPerEvent, stateAt } from '../../campaign/index.js';
import { type StoredEvent, dimensionsOf } from '../../events/index.js';
import { REPEAT_WINDOW_MS } from '../../ledger/index.js';

const PRICED_TYPES = { click: 'click', thousandImpressions: 'impression' } as const;

/** The first charge of an older event, which may have been stamped a day ahead, may be forgotten by now. */
export const MAX_AGE_MS = REPEAT_WINDOW_MS - DAY_MS;

export const chargeResultSchema = z
  .object({
    index: z.int().min(0).meta({ description: 'The place of the event in `items`.' }),
    status: spendResultSchema.shape.status,
    reason: z
      .enum([...REFUSAL_REASONS, 'too_old', 'repeated_click'])
      .exclude(['id_conflict', 'paced'])
      .optional()
      .meta({ description: 'With `refused`, which charges nothing. After `retry`, send the event again.' }),
  })
  .meta({ id: 'EventCharge', example: { index: 0, status: 'accepted' } });
export type ChargeResult = z.infer<typeof chargeResultSchema>;

/** How the charge for an event ends. */
export type ChargeOutcome = Outcome | 'too_old' | 'repeated_click';

/** A time without a fraction stands for its whole second, within which the campaign may have been published. */
export function lastInstantOf(atMs: number): number {
  return atMs % 1000 === 0 ? atMs + 999 : atMs;
}

/** The spend that pays for an event, or why there can be none. Undefined if the event has no price. */
export function spendFor(
  event: StoredEvent,
  campaign: Campaign,
  termsAt: (instantMs: number) => PricingTerms,
  nowMs: number,
): Spend | 'too_old' | 'campaign_not_live' | undefined {
  const isPriced = ({ price }: PricingTerms): boolean =>
    price !== null && event.type === PRICED_TYPES[price.per];
  const at = Math.min(event.at, nowMs);
  if (at < nowMs - MAX_AGE_MS) return isPriced(campaign) ? 'too_old' : undefined;
  const liveAt = [at, lastInstantOf(at)].find(
    (instantMs) => instantMs >= campaign.createdAt && stateAt(termsAt(instantMs), instantMs) === 'live',
  );
  const terms = termsAt(liveAt ?? at);
  if (liveAt === undefined) return isPriced(terms) || isPriced(campaign) ? 'campaign_not_live' : undefined;
  if (terms.price === null || !isPriced(terms)) return undefined;
  return {
    id: spendIdOf(event),
    campaignId: campaign.id,
    amount: costPerEvent(terms.price),
    userId: event.userId,
    at,
    dimensions: dimensionsOf(event),
    ignoresPace: true,
  };
}

/** The type keeps a click apart from an impression under the same id, and both from the caller's own spends. */
function spendIdOf({ type, id }: StoredEvent): string {
  const spendId = `${type}:${id}`;
  return isId(spendId) ? spendId : `${type}-sha256:${hash('sha256', id)}`;
}

export function presentCharge(index: number, outcome: ChargeOutcome): ChargeResult {
  // A repeat has another amount only if it was stamped anew, and the price had changed by then.
  if (outcome === 'duplicate' || outcome === 'id_conflict') return { index, status: 'duplicate' };
  if (outcome === 'accepted') return { index, status: outcome };
  if (outcome === 'paced') throw new Error('A priced event was held to the pace.');
  return { index, status: 'refused', reason: outcome };
}
