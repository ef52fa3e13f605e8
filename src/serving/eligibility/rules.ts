import type { Shortage } from '../../budget/index.js';
import type { Campaign } from '../../campaign/index.js';

/** What is known of one user and one campaign at one moment. */
export interface EligibilityFacts {
  /** The time at which the schedule is judged. */
  readonly atMs: number;
  /** The campaigns on whose lists the user is. */
  readonly memberships: ReadonlySet<string>;
  readonly shortages: readonly Shortage[];
  readonly soldOut: boolean;
}

/** Showing a campaign, claiming its coupon, or using a coupon that was claimed. */
export type Action = 'show' | 'claim' | 'redeem';

interface Rule {
  readonly reason: string;
  readonly blocks: readonly Action[];
  readonly applies: (campaign: Campaign, facts: EligibilityFacts) => boolean;
}

const EVERYTHING = ['show', 'claim', 'redeem'] as const;

/** Every reason to keep a campaign from a user, in the order in which answers list them. */
const RULES = [
  { reason: 'unpublished', blocks: EVERYTHING, applies: ({ published }) => !published },
  { reason: 'not_started', blocks: EVERYTHING, applies: ({ beginAt }, { atMs }) => atMs < beginAt },
  { reason: 'ended', blocks: EVERYTHING, applies: ({ endAt }, { atMs }) => endAt !== null && atMs >= endAt },
  { reason: 'archived', blocks: EVERYTHING, applies: ({ archivedAt }) => archivedAt !== null },
  {
    reason: 'not_in_audience',
    blocks: ['show', 'claim'],
    applies: ({ id, targeted }, { memberships }) => targeted && !memberships.has(id),
  },
  shortageRule('budget_exhausted', ['show', 'claim']),
  shortageRule('daily_budget_exhausted', ['show', 'claim']),
  // Pacing comes and goes by the second, and must not take back a coupon that the user has just been shown.
  shortageRule('paced', ['show']),
  // A claim is judged by the stock itself, which may hold a unit for this very user.
  { reason: 'sold_out', blocks: ['show'], applies: (_campaign, { soldOut }) => soldOut },
] as const satisfies readonly Rule[];

export type Reason = (typeof RULES)[number]['reason'];

export const REASONS: readonly Reason[] = RULES.map(({ reason }) => reason);

export function reasonsAgainst(action: Action, campaign: Campaign, facts: EligibilityFacts): Reason[] {
  const reasons: Reason[] = [];
  for (const { reason, blocks, applies } of RULES as readonly (Rule & { reason: Reason })[])
    if (applies(campaign, facts) && blocks.includes(action)) reasons.push(reason);
  return reasons;
}

function shortageRule<Name extends Shortage>(
  reason: Name,
  blocks: readonly Action[],
): Rule & { reason: Name } {
  return { reason, blocks, applies: (_campaign, { shortages }) => shortages.includes(reason) };
}
