import { type Campaign, WEEKDAYS } from '../../campaign/index.js';
import { wallClockAt } from './local-time.js';

/** By the wall clock: a time that daylight saving skips is never open, and one that it repeats is open twice. */
export function isWithinHours(
  { hours, timeZone }: Pick<Campaign, 'hours' | 'timeZone'>,
  instantMs: number,
): boolean {
  if (!hours?.length) return true;
  const { weekday, minuteOfDay } = wallClockAt(instantMs, timeZone);
  return hours.some(({ days, from, to }) => {
    const opensOn = (day: number): boolean => days.some((name) => name === WEEKDAYS.at(day));
    const [hasOpened, hasClosed] = [minuteOfDay >= toMinutes(from), minuteOfDay >= toMinutes(to)];
    if (from < to) return hasOpened && !hasClosed && opensOn(weekday);
    return (hasOpened && opensOn(weekday)) || (!hasClosed && opensOn(weekday - 1));
  });
}

function toMinutes(time: string): number {
  return Number(time.slice(0, 2)) * 60 + Number(time.slice(3));
}
