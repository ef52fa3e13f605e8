import { Temporal } from 'temporal-polyfill';
import { DAY_MS, HOUR_MS, addDays, localDay, startOfDate } from '#core';

export const PERIOD_NAMES = [
  'today',
  'yesterday',
  'thisWeek',
  'lastWeek',
  'thisMonth',
  'lastMonth',
  'last7Days',
  'last30Days',
  'last90Days',
  'year',
  'all',
] as const;
export type PeriodName = (typeof PERIOD_NAMES)[number];
export const INTERVALS = ['hour', 'day', 'week', 'month'] as const;
export type Interval = (typeof INTERVALS)[number];

export const MAX_BUCKETS = 10_000;

/** Local dates, both included. */
export interface Dates {
  readonly from: string;
  readonly to: string;
}

/** `fromMs <= instant < toMs`. */
export interface TimeRange {
  readonly fromMs: number;
  readonly toMs: number;
}

/** A period resolved, on the day boundaries of `timeZone`. */
export interface Span extends TimeRange {
  readonly timeZone: string;
}

/** The first and last instants that have events. */
export interface FileTimes {
  readonly firstAt: number;
  readonly lastAt: number;
}

export function overlapping<File extends FileTimes>(
  files: readonly File[],
  { fromMs, toMs }: TimeRange,
): File[] {
  return files.filter(({ firstAt, lastAt }) => firstAt < toMs && lastAt >= fromMs);
}

function monthOf(date: string): Dates {
  const day = Temporal.PlainDate.from(date);
  return { from: day.with({ day: 1 }).toString(), to: day.with({ day: day.daysInMonth }).toString() };
}

function weekOf(date: string): Dates {
  const monday = addDays(date, 1 - Temporal.PlainDate.from(date).dayOfWeek);
  return { from: monday, to: addDays(monday, 6) };
}

/** Only `all` needs the `bounds` of the events. */
export function datesOf(name: PeriodName, nowMs: number, timeZone: string, bounds?: FileTimes): Dates {
  const dateAt = (instantMs: number): string => localDay(instantMs, timeZone).date;
  const today = dateAt(nowMs);
  const lastDays = (days: number): Dates => ({ from: addDays(today, 1 - days), to: today });

  switch (name) {
    case 'today':
      return lastDays(1);
    case 'yesterday':
      return { from: addDays(today, -1), to: addDays(today, -1) };
    case 'thisWeek':
      return weekOf(today);
    case 'lastWeek':
      return weekOf(addDays(today, -7));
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
    Math.round(
      (toMs - fromMs) / { hour: HOUR_MS, day: DAY_MS, week: 7 * DAY_MS, month: 30.44 * DAY_MS }[interval],
    ) > MAX_BUCKETS
  );
}

export function defaultInterval(span: Span): Interval {
  return hasTooManyBuckets(span, 'day') ? 'month' : 'day';
}

/** Where each bucket starts, and then where the last ends. Weeks and months are whole, even if the period is not. */
export function* bucketBounds(
  { fromMs, toMs, timeZone }: Span,
  interval: Interval,
): Generator<Temporal.ZonedDateTime> {
  const first = Temporal.Instant.fromEpochMilliseconds(fromMs).toZonedDateTimeISO(timeZone);
  const date = first.toPlainDate().toString();
  const { from } = interval === 'month' ? monthOf(date) : interval === 'week' ? weekOf(date) : { from: date };
  let start = Temporal.PlainDate.from(from).toZonedDateTime(timeZone);
  while (start.epochMilliseconds < toMs) {
    yield start;
    start = nextBucket(start, interval);
  }
  yield start;
}

function nextBucket(start: Temporal.ZonedDateTime, interval: Interval): Temporal.ZonedDateTime {
  if (interval !== 'hour')
    return start
      .toPlainDate()
      .add({ [`${interval}s`]: 1 })
      .toZonedDateTime(start.timeZoneId);
  // To the next full hour on the local clock, which is half an hour away after a half-hour shift.
  return start.add({ minutes: 60 - start.minute });
}
