import type { CsvCell } from '#http';
import { METRICS, type Metric } from './metrics.js';

// Results as the header and rows of a CSV file.

type Row = Readonly<Record<string, string | number | null>>;

/** A result that has no `list` is one row. Money is marked, so that a spreadsheet gets it as a number. */
export function tableOfRows(columns: readonly string[], result: object): CsvCell[][] {
  const metrics: Readonly<Record<string, Metric | undefined>> = METRICS;
  const toCell = (row: Row, column: string): CsvCell => {
    // A spreadsheet would draw a zero for a bucket that has not begun, or has no counterpart.
    const isVoid = column !== 'start' && ('future' in row || row.start === null);
    const value = isVoid ? null : (row[column] ?? null);
    return value !== null && metrics[column]?.isMoney ? { decimal: String(value) } : value;
  };
  const rowsOf = (figures: object): CsvCell[][] =>
    (('list' in figures ? figures.list : [figures]) as Row[]).map((row) =>
      columns.map((column) => toCell(row, column)),
    );
  const { comparison } = result as { comparison?: object };
  if (comparison === undefined) return [[...columns], ...rowsOf(result)];
  return [
    ['period', ...columns],
    ...rowsOf(result).map((row) => ['current', ...row]),
    ...rowsOf(comparison).map((row) => ['comparison', ...row]),
  ];
}

/** For a result that maps values to their views, under each name in `lists`. */
export function tableOfValues(lists: Readonly<Record<string, string>>, result: object): CsvCell[][] {
  const viewsByList = result as Readonly<Record<string, Readonly<Record<string, number>> | undefined>>;
  const rows = Object.entries(lists).flatMap(([list, field]) =>
    // An object puts keys that look like numbers first, whatever their rank.
    Object.entries(viewsByList[list] ?? {})
      .sort(([, first], [, second]) => second - first)
      .map((entry) => [field, ...entry]),
  );
  return [['filter', 'value', 'views'], ...rows];
}
