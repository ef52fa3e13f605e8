import { formatWallClock } from '../../ui/format';
import type { Interval } from '../selection/selection';

export const INTERVALS: Record<Interval, string> = {
  hour: 'Hour',
  day: 'Day',
  week: 'Week',
  month: 'Month',
};

const FORMATS: Record<Interval, Record<'tick' | 'full', Intl.DateTimeFormatOptions>> = {
  hour: { tick: { timeStyle: 'short' }, full: { dateStyle: 'medium', timeStyle: 'short' } },
  day: {
    tick: { month: 'short', day: 'numeric' },
    full: { weekday: 'short', year: 'numeric', month: 'short', day: 'numeric' },
  },
  week: { tick: { month: 'short', day: 'numeric' }, full: { dateStyle: 'medium' } },
  month: { tick: { year: 'numeric', month: 'short' }, full: { year: 'numeric', month: 'long' } },
};

export function formatTick(start: string, interval: Interval): string {
  return formatWallClock(start, FORMATS[interval].tick);
}

export function formatBucket(start: string, interval: Interval): string {
  // A month's counterpart in the period before is as many days, which may begin on any date.
  if (interval === 'month' && start.slice(8, 10) !== '01')
    return `From ${formatWallClock(start, FORMATS.week.full)}`;
  return `${interval === 'week' ? 'Week of ' : ''}${formatWallClock(start, FORMATS[interval].full)}`;
}

export function describeBucket(
  { start, partial }: { start: string; partial?: boolean },
  interval: Interval,
): string {
  return formatBucket(start, interval) + (partial ? ' (partial)' : '');
}
