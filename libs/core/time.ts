import { Temporal } from 'temporal-polyfill';

// Instants are milliseconds since the epoch, dates are `YYYY-MM-DD`, and zones are IANA names.

const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** One calendar day in a zone: `startMs <= instant < endMs`. It is not always 24 hours long. */
export interface LocalDay {
  readonly date: string;
  readonly startMs: number;
  readonly endMs: number;
}

const DATE = /^\d{4}-\d{2}-\d{2}$/;
const LOCAL_TIME = /^(\d{4}-\d{2}-\d{2})[Tt ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,9})?)?$/;
const INSTANT =
  /^(\d{4}-\d{2}-\d{2})[Tt ]((?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?)([Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

export function isDate(text: string): boolean {
  // Date.parse rolls 30 February over into March, so the day is compared afterwards.
  return DATE.test(text) && new Date(text).getUTCDate() === Number(text.slice(8));
}

/** Reads an RFC 3339 time to the millisecond. It avoids Temporal because every event passes through it. */
export function parseInstant(text: string): number | undefined {
  const [, date, time, offset] = INSTANT.exec(text) ?? [];
  return date !== undefined && isDate(date) ? Date.parse(`${date}T${time}${offset}`) : undefined;
}

/**
 * Reads an instant, or a local time or date in `timeZone`. A date stands for its `edge`. A local time that
 * daylight saving skips moves forward by the gap, and one that it repeats is the first of the two.
 */
export function parseTimeInZone(text: string, timeZone: string, edge: 'start' | 'end'): number | undefined {
  if (isDate(text)) return startOfDate(edge === 'start' ? text : addDays(text, 1), timeZone);
  const date = LOCAL_TIME.exec(text)?.[1];
  if (date === undefined || !isDate(date)) return parseInstant(text);
  return Temporal.PlainDateTime.from(text).toZonedDateTime(timeZone).epochMilliseconds;
}

/** RFC 3339 with the zone's offset, and without a zero fraction. */
export function formatInstant(instantMs: number, timeZone: string = 'UTC'): string {
  if (timeZone === 'UTC') return new Date(instantMs).toISOString().replace(/\.?0*Z$/, 'Z');
  return Temporal.Instant.fromEpochMilliseconds(instantMs).toString({ timeZone });
}

/** The IANA name in its usual letter case, or undefined for anything else, bare offsets included. */
export function canonicalTimeZone(name: string): string | undefined {
  if (!/^[A-Za-z][\w+/-]{0,63}$/.test(name)) return undefined;
  try {
    return new Temporal.ZonedDateTime(0n, name).timeZoneId;
  } catch {
    return undefined;
  }
}

export function addDays(date: string, days: number): string {
  return Temporal.PlainDate.from(date).add({ days }).toString();
}

/** The day's first instant, which is 01:00 where daylight saving skips midnight. */
export function startOfDate(date: string, timeZone: string): number {
  return Temporal.PlainDate.from(date).toZonedDateTime(timeZone).epochMilliseconds;
}

/** The day that was last asked for in each zone, since working one out takes tens of microseconds. */
const lastDays = new Map<string, LocalDay>();

export function localDay(instantMs: number, timeZone: string): LocalDay {
  const last = lastDays.get(timeZone);
  if (last !== undefined && instantMs >= last.startMs && instantMs < last.endMs) return last;
  const date = dateAt(instantMs, timeZone);
  const day = { date, startMs: startOfDate(date, timeZone), endMs: startOfDate(addDays(date, 1), timeZone) };
  // Where clocks were set back from just after midnight, the day's first hour has the date before.
  if (dateAt(day.startMs + HOUR_MS / 2, timeZone) === date) lastDays.set(timeZone, day);
  return day;
}

function dateAt(instantMs: number, timeZone: string): string {
  return Temporal.Instant.fromEpochMilliseconds(instantMs)
    .toZonedDateTimeISO(timeZone)
    .toPlainDate()
    .toString();
}

/** A zone, and after a change of zone, the date that goes on until the new zone's midnight. */
export interface Calendar {
  readonly timeZone: string;
  readonly carriedDay?: { readonly date: string; readonly untilMs: number } | null;
}

export function calendarDay({ timeZone, carriedDay }: Calendar, instantMs: number): LocalDay {
  const day = localDay(instantMs, timeZone);
  return carriedDay && instantMs < carriedDay.untilMs ? { ...day, date: carriedDay.date } : day;
}
