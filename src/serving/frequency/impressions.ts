import { hash } from 'node:crypto';
import { z } from 'zod';
import { MINUTE_MS } from '#core';
import type { Campaign } from '../../campaign/index.js';
import { MIDNIGHT_WINDOW_MS, type StoredEvent, dayOf } from '../../events/index.js';
import { capPeriodAt } from './periods.js';

// An impression is stored as a mark: 36 bits of its id's hash, then its minute. Adding one to a set is safe to repeat.

const HASH_LENGTH = 6;
const MINUTE_RADIX = 36;

export function markOf({ id, at }: Pick<StoredEvent, 'id' | 'at'>): string {
  return (
    hash('md5', id, 'base64url').slice(0, HASH_LENGTH) + Math.floor(at / MINUTE_MS).toString(MINUTE_RADIX)
  );
}

/** Whether the marks, which may be of any period, fill the campaign's cap at that instant. */
export function isCapReached(
  { frequencyCap: cap, timeZone }: Pick<Campaign, 'frequencyCap' | 'timeZone'>,
  marks: readonly string[] | undefined,
  instantMs: number,
): boolean {
  if (cap === null || marks === undefined || marks.length < cap.impressions) return false;
  const { startMs, endMs } = capPeriodAt(cap.per, timeZone, instantMs);
  const inOrder = marks
    .map((mark) => ({
      idHash: mark.slice(0, HASH_LENGTH),
      at: Number.parseInt(mark.slice(HASH_LENGTH), MINUTE_RADIX) * MINUTE_MS,
    }))
    .sort((first, second) => first.at - second.at);
  const countedAt = new Map<string, number>();
  let count = 0;
  for (const { idHash, at } of inOrder) {
    const earlier = countedAt.get(idHash);
    if (earlier !== undefined && isSameEvent(earlier, at)) continue;
    countedAt.set(idHash, at);
    if (at >= startMs && at < endMs) count++;
  }
  return count >= cap.impressions;
}

/** As in analytics, a retry that was stamped anew counts once. */
function isSameEvent(earlierMs: number, laterMs: number): boolean {
  return dayOf(earlierMs) === dayOf(laterMs) || laterMs - earlierMs <= MIDNIGHT_WINDOW_MS;
}

export const IMPRESSION_QUEUE = 'impressions';

/** An impression of a capped campaign, on its way to the user's partition. */
const cappedImpressionSchema = z.object({
  userId: z.string(),
  campaignId: z.string(),
  periodEndMs: z.int(),
  cap: z.int(),
  mark: z.string(),
  at: z.int().optional(),
});
export type CappedImpression = z.infer<typeof cappedImpressionSchema>;

export const impressionMessageSchema = z.object({
  sentAt: z.int(),
  impressions: z.array(cappedImpressionSchema),
});

/** Undefined for an event that no cap can count, such as one of a period that is over. */
export function toCappedImpression(
  event: StoredEvent,
  { id: campaignId, frequencyCap, timeZone, archivedAt }: Campaign,
  nowMs: number,
): CappedImpression | undefined {
  const { type, userId, at } = event;
  if (frequencyCap === null || type !== 'impression' || userId === undefined || archivedAt !== null)
    return undefined;
  if (at < capPeriodAt(frequencyCap.per, timeZone, nowMs).startMs) return undefined;
  const periodEndMs = capPeriodAt(frequencyCap.per, timeZone, at).endMs;
  return { userId, campaignId, periodEndMs, cap: frequencyCap.impressions, mark: markOf(event), at };
}
