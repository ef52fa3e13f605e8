import type { Micros } from '#core';
import type { Verdict } from '../lease/lease-holder.js';
import { SHORTAGES, type Shortage } from '../lease/limits.js';

export const REFUSAL_REASONS = [
  ...SHORTAGES,
  'campaign_not_live',
  'unknown_campaign',
  'id_conflict',
  'retry',
] as const;

/** How a spend ends: one of two statuses, or the reason of a refusal. */
export type Outcome = 'accepted' | 'duplicate' | (typeof REFUSAL_REASONS)[number];

const REFUSALS_IN_ORDER = [...SHORTAGES, 'retry'] as const;

/** A cap that is used up comes before the pace, which passes, and either before `retry`. */
export function firstRefusal(own: Verdict, shared: Verdict): Shortage | 'retry' | undefined {
  return REFUSALS_IN_ORDER.find((refusal) => refusal === own || refusal === shared);
}

export function repeatOutcome(earlier: Micros, amount: Micros): Outcome {
  return earlier === amount ? 'duplicate' : 'id_conflict';
}

/** Whether the answer tells the caller that a spend of this id has been charged. */
export function isCharged(outcome: Outcome | 'wait'): boolean {
  return outcome === 'accepted' || outcome === 'duplicate' || outcome === 'id_conflict';
}
