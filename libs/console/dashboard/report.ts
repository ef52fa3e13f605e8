import type { BodyOf, Query, Schemas } from '../api/types';
import { DAY_MS } from '../ui/format';
import type { Interval, Selection } from './selection/selection';

export type Endpoint = BodyOf<'Queries_submit'>['endpoints'][number];
export type PanelPath = Endpoint['path'];

export type DataVersion = Schemas['DataVersion'];

type ResultOf<Path extends PanelPath> = Path extends `/${infer Name}`
  ? Schemas[`${Capitalize<Name>}Result` & keyof Schemas]
  : never;

/** An endpoint whose path tells the type of its result. */
export type Panel = {
  [Path in PanelPath]: { path: Path; params: Endpoint['params']; result?: ResultOf<Path> | null };
}[PanelPath] & {
  readonly hasFailed?: boolean;
  /** Whether it stands in for a query's own panel, and so is from today's data. */
  readonly isRecomputed?: boolean;
};

/** A panel that has failed stays if it has a menu that may mend the fault. */
export function hasSteps({ path }: Panel): boolean {
  return path === '/timeseries' || path === '/campaigns';
}

const TABLE_ROWS = 1000;
/** The most that the service gives: these rows go by time, so the last are as wanted as the first. */
const ROWS_OVER_TIME = 10_000;

export function intervalOf({ interval, period: { name, from = '', to = '' } }: Selection): Interval {
  if (interval !== undefined) return interval;
  if (name === 'today' || name === 'yesterday') return 'hour';
  if (name !== undefined) return name === 'all' ? 'month' : 'day';
  const days = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  if (days <= 3) return 'hour';
  return days <= 400 ? 'day' : 'month';
}

/** The dashboard's panels, in the order in which they are shown and a deferred query finishes them. */
export function endpointsFor(selection: Selection): [Endpoint, ...Endpoint[]] {
  const { period, timeZone, filters, compare, campaignsPer } = selection;
  const common = { period, timeZone, filters };
  const table = { ...common, limit: TABLE_ROWS };
  return [
    { path: '/summary', params: { ...common, compare } },
    { path: '/timeseries', params: { ...common, compare, interval: intervalOf(selection) } },
    { path: '/filters', params: common },
    { path: '/articles', params: table },
    { path: '/categories', params: table },
    {
      path: '/campaigns',
      params: campaignsPer ? { ...common, interval: campaignsPer, limit: ROWS_OVER_TIME } : table,
    },
  ];
}

export function isUnderway(query: Query | undefined): boolean {
  return query?.status === 'new' || query?.status === 'in_queue' || query?.status === 'processing';
}
