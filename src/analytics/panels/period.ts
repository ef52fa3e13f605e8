import { Temporal } from 'temporal-polyfill';
import { DAY_MS, HOUR_MS, addDays, localDay, startOfDate } from '#core';

export const PERIOD_NAMES = [
  'today',
  'yesterday',
  'thisMonth',
  'lastMonth',
  'last7Days',
  'last30Days',
  'last90Days',
  'year',
  'all',
] as const;
export type PeriodName = (typeof PERIOD_NAMES)[number];
export const INTERVALS = ['hour', 'day', 'month'] as const;
export type Interval = (typeof INTERVALS)[number];

export const MAX_BUCKETS = 10_000;

/** Local dates, both included. */
export interface Dates {
  readonly from: string;
  readonly to: string;
}

/** A period resolved: `fromMs <= instant < toMs`, on the day boundaries of `timeZone`. */
export interface Span {
  readonly fromMs: number;
  readonly toMs: number;
  readonly timeZone: string;
}

/** `bounds` are the first and last instants that have events, which only `all` needs. */
export function datesOf(
  name: PeriodName,
  nowMs: number,
  timeZone: string,
  bounds?: { firstAt: number; lastAt: number },
): Dates {
  const dateAt = (instantMs: number): string => localDay(instantMs, timeZone).date;
  const today = dateAt(nowMs);
  const lastDays = (days: number): Dates => ({ from: addDays(today, 1 - days), to: today });
  const monthOf = (date: string): Dates => {
    const day = Temporal.PlainDate.from(date);
    return { from: day.with({ day: 1 }).toString(), to: day.with({ day: day.daysInMonth }).toString() };
  };
  switch (name) {
    case 'today':
      return lastDays(1);
    case 'yesterday':
      return { from: addDays(today, -1), to: addDays(today, -1) };
    case 'thisMonth':
      return monthOf(today);
    case 'lastMonth':
      return monthOf(addDays(monthOf(today).from, -1));
    case 'last7Days':
      return lastDays(7);
    case 'last30Days':
      return lastDays(30);
    case 'last90Days':
      return lastDays(90);
    case 'year':
      return lastDays(365);
    case 'all':
      return {
        from: dateAt(Math.min(bounds?.firstAt ?? nowMs, nowMs)),
        to: dateAt(Math.max(bounds?.lastAt ?? nowMs, nowMs)),
      };
  }
}

export function spanOf({ from, to }: Dates, timeZone: string): Span {
  return { fromMs: startOfDate(from, timeZone), toMs: startOfDate(addDays(to, 1), timeZone), timeZone };
}

export function hasTooManyBuckets({ fromMs, toMs }: Span, interval: Interval): boolean {
  return (
    Math.round((toMs - fromMs) / { hour: HOUR_MS, day: DAY_MS, month: 30.44 * DAY_MS }[interval]) >
    MAX_BUCKETS
  );
}

export function defaultInterval(span: Span): Interval {
  return hasTooManyBuckets(span, 'day') ? 'month' : 'day';
}

/** Where each bucket starts. The first month starts on its first day, even if the period starts later. */
export function* bucketStarts(
  { fromMs, toMs, timeZone }: Span,
  interval: Interval,
): Generator<Temporal.ZonedDateTime> {
  const first = Temporal.Instant.fromEpochMilliseconds(fromMs).toZonedDateTimeISO(timeZone);
  let start = interval === 'month' ? first.toPlainDate().with({ day: 1 }).toZonedDateTime(timeZone) : first;
  while (start.epochMilliseconds < toMs) {
    yield start;
    start = nextBucket(start, interval);
  }
}

function nextBucket(start: Temporal.ZonedDateTime, interval: Interval): Temporal.ZonedDateTime {
  if (interval !== 'hour')
    return start
      .toPlainDate()
      .add(interval === 'day' ? { days: 1 } : { months: 1 })
      .toZonedDateTime(start.timeZoneId);
  // To the next full hour on the local clock, which is half an hour away after a half-hour shift.
  return start.add({ minutes: 60 - start.minute });
}
