import type { BodyOf, Query, Schemas } from '../../api/types';
import { formatDays } from '../../ui/format';

export type Selection = BodyOf<'Panels_summary'>;
export type Dimension = keyof Schemas['Filters'];
export type PeriodName = NonNullable<Schemas['Period']['name']>;

export const PERIODS: Record<PeriodName, string> = {
  today: 'Today',
  yesterday: 'Yesterday',
  last7Days: '7 days',
  last30Days: '30 days',
  last90Days: '90 days',
  thisMonth: 'This month',
  lastMonth: 'Last month',
  year: '365 days',
  all: 'All time',
};

export const DIMENSIONS: Record<Dimension, string> = {
  device: 'Device',
  domain: 'Domain',
  category: 'Category',
  url: 'Article',
  campaignId: 'Campaign',
};

export const DEVICES = new Map([
  ['smart', 'Phone'],
  ['desktop', 'Desktop'],
  ['tablet', 'Tablet'],
  ['unknown', 'Unknown'],
]);

export function valueLabel(dimension: Dimension, value: string): string {
  return (dimension === 'device' && DEVICES.get(value)) || value;
}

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

export function linkTo(selection: Selection): string {
  const { name, from = '', to = '' } = selection.period;
  const search = new URLSearchParams(name === undefined ? { from, to } : { period: name });
  if (selection.timeZone) search.set('timeZone', selection.timeZone);
  for (const [dimension, value] of activeFilters(selection)) search.append(dimension, value);
  return `/dashboard?${search.toString()}`;
}

/** The reverse of {@link linkTo}. Values are left for the service to judge, which says what is wrong with them. */
export function selectionInLink(search: URLSearchParams): Selection {
  const [from, to] = [search.get('from'), search.get('to')];
  const filtered = Object.keys(DIMENSIONS).filter((dimension) => search.has(dimension));
  return {
    period: from && to ? { from, to } : { name: (search.get('period') ?? 'last30Days') as PeriodName },
    timeZone: search.get('timeZone') ?? undefined,
    filters: Object.fromEntries(filtered.map((dimension) => [dimension, search.getAll(dimension)])),
  };
}

/** A query made through the API may differ from panel to panel. Its first one stands for it. */
export function selectionOf({ endpoints }: Query): Selection {
  const { period, timeZone, filters } = (endpoints[0]?.params ?? {}) as Selection;
  return { period, timeZone, filters };
}

export function describeSelection(selection: Selection): string {
  const { name, from = '', to = '' } = selection.period;
  const period = name === undefined ? formatDays(from, to) : PERIODS[name];
  return [period, ...activeFilters(selection).map((filter) => valueLabel(...filter))].join(' · ');
}
