import { openTimeIn } from '../../../core/opening-hours';
import { HOUR_MS, addDays, formatInstant, localDay, startOfDate } from '../../../core/time';
import type { Budget, Campaign, Schemas } from '../../api/types';
import { microsOf, toDecimal } from '../../ui/amounts';

type Bucket = Schemas['TimeseriesResult']['list'][number];
type Caps = Pick<Budget, 'total' | 'daily'>;

const MOST_DAYS = 366;

/** Spend up to the end of a day or an hour. */
export interface SpendPoint {
  /** The day, or the time at which the hour ends. */
  readonly at: string;
  readonly spent: string;
  /** What even spending would have used of the cap by then. A float, since it is only drawn. */
  readonly even: number | undefined;
}

export interface SpendCurve {
  readonly points: SpendPoint[];
  readonly cap: string | null;
}

/** The campaign's days so far, or the last year of them. Money can be booked on a day after its end. */
export function daysOfRun(
  campaign: Campaign,
  lines: readonly Schemas['StatementLine'][],
  nowMs: number,
): { from: string; to: string } {
  const endMs = Math.min(nowMs, campaign.endAt === null ? Infinity : Date.parse(campaign.endAt) - 1);
  const days = [
    campaign.beginAt.slice(0, 10),
    localDay(endMs, campaign.timeZone).date,
    ...lines.map(({ day }) => day),
  ].sort();
  const [from = '', to = ''] = [days[0], days.at(-1)];
  const earliest = addDays(to, 1 - MOST_DAYS);
  return { from: from < earliest ? earliest : from, to };
}

/** The share of a cap that the open hours of a period have released by an instant. */
function evenLine(
  campaign: Campaign,
  cap: string | null,
  startMs: number,
  endMs: number,
): (atMs: number) => number | undefined {
  const period = { startMs, endMs };
  const openMs = cap === null || endMs === Infinity ? 0 : openTimeIn(campaign, period);
  return (atMs) => (openMs === 0 ? undefined : (Number(cap) * openTimeIn(campaign, period, atMs)) / openMs);
}

/** By day, against the total cap. */
export function curveOfRun(
  campaign: Campaign,
  { total }: Caps,
  lines: readonly Schemas['StatementLine'][],
  nowMs: number,
): SpendCurve {
  const { beginAt, endAt, timeZone } = campaign;
  const evenAt = evenLine(
    campaign,
    total,
    Date.parse(beginAt),
    endAt === null ? Infinity : Date.parse(endAt),
  );
  const { from, to } = daysOfRun(campaign, lines, nowMs);
  const nets = new Map(lines.map(({ day, net }) => [day, microsOf(net)]));
  let spent = [...nets].reduce((sum, [day, net]) => (day < from ? sum + net : sum), 0n);
  const points: SpendPoint[] = [];
  for (let day = from; day <= to; day = addDays(day, 1)) {
    spent += nets.get(day) ?? 0n;
    points.push({
      at: day,
      spent: toDecimal(spent),
      even: evenAt(Math.min(nowMs, startOfDate(addDays(day, 1), timeZone))),
    });
  }
  return { points, cap: total };
}

/** By hour, against the daily cap. */
export function curveOfToday(
  campaign: Campaign,
  { daily }: Caps,
  hours: readonly Bucket[],
  nowMs: number,
): SpendCurve {
  const { startMs, endMs } = localDay(nowMs, campaign.timeZone);
  const lastMs = Math.min(endMs, campaign.endAt === null ? Infinity : Date.parse(campaign.endAt));
  const evenAt = evenLine(campaign, daily, Math.max(startMs, Date.parse(campaign.beginAt)), lastMs);
  let spent = 0n;
  const points = hours.map(({ start, spend }) => {
    const atMs = Math.min(nowMs, Date.parse(start) + HOUR_MS);
    spent += microsOf(spend);
    return { at: formatInstant(atMs, campaign.timeZone), spent: toDecimal(spent), even: evenAt(atMs) };
  });
  return { points, cap: daily };
}
