import { compareCodePoints } from '#core';
import type { Campaign } from './campaign-row.js';
import { stateAt } from './schedule.js';

/** The campaigns that are live at every instant in `fromMs <= instant < untilMs`, in the feed's order. */
export interface LiveSet {
  readonly campaigns: readonly Campaign[];
  /** Whether a feed has to read the user's rows. */
  readonly anyPersonal: boolean;
  readonly fromMs: number;
  readonly untilMs: number;
}

export function liveSetAt(all: Iterable<Campaign>, instantMs: number): LiveSet {
  const campaigns: Campaign[] = [];
  let fromMs = -Infinity;
  let untilMs = Infinity;
  for (const campaign of all) {
    if (stateAt(campaign, instantMs) === 'live') campaigns.push(campaign);
    for (const bound of [campaign.beginAt, campaign.endAt ?? Infinity]) {
      if (bound <= instantMs) fromMs = Math.max(fromMs, bound);
      else untilMs = Math.min(untilMs, bound);
    }
  }
  campaigns.sort(
    (first, second) => second.priority - first.priority || compareCodePoints(first.id, second.id),
  );
  return { campaigns, anyPersonal: campaigns.some(isPersonal), fromMs, untilMs };
}

/** Whether some users may see it and others not, opt-outs aside. */
export function isPersonal({
  targeted,
  audienceUsers,
  segments,
  frequencyCap,
  hasRedemptions,
}: Campaign): boolean {
  const hasSegments = segments !== null && segments.include.length + segments.exclude.length > 0;
  return (targeted && audienceUsers > 0) || hasSegments || frequencyCap !== null || hasRedemptions;
}
