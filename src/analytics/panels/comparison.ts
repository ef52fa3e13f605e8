import { Temporal } from 'temporal-polyfill';
import { DAY_MS, type LocalDay, localDay, startOfDate } from '#core';
import type { PeriodName, Span, TimeRange } from './period.js';

export const COMPARISONS = ['previous', 'lastYear'] as const;
export type Comparison = (typeof COMPARISONS)[number];

/** How far back a comparison lies. */
export interface Shift {
  readonly back: { readonly days: number } | { readonly months: number };
  /** Whether the period is a named month. It is then compared with a whole month, which may be longer. */
  readonly isMonth: boolean;
}

export function shiftOf({ fromMs, toMs }: Span, comparison: Comparison, name?: PeriodName): Shift {
  const isMonth = name === 'thisMonth' || name === 'lastMonth';
  if (comparison === 'lastYear') return { back: { months: 12 }, isMonth };
  return { back: isMonth ? { months: 1 } : { days: Math.round((toMs - fromMs) / DAY_MS) }, isMonth };
}

/** A day, and the earlier one that it is compared with. That has no length if its month lacks the date. */
interface DayPair {
  readonly day: LocalDay;
  readonly earlier: LocalDay;
}

/** Finds what a part of a period is compared with: the same times on the wall clock, on the earlier dates. */
export class Counterparts {
  /** Zone arithmetic is slow, and buckets come in order. */
  private latest: DayPair | undefined;

  constructor(
    private readonly shift: Shift,
    private readonly timeZone: string,
  ) {}

  /**
   * It is empty for a time that did not occur then, such as 29 February. With `toMonthEnd`, a range that ends with its
   * month is compared up to the end of the earlier month, also if that is longer.
   */
  of({ fromMs, toMs }: TimeRange, toMonthEnd: boolean): TimeRange {
    const from = this.move(fromMs, this.pairAt(fromMs));
    return { fromMs: from, toMs: Math.max(from, this.move(toMs, this.pairAt(toMonthEnd ? toMs : toMs - 1))) };
  }

  private move(instantMs: number, { day, earlier }: DayPair): number {
    if (instantMs === day.startMs) return earlier.startMs;
    if (instantMs === day.endMs || earlier.startMs === earlier.endMs) return earlier.endMs;
    if ([day, earlier].every(({ startMs, endMs }) => endMs - startMs === DAY_MS))
      return earlier.startMs + instantMs - day.startMs;
    const time = Temporal.Instant.fromEpochMilliseconds(instantMs)
      .toZonedDateTimeISO(this.timeZone)
      .toPlainTime();
    return Temporal.PlainDate.from(earlier.date).toZonedDateTime({ timeZone: this.timeZone, plainTime: time })
      .epochMilliseconds;
  }

  private pairAt(instantMs: number): DayPair {
    const { latest, shift, timeZone } = this;
    if (latest !== undefined && latest.day.startMs <= instantMs && instantMs < latest.day.endMs)
      return latest;
    const day = localDay(instantMs, timeZone);
    const own = Temporal.PlainDate.from(day.date);
    const moved = own.subtract(shift.back);
    const [date, endMs] = [moved.toString(), startOfDate(moved.add({ days: 1 }).toString(), timeZone)];
    const isLacking = 'months' in shift.back && moved.day !== own.day;
    this.latest = { day, earlier: { date, startMs: isLacking ? endMs : startOfDate(date, timeZone), endMs } };
    return this.latest;
  }
}
