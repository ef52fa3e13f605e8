import { Temporal } from 'temporal-polyfill';
import { MINUTE_MS } from './time.js';

export const MINUTES_PER_DAY = 24 * 60;
/** The epoch began on a Thursday. */
export const EPOCH_WEEKDAY = 3;

/** Each zone's offset is remembered for a minute: Temporal takes tens of microseconds, and offsets change only on the minute. */
const latestOffsets = new Map<string, { readonly minute: number; readonly offsetMinutes: number }>();

export interface WallClock {
  /** From 0 for Monday. */
  readonly weekday: number;
  readonly minuteOfDay: number;
}

/** What a clock on the wall in that zone shows. */
export function wallClockAt(instantMs: number, timeZone: string): WallClock {
  const minute = Math.floor(instantMs / MINUTE_MS);
  let latest = latestOffsets.get(timeZone);
  if (latest?.minute !== minute) {
    const { offsetNanoseconds } =
      Temporal.Instant.fromEpochMilliseconds(instantMs).toZonedDateTimeISO(timeZone);
    latestOffsets.set(timeZone, (latest = { minute, offsetMinutes: Math.round(offsetNanoseconds / 60e9) }));
  }
  const localMinute = minute + latest.offsetMinutes;
  const day = Math.floor(localMinute / MINUTES_PER_DAY);
  return { weekday: (((day + EPOCH_WEEKDAY) % 7) + 7) % 7, minuteOfDay: localMinute - day * MINUTES_PER_DAY };
}
