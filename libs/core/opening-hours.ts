import { Temporal } from 'temporal-polyfill';
import { DAY_MS, MINUTE_MS } from './time.js';
import { EPOCH_WEEKDAY, MINUTES_PER_DAY, wallClockAt } from './wall-clock.js';

// Hours go by the wall clock: a time that daylight saving skips is never open, and one that it repeats is open twice.

export const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const;

/** It opens on `days` at `from`, such as `22:00`. A `to` before that is on the next day. */
export interface OpeningWindow {
  readonly days: readonly (typeof WEEKDAYS)[number][];
  readonly from: string;
  readonly to: string;
}

export interface OpeningHours {
  /** Without any, it is always open. */
  readonly hours?: readonly OpeningWindow[] | null;
  readonly timeZone: string;
}

interface Period {
  readonly startMs: number;
  readonly endMs: number;
}

/** A part of a period in which the zone's offset stays the same. */
interface Stretch extends Period {
  readonly offsetMs: number;
}

/** What is worked out once for a list of windows. */
interface Week {
  /** For each minute from Monday 00:00, and for the week's end, how many minutes before it are open. */
  readonly openBefore: Uint16Array;
  /** The period that was last asked about. */
  latest?: { readonly key: string; readonly stretches: readonly Stretch[] };
}

const MINUTES_PER_WEEK = WEEKDAYS.length * MINUTES_PER_DAY;
/** A period may last for centuries. After this many changes of offset, one more hardly moves its open time. */
const MAX_STRETCHES = 20;

const weeks = new WeakMap<readonly OpeningWindow[], Week>();

export function isWithinHours({ hours, timeZone }: OpeningHours, instantMs: number): boolean {
  if (!hours?.length) return true;
  const { weekday, minuteOfDay } = wallClockAt(instantMs, timeZone);
  return isOpen(weekOf(hours), weekday * MINUTES_PER_DAY + minuteOfDay);
}

/** How many milliseconds of the period before `untilMs` are open. */
export function openTimeIn(
  { hours, timeZone }: OpeningHours,
  period: Period,
  untilMs: number = period.endMs,
): number {
  if (!hours?.length) return Math.max(0, Math.min(untilMs, period.endMs) - period.startMs);
  const week = weekOf(hours);
  const key = `${timeZone} ${period.startMs} ${period.endMs}`;
  if (week.latest?.key !== key) week.latest = { key, stretches: stretchesOf(period, timeZone) };
  return week.latest.stretches
    .filter(({ startMs }) => startMs < untilMs)
    .reduce(
      (sum, { startMs, endMs, offsetMs }) =>
        sum +
        openSinceEpoch(week, Math.min(endMs, untilMs) + offsetMs) -
        openSinceEpoch(week, startMs + offsetMs),
      0,
    );
}

function weekOf(hours: readonly OpeningWindow[]): Week {
  let week = weeks.get(hours);
  if (week === undefined) weeks.set(hours, (week = { openBefore: countOpenMinutes(hours) }));
  return week;
}

function countOpenMinutes(hours: readonly OpeningWindow[]): Uint16Array {
  const open = new Uint8Array(MINUTES_PER_WEEK);
  for (const { days, from, to } of hours) {
    const [opens, closes] = [toMinutes(from), toMinutes(to) + (to < from ? MINUTES_PER_DAY : 0)];
    for (const midnight of days.map((day) => WEEKDAYS.indexOf(day) * MINUTES_PER_DAY)) {
      open.fill(1, midnight + opens, midnight + closes);
      // Sunday night runs on into Monday.
      open.fill(1, 0, Math.max(0, midnight + closes - MINUTES_PER_WEEK));
    }
  }
  const openBefore = new Uint16Array(MINUTES_PER_WEEK + 1);
  let count = 0;
  open.forEach((isMinuteOpen, minute) => (openBefore[minute + 1] = count += isMinuteOpen));
  return openBefore;
}

function toMinutes(time: string): number {
  return Number(time.slice(0, 2)) * 60 + Number(time.slice(3));
}

function isOpen({ openBefore }: Week, minuteOfWeek: number): boolean {
  return openBefore[minuteOfWeek] !== openBefore[minuteOfWeek + 1];
}

/** The open milliseconds from the Monday before the epoch to a time on the wall clock. */
function openSinceEpoch(week: Week, wallClockMs: number): number {
  const { openBefore } = week;
  const minutes = Math.floor((wallClockMs + EPOCH_WEEKDAY * DAY_MS) / MINUTE_MS);
  const minuteOfWeek = minutes % MINUTES_PER_WEEK;
  const inWholeWeeks = Math.floor(minutes / MINUTES_PER_WEEK) * (openBefore[MINUTES_PER_WEEK] ?? 0);
  const inThisMinute = isOpen(week, minuteOfWeek) ? wallClockMs % MINUTE_MS : 0;
  return (inWholeWeeks + (openBefore[minuteOfWeek] ?? 0)) * MINUTE_MS + inThisMinute;
}

function stretchesOf({ startMs, endMs }: Period, timeZone: string): Stretch[] {
  const stretches: Stretch[] = [];
  for (let fromMs = startMs; fromMs < endMs;) {
    const start = Temporal.Instant.fromEpochMilliseconds(fromMs).toZonedDateTimeISO(timeZone);
    const change = stretches.length < MAX_STRETCHES ? start.getTimeZoneTransition('next') : null;
    const toMs = Math.min(endMs, change?.epochMilliseconds ?? endMs);
    stretches.push({ startMs: fromMs, endMs: toMs, offsetMs: start.offsetNanoseconds / 1e6 });
    fromMs = toMs;
  }
  return stretches;
}
