import { isDeepStrictEqual } from 'node:util';
import { FORBIDDEN } from '#core';
import type { Caller } from '../../access/index.js';
import type { Campaign } from './campaign-row.js';
import type { CampaignAnswer, CampaignChanges } from './campaign-schemas.js';
import type { Review } from './edits.js';

// What an advertiser may do with a campaign of its own, and what it is shown of it.

export type Author = Pick<Caller, 'user' | 'advertiserId'>;

/** Every field must be listed, so that a new one is not open to advertisers by oversight. */
const RIGHTS: Record<keyof CampaignChanges, 'free' | 'reviewed' | 'staff'> = {
  name: 'free',
  advertiserId: 'free',
  published: 'free',
  beginAt: 'free',
  endAt: 'free',
  timeZone: 'free',
  hours: 'free',
  frequencyCap: 'free',
  content: 'reviewed',
  placements: 'reviewed',
  price: 'staff',
  priority: 'staff',
  weight: 'staff',
  stock: 'staff',
  targeted: 'staff',
  segments: 'staff',
};

/** The fields that tell of the shop's lists, with what an advertiser gets in their place. */
const SHOP_FIELDS = { segments: null, audience: { version: 0, users: 0 } } as const;

function fieldsWith(
  right: (typeof RIGHTS)[keyof CampaignChanges],
  changes: CampaignChanges,
): (keyof CampaignChanges)[] {
  return (Object.keys(changes) as (keyof CampaignChanges)[]).filter((field) => RIGHTS[field] === right);
}

export function refuseStaffFields({ advertiserId }: Author, changes: CampaignChanges): void {
  if (advertiserId === null) return;
  const isGivenAway = changes.advertiserId !== undefined && changes.advertiserId !== advertiserId;
  const refused = [...fieldsWith('staff', changes), ...(isGivenAway ? ['advertiserId'] : [])];
  if (refused.length > 0) throw FORBIDDEN.because(`Only the shop's staff can set ${refused.join(', ')}.`);
}

export function refuseStaffSource({ advertiserId }: Author, source: Campaign): void {
  if (advertiserId !== null && !source.isMadeByAdvertiser)
    throw FORBIDDEN.because("Only the shop's staff can copy a campaign that they made.");
}

/** What a new campaign has by who makes it. */
export function presetBy({ advertiserId }: Author): Partial<Campaign> {
  return advertiserId === null ? {} : { advertiserId, review: 'pending', isMadeByAdvertiser: true };
}

/** A copy must not be a way round a review. */
export function presetOfCopy(author: Author, source: Campaign): Partial<Campaign> {
  return { ...(source.review !== 'approved' && { review: 'pending' }), ...presetBy(author) };
}

/**
 * An advertiser's edit of what shoppers see, or where, has to be approved. A campaign that is handed over is no longer
 * its advertiser's own work, and leaves behind what staff wrote to the last one.
 */
export function reviewAfter(
  { advertiserId }: Author,
  campaign: Campaign,
  changes: CampaignChanges,
): Partial<Review> {
  if (changes.advertiserId !== undefined && changes.advertiserId !== campaign.advertiserId)
    return { reviewReason: null, isMadeByAdvertiser: false };
  const needsReview =
    advertiserId !== null &&
    fieldsWith('reviewed', changes).some((field) => !isDeepStrictEqual(changes[field], campaign[field]));
  return needsReview ? { review: 'pending', reviewReason: null } : {};
}

export function isVisibleTo({ advertiserId }: Author, campaign: Campaign): boolean {
  return advertiserId === null || advertiserId === campaign.advertiserId;
}

export function shownTo({ advertiserId }: Author, answer: CampaignAnswer): CampaignAnswer {
  return advertiserId === null ? answer : { ...answer, ...SHOP_FIELDS };
}

/** For the fields of a change in the log. */
export function withoutShopFields(fields: unknown): unknown {
  return fields && Object.fromEntries(Object.entries(fields).filter(([name]) => !(name in SHOP_FIELDS)));
}
