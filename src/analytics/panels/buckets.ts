import { setImmediate } from 'node:timers/promises';
import { DAY_MS, MINUTE_MS, addDays, formatInstant, localDay, startOfDate } from '#core';
import { Counterparts, type Shift } from './comparison.js';
import { type FileTimes, type Interval, type Span, type TimeRange, bucketBounds } from './period.js';

/** Since 1990, every zone's hours and days have begun on a quarter hour of UTC. */
export const SLOT_MS = 15 * MINUTE_MS;

/** Zone arithmetic for a year of hours would otherwise hold the event loop for a good part of a second. */
const BUCKETS_PER_TURN = 10;

/** How a result names a bucket. */
export interface BucketLabel {
  /** Null in a comparison, for a bucket that has no counterpart. */
  readonly start: string | null;
  readonly partial?: true;
  readonly future?: true;
}

/** Its range lies within the period, though its label's `start` may be earlier. The range may be empty. */
export interface Bucket extends TimeRange {
  readonly label: BucketLabel;
}

export async function bucketsOf(span: Span, interval: Interval, nowMs: number): Promise<Bucket[]> {
  const buckets: Bucket[] = [];
  let startMs: number | undefined;
  for (const { epochMilliseconds: endMs } of bucketBounds(span, interval)) {
    if (startMs !== undefined) {
      const range = within({ fromMs: startMs, toMs: endMs }, span);
      const isCut = startMs < span.fromMs || endMs > Math.min(span.toMs, nowMs);
      const flag = range.fromMs > nowMs ? { future: true as const } : isCut && { partial: true as const };
      const label = { start: formatInstant(startMs, span.timeZone), ...flag };
      if (buckets.push({ ...range, label }) % BUCKETS_PER_TURN === 0) await setImmediate();
    }
    startMs = endMs;
  }
  return buckets;
}

/** One for each of the buckets, in their order. A comparison may have days or hours that are in none. */
export async function counterpartsOf(
  buckets: readonly Bucket[],
  interval: Interval,
  shift: Shift,
  timeZone: string,
): Promise<Bucket[]> {
  const counterparts = new Counterparts(shift, timeZone);
  const earlier: Bucket[] = [];
  for (const bucket of buckets) {
    const found = counterparts.of(bucket, interval === 'month');
    // An hour that daylight saving repeats has two candidates.
    const latestEnd = interval === 'hour' ? found.fromMs + bucket.toMs - bucket.fromMs : Infinity;
    const range = within(found, { fromMs: earlier.at(-1)?.toMs ?? -Infinity, toMs: latestEnd });
    const daysBefore = Math.round((bucket.fromMs - Date.parse(bucket.label.start ?? '')) / DAY_MS);
    const startMs =
      daysBefore === 0
        ? range.fromMs
        : startOfDate(addDays(localDay(range.fromMs, timeZone).date, -daysBefore), timeZone);
    const label = { ...bucket.label, start: isEmpty(range) ? null : formatInstant(startMs, timeZone) };
    if (earlier.push({ ...range, label }) % BUCKETS_PER_TURN === 0) await setImmediate();
  }
  return earlier;
}

export function isEmpty({ fromMs, toMs }: TimeRange): boolean {
  return fromMs >= toMs;
}

export function within(range: TimeRange, bounds: TimeRange): TimeRange {
  const fromMs = Math.max(range.fromMs, bounds.fromMs);
  return { fromMs, toMs: Math.max(fromMs, Math.min(range.toMs, bounds.toMs)) };
}

/** The first quarter hour that has nothing of a range with this end. Only the present ends a range within one. */
export function slotAfter(toMs: number): number {
  return Math.ceil(toMs / SLOT_MS);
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
  const end = Math.min(slotAfter(buckets.at(-1)?.toMs ?? 0), slotOf(lastAt) + 1);
  const firstSlot = Math.min(end, Math.max(slotOf(buckets[0]?.fromMs ?? 0), slotOf(firstAt)));
  const bucketOfSlot = new Int32Array(end - firstSlot);
  const offsetOf = (slot: number): number => Math.max(0, slot - firstSlot);
  buckets.forEach(({ fromMs, toMs }, index) =>
    bucketOfSlot.fill(index, offsetOf(slotOf(fromMs)), offsetOf(slotAfter(toMs))),
  );
  return { firstSlot, bucketOfSlot };
}

export function rangeOf(buckets: readonly TimeRange[]): TimeRange {
  return { fromMs: buckets[0]?.fromMs ?? 0, toMs: buckets.at(-1)?.toMs ?? 0 };
}
