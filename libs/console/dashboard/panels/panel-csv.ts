import type { Schemas } from '../../api/types';
import { type CsvCell, saveCsv } from '../../ui/csv';
import type { Panel } from '../report';
import { datesOf } from '../selection/selection';
import { METRICS } from './metrics';

type Result = NonNullable<Panel['result']> | NonNullable<Schemas['TimeseriesResult']['comparison']>;
type Row = Record<string, string | number | null>;

/** A bucket that has not begun, or has no counterpart, has empty cells. */
function withoutFlags({ partial: _partial, future, ...row }: Record<string, unknown>): Row {
  if (!future && row.start !== null) return row as Row;
  return {
    ...Object.fromEntries(Object.keys(row).map((column) => [column, null])),
    start: row.start as Row[string],
  };
}

export function rowsOf(result: Result): Row[] {
  if ('list' in result) return result.list.map(withoutFlags);
  if ('devices' in result) {
    const { devices: device, domains: domain, categories: category } = result;
    return Object.entries({ device, domain, category }).flatMap(([filter, byValue]) =>
      Object.entries(byValue)
        .sort(([, first], [, second]) => second - first)
        .map(([value, views]) => ({ filter, value, views })),
    );
  }
  const { period: _period, comparison: _comparison, ...metrics } = result;
  return [metrics];
}

/** In the layout of the service's CSV of a deferred query. */
function tableOf(result: Result): CsvCell[][] {
  const comparison = 'comparison' in result ? result.comparison : undefined;
  const rows: Row[] = comparison
    ? Object.entries({ current: result, comparison }).flatMap(([period, figures]) =>
        rowsOf(figures).map((row) => ({ period, ...row })),
      )
    : rowsOf(result);
  const columns = Object.keys(rows[0] ?? {});
  return [columns, ...rows.map((row) => columns.map((column) => toCell(column, row[column])))];
}

/** Of the metrics, only money comes as text. */
function toCell(column: string, value: Row[string] = null): CsvCell {
  return column in METRICS && typeof value === 'string' ? { decimal: value } : value;
}

/** Written from the result on screen. Asking the service again could give other figures. */
export function downloadPanel(name: string, result: Result): Promise<void> {
  const { from, to } = datesOf(result.period);
  return saveCsv(`endcap-${name}-${from}${from === to ? '' : `-to-${to}`}.csv`, tableOf(result));
}
