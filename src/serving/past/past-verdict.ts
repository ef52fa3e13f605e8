import { calendarDay } from '#core';
import type { Shortage } from '../../budget/index.js';
import type { Campaign, PastMemberships } from '../../campaign/index.js';
import { REASONS, type Reason, reasonsAgainst } from '../eligibility/rules.js';
import type { ShortageState } from './shortage-log.js';

export interface Verdict {
  readonly reasons: Reason[];
  /** The reasons that may or may not have applied. */
  readonly unknown: Reason[];
}

export interface PastFacts extends PastMemberships {
  readonly atMs: number;
  readonly placement: string | undefined;
  readonly optOuts: readonly string[];
  /** Undefined if there is no record. */
  readonly state: ShortageState | undefined;
}

/** Judges twice, with every unknown fact false and then true. A rule that changes its answer cannot be judged. */
export function judgePast(
  campaign: Campaign,
  { atMs, placement, optOuts, memberships, unknown, state }: PastFacts,
): Verdict {
  const judge = (assumed: boolean): Reason[] => {
    const isExhausted = state?.isExhausted ?? assumed;
    const isDayExhausted =
      state === undefined ? assumed : state.exhaustedDay === calendarDay(campaign, atMs).date;
    const isAdvertiserExhausted =
      state === undefined ? assumed && campaign.advertiserId !== null : state.isAdvertiserExhausted === true;
    const mayBePaced =
      state === undefined ||
      (state.isPacedEvenly && !isExhausted && !isDayExhausted && !isAdvertiserExhausted);
    const applies: Record<Shortage, boolean> = {
      budget_exhausted: isExhausted,
      daily_budget_exhausted: isDayExhausted,
      advertiser_budget_exhausted: isAdvertiserExhausted,
      paced: assumed && mayBePaced,
    };
    const reasons = reasonsAgainst('show', campaign, {
      atMs,
      placement,
      optOuts,
      user: {
        memberships: new Set([...memberships, ...(assumed ? unknown : [])]),
        impressions: new Map(),
        redeemed: assumed && campaign.hasRedemptions ? [campaign.id] : [],
      },
      shortagesOf: () => (Object.keys(applies) as Shortage[]).filter((shortage) => applies[shortage]),
      isSoldOut: ({ stock }) => stock !== null && (stock === 0 || (state?.isSoldOut ?? assumed)),
    });
    // Counts are deleted when their period is over.
    return assumed && campaign.frequencyCap !== null ? [...reasons, 'frequency_capped'] : reasons;
  };
  const [first, second] = [judge(false), judge(true)];
  return {
    reasons: first.filter((reason) => second.includes(reason)),
    unknown: REASONS.filter((reason) => first.includes(reason) !== second.includes(reason)),
  };
}
