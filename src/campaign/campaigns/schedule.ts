import { HOUR_MS, invalidField, parseTimeInZone, startOfDate } from '#core';
import type { Campaign, LiveRun } from './campaign-row.js';

export const CAMPAIGN_STATES = [
  'unpublished',
  'not_approved',
  'scheduled',
  'live',
  'ended',
  'archived',
] as const;
export type CampaignState = (typeof CAMPAIGN_STATES)[number];

export type Schedule = Pick<Campaign, 'published' | 'review' | 'beginAt' | 'endAt' | 'archivedAt'>;

export function stateAt(campaign: Schedule, nowMs: number): CampaignState {
  if (campaign.archivedAt !== null) return 'archived';
  if (!campaign.published) return 'unpublished';
  if (campaign.endAt !== null && nowMs >= campaign.endAt) return 'ended';
  if (campaign.review !== 'approved') return 'not_approved';
  return nowMs < campaign.beginAt ? 'scheduled' : 'live';
}

/** Whether only its dates decide if it is live. */
export function isCleared({ published, review }: Schedule): boolean {
  return published && review === 'approved';
}

export function resolveBound(field: 'beginAt' | 'endAt', text: string, timeZone: string): number {
  const instant = parseTimeInZone(text, timeZone, field === 'beginAt' ? 'start' : 'end');
  if (instant === undefined) {
    throw invalidField(
      field,
      'must be a date (2027-03-31), a local time (2027-03-31T09:00) or an instant (2027-03-31T00:00:00Z)',
    );
  }
  // Outside of these years, an answer could not be written in RFC 3339 in every zone.
  if (
    instant < startOfDate('1973-01-01', timeZone) ||
    instant > startOfDate('9999-01-01', timeZone) - Number(field === 'beginAt')
  ) {
    throw invalidField(field, 'must be from 1973 to 9998; for no end, leave endAt out or send null');
  }
  return instant;
}

/** The latest times in which the campaign has been live, the one under way included. */
export function runsUntil(campaign: Campaign, nowMs: number): readonly LiveRun[] {
  const past = campaign.pastRuns ?? [];
  const { archivedAt, beginAt, publishedAt, endAt } = campaign;
  const run = { fromMs: Math.max(beginAt, publishedAt ?? 0), toMs: Math.min(nowMs, endAt ?? Infinity) };
  if (!isCleared(campaign) || archivedAt !== null || run.toMs <= run.fromMs) return past;
  const last = past.at(-1);
  if (last?.fromMs !== run.fromMs) return [...past, run];
  return [...past.slice(0, -1), { ...run, toMs: Math.max(run.toMs, last.toMs) }];
}

/** Spend is taken while a campaign is live. What happened then is still taken for an hour after it stops. */
export function takesSpend(campaign: Campaign, atMs: number | undefined, nowMs: number): boolean {
  if (stateAt(campaign, nowMs) === 'live') return true;
  if (atMs === undefined) return false;
  return runsUntil(campaign, nowMs).some(
    ({ fromMs, toMs }) => atMs >= fromMs && atMs < toMs && nowMs < toMs + HOUR_MS,
  );
}
