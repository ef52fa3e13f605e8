import { hash } from 'node:crypto';
import { z } from 'zod';
import { DAY_MS, isId } from '#core';
import { type Outcome, REFUSAL_REASONS, type Spend, spendResultSchema } from '../../budget/index.js';
import { type Campaign, costPerEvent } from '../../campaign/index.js';
import { type StoredEvent, dimensionsOf } from '../../events/index.js';
import { REPEAT_WINDOW_MS } from '../../ledger/index.js';

const PRICED_TYPES = { click: 'click', thousandImpressions: 'impression' } as const;

/** The first charge of an older event, which may have been stamped a day ahead, may be forgotten by now. */
const MAX_AGE_MS = REPEAT_WINDOW_MS - DAY_MS;

export const chargeResultSchema = z
  .object({
    index: z.int().min(0).meta({ description: 'The place of the event in `items`.' }),
    status: spendResultSchema.shape.status,
    reason: z
      .enum([...REFUSAL_REASONS, 'too_old'])
      .exclude(['id_conflict', 'unknown_campaign'])
      .optional()
      .meta({ description: 'With `refused`, which charges nothing. After `retry`, send the event again.' }),
  })
  .meta({ id: 'EventCharge', example: { index: 0, status: 'accepted' } });
export type ChargeResult = z.infer<typeof chargeResultSchema>;

/** The spend that pays for an event. Undefined if the campaign has no price for its type. */
export function spendFor(
  event: StoredEvent,
  { id: campaignId, price }: Campaign,
  nowMs: number,
): Spend | 'too_old' | undefined {
  const { type, at, userId } = event;
  if (price === null || type !== PRICED_TYPES[price.per]) return undefined;
  if (at < nowMs - MAX_AGE_MS) return 'too_old';
  const dimensions = dimensionsOf(event);
  return { id: spendIdOf(event), campaignId, amount: costPerEvent(price), userId, at, dimensions };
}

/** The type keeps a click apart from an impression under the same id, and both from the caller's own spends. */
function spendIdOf({ type, id }: StoredEvent): string {
  const spendId = `${type}:${id}`;
  return isId(spendId) ? spendId : `${type}-sha256:${hash('sha256', id)}`;
}

export function presentCharge(index: number, outcome: Outcome | 'too_old'): ChargeResult {
  // A repeat has another amount only because the price has changed since.
  if (outcome === 'duplicate' || outcome === 'id_conflict') return { index, status: 'duplicate' };
  if (outcome === 'accepted') return { index, status: outcome };
  // A campaign that had a price a moment ago is unknown only if it was archived long before.
  return { index, status: 'refused', reason: outcome === 'unknown_campaign' ? 'campaign_not_live' : outcome };
}
