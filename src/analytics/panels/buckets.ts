import { setImmediate } from 'node:timers/promises';
import { MINUTE_MS, formatInstant } from '#core';
import { type FileTimes, type Interval, type Span, type TimeRange, bucketStarts } from './period.js';

/** Since 1990, every zone's hours and days have begun on a quarter hour of UTC. */
export const SLOT_MS = 15 * MINUTE_MS;

/** Its range lies within the period, though `start` may be earlier. */
export interface Bucket extends TimeRange {
  readonly start: string;
}

export async function bucketsOf(span: Span, interval: Interval): Promise<Bucket[]> {
  const starts: { start: string; atMs: number }[] = [];
  for (const { epochMilliseconds: atMs } of bucketStarts(span, interval)) {
    // Zone arithmetic for a year of hours would otherwise hold the event loop for a good part of a second.
    if (starts.push({ start: formatInstant(atMs, span.timeZone), atMs }) % 50 === 0) await setImmediate();
  }
  return starts.map(({ start, atMs }, index) => ({
    start,
    fromMs: Math.max(atMs, span.fromMs),
    toMs: starts[index + 1]?.atMs ?? span.toMs,
  }));
}

export interface SlotMap {
  /** In quarter hours since the epoch. */
  readonly firstSlot: number;
  readonly bucketOfSlot: Int32Array;
}

/** Which of consecutive buckets each quarter hour is in, from the first to the last that the files have events in. */
export function mapSlots(buckets: readonly TimeRange[], files: readonly FileTimes[]): SlotMap {
  const slotOf = (instantMs: number): number => Math.floor(instantMs / SLOT_MS);
  const firstAt = files.reduce((first, file) => Math.min(first, file.firstAt), Infinity);
  const lastAt = files.reduce((last, file) => Math.max(last, file.lastAt), 0);
  const end = Math.min(slotOf(buckets.at(-1)?.toMs ?? 0), slotOf(lastAt) + 1);
  const firstSlot = Math.min(end, Math.max(slotOf(buckets[0]?.fromMs ?? 0), slotOf(firstAt)));
  const bucketOfSlot = new Int32Array(end - firstSlot);
  const offsetOf = (instantMs: number): number => Math.max(0, slotOf(instantMs) - firstSlot);
  buckets.forEach(({ fromMs, toMs }, index) => bucketOfSlot.fill(index, offsetOf(fromMs), offsetOf(toMs)));
  return { firstSlot, bucketOfSlot };
}

export function rangeOf(buckets: readonly TimeRange[]): TimeRange {
  return { fromMs: buckets[0]?.fromMs ?? 0, toMs: buckets.at(-1)?.toMs ?? 0 };
}
