import { calendarDay, invalidField, localDay, foldForSearch } from '#core';
import type { Campaign } from './campaign-row.js';
import type { CampaignChanges } from './campaign-schemas.js';
import { isCleared, resolveBound, runsUntil } from './schedule.js';
import { servingFieldsOf } from './serving-fields.js';

const RUNS_KEPT = 20;

export type Review = Pick<Campaign, 'review' | 'reviewReason' | 'isMadeByAdvertiser'>;

export function blankCampaign(id: string, timeZone: string, nowMs: number): Campaign {
  return {
    id,
    name: '',
    searchText: '',
    advertiserId: null,
    published: false,
    review: 'approved',
    reviewReason: null,
    approvedEdition: null,
    isMadeByAdvertiser: false,
    publishedAt: null,
    pastRuns: [],
    targeted: false,
    // To the second, and so never later than now on an instance whose clock is a little behind.
    beginAt: nowMs - (nowMs % 1000),
    endAt: null,
    timeZone,
    carriedDay: null,
    priority: 0,
    weight: 1,
    placements: null,
    hours: null,
    segments: null,
    frequencyCap: null,
    price: null,
    content: {},
    contentChangedAt: null,
    stock: null,
    stockRevision: 1,
    audienceVersion: 0,
    audienceUsers: 0,
    clearedVersion: 0,
    hasRedemptions: false,
    copyingFrom: null,
    archivedAt: null,
    edition: 0,
    editedAt: null,
    revision: 0,
    createdAt: nowMs,
  };
}

/** What a copy takes over from its source, besides its bounds. */
export function copiedFields(source: Campaign): CampaignChanges {
  const { advertiserId, targeted, timeZone, priority, content, stock } = source;
  return { advertiserId, targeted, timeZone, priority, content, stock, ...servingFieldsOf(source) };
}

/** Applies only the fields sent. A new zone reads the bounds sent with it, and moves no others. */
export function applyChanges(
  campaign: Campaign,
  { beginAt, endAt, segments, ...plain }: CampaignChanges & Partial<Review>,
  nowMs: number,
): Campaign {
  const next = { ...campaign, ...plain, edition: campaign.edition + 1 };
  if (segments !== undefined)
    next.segments = segments && { include: [], exclude: [], ...campaign.segments, ...segments };
  if (campaign.edition > 0) next.editedAt = nowMs;
  const runs = runsUntil(campaign, nowMs);
  if (runs.length > 0) next.pastRuns = runs.slice(-RUNS_KEPT);
  if (isCleared(next) && !isCleared(campaign)) next.publishedAt = nowMs;
  if (campaign.review === 'approved' && next.review !== 'approved') next.approvedEdition = campaign.edition;
  if (beginAt !== undefined) next.beginAt = resolveBound('beginAt', beginAt, next.timeZone);
  if (endAt !== undefined) next.endAt = endAt === null ? null : resolveBound('endAt', endAt, next.timeZone);
  if (next.endAt !== null && next.endAt <= next.beginAt) {
    throw endAt === undefined
      ? invalidField('beginAt', 'must be before endAt')
      : invalidField('endAt', 'must be after beginAt, which is the time of creation unless it is given');
  }
  if (!next.targeted && next.segments?.include.length) {
    throw segments?.include === undefined
      ? invalidField('targeted', 'must stay true while segments.include names a segment')
      : invalidField('segments.include', 'needs targeted: true, as an untargeted campaign reaches everyone');
  }
  if (plain.content !== undefined && campaign.edition > 0) next.contentChangedAt = nowMs;
  if (next.stock !== campaign.stock) next.stockRevision++;
  next.searchText = foldForSearch(`${next.id}\n${next.name}`).slice(0, 1000).toWellFormed();
  return next;
}

/** A new zone may be on another date, which would open a second daily cap. So the day under way runs on, unless the campaign has never been live. */
export function carryDay(before: Campaign, after: Campaign, nowMs: number): Campaign {
  if (after.timeZone === before.timeZone || after.pastRuns?.length === 0) return after;
  const { date } = calendarDay(before, nowMs);
  return { ...after, carriedDay: { date, untilMs: localDay(nowMs, after.timeZone).endMs } };
}
