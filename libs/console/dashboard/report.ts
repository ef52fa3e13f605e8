import type { BodyOf, Query, Schemas } from '../api/types';
import { DAY_MS } from '../ui/format';
import type { Selection } from './selection/selection';

export type Endpoint = BodyOf<'Queries_submit'>['endpoints'][number];
export type PanelPath = Endpoint['path'];
export type Interval = NonNullable<BodyOf<'Panels_timeseries'>['interval']>;

type ResultOf<Path extends PanelPath> = Path extends `/${infer Name}`
  ? Schemas[`${Capitalize<Name>}Result` & keyof Schemas]
  : never;

/** An endpoint whose path tells the type of its result. */
export type Panel = {
  [Path in PanelPath]: { path: Path; params: Endpoint['params']; result?: ResultOf<Path> | null };
}[PanelPath];

const TABLE_ROWS = 1000;

function intervalFor({ name, from = '', to = '' }: Selection['period']): Interval {
  if (name === 'today' || name === 'yesterday') return 'hour';
  if (name !== undefined) return name === 'all' ? 'month' : 'day';
  const days = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  if (days <= 3) return 'hour';
  return days <= 400 ? 'day' : 'month';
}

/** The dashboard's panels, in the order in which they are shown and a deferred query finishes them. */
export function endpointsFor(selection: Selection): Endpoint[] {
  const table = { ...selection, limit: TABLE_ROWS };
  return [
    { path: '/summary', params: selection },
    { path: '/timeseries', params: { ...selection, interval: intervalFor(selection.period) } },
    { path: '/filters', params: selection },
    { path: '/articles', params: table },
    { path: '/categories', params: table },
    { path: '/campaigns', params: table },
  ];
}

export function isUnderway(query: Query | undefined): boolean {
  return query?.status === 'new' || query?.status === 'in_queue' || query?.status === 'processing';
}
