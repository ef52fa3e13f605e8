import { isWithinHours } from '#core';
import type { Shortage } from '../../budget/index.js';
import { type Campaign, type UserPartition, segmentListId } from '../../campaign/index.js';
import { isCapReached } from '../frequency/impressions.js';

/** What is known at one moment of one user, and of any campaign. */
export interface EligibilityFacts {
  /** The time at which schedules, hours and the periods of frequency caps are judged. */
  readonly atMs: number;
  /** Where the campaign would be shown, if that was said. */
  readonly placement: string | undefined;
  /** The ids of the segments whose users are excluded from every campaign. */
  readonly optOuts: readonly string[];
  /** Undefined if it could not be read. Every rule that protects the user or the payer then applies. */
  readonly user: UserPartition | undefined;
  shortagesOf(campaign: Campaign): readonly Shortage[];
  isSoldOut(campaign: Campaign): boolean;
}

/** Showing a campaign, claiming its coupon, or using a coupon that was claimed. */
export type Action = 'show' | 'claim' | 'redeem';

interface Rule<Name extends string = string> {
  readonly reason: Name;
  readonly blocks: readonly Action[];
  readonly applies: (campaign: Campaign, facts: EligibilityFacts, action: Action) => boolean;
}

const EVERYTHING = ['show', 'claim', 'redeem'] as const;

/** Every reason to keep a campaign from a user, in the order in which answers list them. */
const RULES = [
  { reason: 'unpublished', blocks: EVERYTHING, applies: ({ published }) => !published },
  { reason: 'not_started', blocks: EVERYTHING, applies: ({ beginAt }, { atMs }) => atMs < beginAt },
  { reason: 'ended', blocks: EVERYTHING, applies: ({ endAt }, { atMs }) => endAt !== null && atMs >= endAt },
  { reason: 'archived', blocks: EVERYTHING, applies: ({ archivedAt }) => archivedAt !== null },
  // A coupon that was claimed under an approved edition stays good.
  { reason: 'not_approved', blocks: ['show', 'claim'], applies: ({ review }) => review !== 'approved' },
  {
    reason: 'not_in_audience',
    blocks: ['show', 'claim'],
    applies: ({ id, targeted, segments }, { user }) =>
      targeted && (user === undefined || !(user.memberships.has(id) || isInAny(segments?.include, user))),
  },
  {
    reason: 'excluded',
    blocks: ['show', 'claim'],
    applies: ({ segments }, { user, optOuts }) =>
      user === undefined
        ? optOuts.length + (segments?.exclude.length ?? 0) > 0
        : isInAny(optOuts, user) || isInAny(segments?.exclude, user),
  },
  {
    reason: 'other_placement',
    blocks: ['show'],
    applies: ({ placements }, { placement }) =>
      placement !== undefined &&
      placements !== null &&
      placements.length > 0 &&
      !placements.includes(placement),
  },
  {
    reason: 'outside_hours',
    blocks: ['show', 'claim'],
    applies: (campaign, { atMs }) => !isWithinHours(campaign, atMs),
  },
  {
    reason: 'frequency_capped',
    // The impression that reaches the cap may be the very one that the user claims from.
    blocks: ['show'],
    applies: (campaign, { user, atMs }) =>
      campaign.frequencyCap !== null &&
      (user === undefined || isCapReached(campaign, user.impressions.get(campaign.id), atMs)),
  },
  // A coupon that has been used does no harm where it is shown, so this one does not apply without the user's rows.
  {
    reason: 'redeemed',
    blocks: ['show'],
    applies: ({ id }, { user }) => user?.redeemed.includes(id) ?? false,
  },
  shortageRule('budget_exhausted', ['show', 'claim']),
  shortageRule('daily_budget_exhausted', ['show', 'claim']),
  shortageRule('advertiser_budget_exhausted', ['show', 'claim']),
  // Pacing comes and goes by the second, and must not take back a coupon that the user has just been shown.
  shortageRule('paced', ['show']),
  // A claim is judged by the stock itself, which may hold a unit for this very user.
  { reason: 'sold_out', blocks: ['show'], applies: (campaign, facts) => facts.isSoldOut(campaign) },
] as const satisfies readonly Rule[];

export type Reason = (typeof RULES)[number]['reason'];

export const REASONS: readonly Reason[] = RULES.map(({ reason }) => reason);

const RULES_BLOCKING = {
  show: rulesBlocking('show'),
  claim: rulesBlocking('claim'),
  redeem: rulesBlocking('redeem'),
};

export function reasonsAgainst(action: Action, campaign: Campaign, facts: EligibilityFacts): Reason[] {
  return RULES_BLOCKING[action]
    .filter(({ applies }) => applies(campaign, facts, action))
    .map(({ reason }) => reason);
}

export function firstReasonAgainst(
  action: Action,
  campaign: Campaign,
  facts: EligibilityFacts,
): Reason | undefined {
  for (const { reason, applies } of RULES_BLOCKING[action])
    if (applies(campaign, facts, action)) return reason;
  return undefined;
}

/** A user whom the campaign reaches, if it can reach anyone, and who has never seen it. */
export function likeliestUser(
  { id, audienceUsers, segments }: Campaign,
  hasMembers: (segmentId: string) => boolean,
): UserPartition {
  const included =
    segments?.include.filter((segmentId) => hasMembers(segmentId) && !segments.exclude.includes(segmentId)) ??
    [];
  const memberships = new Set([...(audienceUsers > 0 ? [id] : []), ...included.map(segmentListId)]);
  return { memberships, impressions: new Map(), redeemed: [] };
}

function rulesBlocking(action: Action): readonly Rule<Reason>[] {
  return RULES.filter(({ blocks }: Rule) => blocks.includes(action));
}

function isInAny(segmentIds: readonly string[] | undefined, { memberships }: UserPartition): boolean {
  return segmentIds?.some((segmentId) => memberships.has(segmentListId(segmentId))) ?? false;
}

/** With a price, the budget pays for ads. The click that used the last of it must still get its coupon. */
function shortageRule<Name extends Shortage>(reason: Name, blocks: readonly Action[]): Rule<Name> {
  return {
    reason,
    blocks,
    applies: (campaign, facts, action) =>
      (action === 'show' || campaign.price === null) && facts.shortagesOf(campaign).includes(reason),
  };
}
