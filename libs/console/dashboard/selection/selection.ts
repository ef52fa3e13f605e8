import type { BodyOf, Query, Schemas } from '../../api/types';
import { EVENT_DIMENSIONS } from '../../ui/event-dimensions';
import { formatDays, formatWallClock, isMidnight, lastDayBefore, wallClockIn } from '../../ui/format';

export type Dimension = keyof Schemas['Filters'];
export type PeriodName = NonNullable<Schemas['Period']['name']>;
export type Interval = NonNullable<BodyOf<'Panels_timeseries'>['interval']>;
export type Comparison = NonNullable<BodyOf<'Panels_summary'>['compare']>;

/** All that decides the dashboard's figures. The address holds it. */
export interface Selection {
  readonly period: Schemas['Period'];
  readonly timeZone: string;
  readonly filters?: Schemas['Filters'];
  readonly compare?: Comparison;
  /** Of the chart. Without it, one that suits the period. */
  readonly interval?: Interval;
  /** Without it, a campaign has one row for the whole period. */
  readonly campaignsPer?: Interval;
}

/** The choices that concern one panel alone. */
export type Steps = Pick<Selection, 'interval' | 'campaignsPer'>;

export interface Selecting {
  readonly selection: Selection;
  readonly select: (next: Selection) => void;
  /** Changes one panel, and leaves the figures of the others as they are. */
  readonly adjust: (steps: Steps) => void;
}

export const PERIODS: Record<PeriodName, string> = {
  today: 'Today',
  yesterday: 'Yesterday',
  last7Days: '7 days',
  last30Days: '30 days',
  last90Days: '90 days',
  thisWeek: 'This week',
  lastWeek: 'Last week',
  thisMonth: 'This month',
  lastMonth: 'Last month',
  year: '365 days',
  all: 'All time',
};

export const COMPARISONS: Record<Comparison | '', string> = {
  '': 'Nothing',
  previous: 'The period before',
  lastYear: 'A year before',
};

export const DIMENSIONS: Record<Dimension, string> = {
  ...EVENT_DIMENSIONS,
  url: 'Article',
  campaignId: 'Campaign',
  advertiserId: 'Advertiser',
};

export const DEVICES = new Map([
  ['smart', 'Phone'],
  ['desktop', 'Desktop'],
  ['tablet', 'Tablet'],
  ['unknown', 'Unknown'],
]);

const OPTIONS = ['compare', 'interval', 'campaignsPer'] as const;

export function filterValues({ filters }: Selection, dimension: Dimension): string[] {
  return filters?.[dimension]?.map(String) ?? [];
}

export function activeFilters(selection: Selection): [Dimension, string][] {
  return (Object.keys(DIMENSIONS) as Dimension[]).flatMap((dimension) =>
    filterValues(selection, dimension).map((value): [Dimension, string] => [dimension, value]),
  );
}

export function withFilter(selection: Selection, dimension: Dimension, values: string[]): Selection {
  return { ...selection, filters: { ...selection.filters, [dimension]: values } };
}

/** The chart's interval was chosen for the old period, and may give the new one too many points, or just one. */
export function withPeriod(selection: Selection, period: Selection['period']): Selection {
  return { ...selection, period, interval: undefined };
}

export function linkTo(selection: Selection): string {
  const { name, from = '', to = '' } = selection.period;
  const search = new URLSearchParams(name === undefined ? { from, to } : { period: name });
  search.set('timeZone', selection.timeZone);
  for (const [dimension, value] of activeFilters(selection)) search.append(dimension, value);
  for (const option of OPTIONS) if (selection[option]) search.set(option, selection[option]);
  return `/dashboard?${search.toString()}`;
}

/** The reverse of {@link linkTo}. Values are left for the service to judge, which says what is wrong with them. */
export function selectionInLink(search: URLSearchParams, usualZone: string): Selection {
  const [from, to] = [search.get('from'), search.get('to')];
  const filtered = Object.keys(DIMENSIONS).filter((dimension) => search.has(dimension));
  return {
    period: from && to ? { from, to } : { name: (search.get('period') ?? 'last30Days') as PeriodName },
    timeZone: search.get('timeZone') || usualZone,
    filters: Object.fromEntries(filtered.map((dimension) => [dimension, search.getAll(dimension)])),
    ...Object.fromEntries(OPTIONS.map((option) => [option, search.get(option) || undefined])),
  };
}

/** A query's page, with any steps other than the query's own. */
export function linkToQuery(queryId: string, { interval, campaignsPer }: Steps): string {
  return `/dashboard/${queryId}?${new URLSearchParams({ interval: interval ?? '', campaignsPer: campaignsPer ?? '' }).toString()}`;
}

/** The reverse of {@link linkToQuery}. */
export function stepsInLink(search: URLSearchParams): Steps {
  const named = ['interval', 'campaignsPer'].filter((step) => search.has(step));
  return Object.fromEntries(named.map((step) => [step, search.get(step) || undefined]));
}

/** The local dates of a result's period, both included. */
export function datesOf({ from, to }: { from: string; to: string }): { from: string; to: string } {
  return { from: from.slice(0, 10), to: lastDayBefore(to) };
}

export function describePeriod(period: { from: string; to: string }): string {
  if (period.from === period.to) return 'nothing, since it has not begun or its date did not occur';
  const { from, to } = datesOf(period);
  // A comparison with a period that is under way ends at the present time of day.
  const isCut = !isMidnight(period.to) && !/T01:00:00[+-]/.test(period.to);
  return formatDays(from, to) + (isCut ? ` until ${formatWallClock(period.to, { timeStyle: 'short' })}` : '');
}

/**
 * A query made through the API may differ from panel to panel. Its first one stands for it. Once that has a result
 * the period is its dates, since "Today" means another day tomorrow. A month keeps its name while that holds, since
 * only then is it compared with a whole month.
 */
export function selectionOf({ endpoints, asOf, createdAt }: Query, nowMs: number): Selection {
  const paramsOf = (path: string): Partial<Selection> | undefined =>
    endpoints.find((endpoint) => endpoint.path === path)?.params;
  const { params, timeZone, result } = endpoints[0] as Query['endpoints'][number];
  const { period, filters, compare } = params as unknown as Selection;
  const monthAt = (instantMs: number): string | undefined => wallClockIn(timeZone, instantMs)?.slice(0, 7);
  const keepsName =
    period.name?.endsWith('Month') && monthAt(Date.parse(asOf ?? createdAt)) === monthAt(nowMs);
  return {
    period: result && !keepsName ? datesOf((result as Schemas['SummaryResult']).period) : period,
    timeZone,
    filters,
    compare,
    interval: paramsOf('/timeseries')?.interval,
    campaignsPer: paramsOf('/campaigns')?.interval,
  };
}

export function describeSelection(
  selection: Selection,
  labelOf: (dimension: Dimension, value: string) => string,
): string {
  const { name, from = '', to = '' } = selection.period;
  const period = name === undefined ? formatDays(from, to) : PERIODS[name];
  return [period, ...activeFilters(selection).map((filter) => labelOf(...filter))].join(' · ');
}
