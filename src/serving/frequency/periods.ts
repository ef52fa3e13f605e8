import { HOUR_MS, MINUTE_MS, addDays, localDay, startOfDate, wallClockAt } from '#core';
import type { FrequencyCap } from '../../campaign/index.js';

/** The time in which a cap's impressions add up: `startMs <= instant < endMs`. */
export interface CapPeriod {
  readonly startMs: number;
  readonly endMs: number;
}

/** The period of a cap `per: "campaign"`. */
export const WHOLE_CAMPAIGN: CapPeriod = { startMs: 0, endMs: Date.UTC(9999, 0) };

/** By zone. Nearly every call is about the present, and Temporal is slow. */
const latestWeeks = new Map<string, CapPeriod>();

export function capPeriodAt(per: FrequencyCap['per'], timeZone: string, instantMs: number): CapPeriod {
  if (per === 'campaign') return WHOLE_CAMPAIGN;
  if (per === 'hour') return hourAt(timeZone, instantMs);
  if (per === 'day') return localDay(instantMs, timeZone);
  let week = latestWeeks.get(timeZone);
  if (week === undefined || instantMs < week.startMs || instantMs >= week.endMs)
    latestWeeks.set(timeZone, (week = weekAt(timeZone, instantMs)));
  return week;
}

/** An hour that daylight saving repeats is two periods. */
function hourAt(timeZone: string, instantMs: number): CapPeriod {
  const { minuteOfDay } = wallClockAt(instantMs, timeZone);
  const startMs = (Math.floor(instantMs / MINUTE_MS) - (minuteOfDay % 60)) * MINUTE_MS;
  return { startMs, endMs: startMs + HOUR_MS };
}

function weekAt(timeZone: string, instantMs: number): CapPeriod {
  const monday = addDays(localDay(instantMs, timeZone).date, -wallClockAt(instantMs, timeZone).weekday);
  return { startMs: startOfDate(monday, timeZone), endMs: startOfDate(addDays(monday, 7), timeZone) };
}
