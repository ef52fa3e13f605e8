import { Readable, pipeline } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { describeDamage, unprotectCell } from '#core';
import { InvalidFileError, type LineErrors } from './file-errors.js';
import {
  type HeaderRule,
  type Layout,
  SAMPLE_ROWS,
  findLayout,
  findSheetLayout,
  isBlank,
  parserOptions,
} from './layout.js';
import { RowCheck } from './row-check.js';
import type { RowFilter } from './row-filter.js';
import type { CellKind, SkippedRows, TableRow } from './row.js';
import { MAX_LINE_LENGTH, countLineFeeds, lineTooLong, peek } from './text.js';

/** What a file holds: its text, or the rows of a workbook's sheet. */
export type Content = AsyncGenerator<string> | Sheet;

export interface Sheet extends AsyncDisposable {
  readonly rows: AsyncGenerator<readonly TableRow[]>;
  /** The totals and hidden rows that `rows` has left out so far. */
  readonly skipped?: SkippedRows;
}

export interface Table {
  /** Empty for a sheet. */
  readonly delimiter: string;
  /** Empty if the file has none. */
  readonly header: readonly string[];
  /** The header, or else `1`, `2` and so on. */
  readonly headings: readonly string[];
  /** The rows below the header, without the blank ones, in batches. */
  readonly batches: AsyncIterable<readonly TableRow[]>;
  /** How many rows have been left out so far for repeating the header. */
  readonly repeatedHeaders: () => number;
}

/** A cell's value, without the spaces and the marks that a spreadsheet keeps text in. */
export function cellText(cell: string | undefined = ''): string {
  const text = cell.trim();
  // The parser leaves the quotes on a cell that has spaces after them.
  if (text !== cell && /^".*"\s+$/.test(cell)) return cellText(text.slice(1, -1));
  return text.startsWith('="') && text.endsWith('"') ? text.slice(2, -1) : unprotectCell(text);
}

const DAMAGE_BY_KIND: Partial<Record<CellKind, string>> = {
  date: 'it was turned into a date. Format the column as text, and fill it again from the source',
  boolean: 'it is a logical value. Mend the cell, or delete the row',
  error: 'it is an error value. Mend the cell, or delete the row',
};

/** What a spreadsheet has done to the id in a cell, and what to do about it, if the cell shows that it has. */
export function describeCellDamage({ cells, kinds }: TableRow, column: number): string | undefined {
  const kind = kinds?.[column];
  return (kind && DAMAGE_BY_KIND[kind]) ?? describeDamage(cells[column]?.trim() ?? '');
}

export function isSheet(content: Content): content is Sheet {
  return 'rows' in content;
}

/** Reads a sheet, or CSV as people save it. Without a `rule` there is no header. */
export async function readTable(
  content: Content,
  rule: HeaderRule | undefined,
  errors: LineErrors,
  filter?: RowFilter,
): Promise<Table> {
  const table = await (isSheet(content)
    ? readSheetTable(content, rule, errors)
    : readTextTable(content, rule, errors));
  return filter === undefined ? table : { ...table, batches: filtered(table, filter) };
}

async function* filtered({ headings, batches }: Table, filter: RowFilter): AsyncGenerator<TableRow[]> {
  const column = filter.columnIn(headings);
  for await (const rows of batches) yield rows.filter(({ cells }) => filter.keeps(cellText(cells[column])));
  filter.assertMatched();
}

async function readTextTable(
  text: AsyncGenerator<string>,
  rule: HeaderRule | undefined,
  errors: LineErrors,
): Promise<Table> {
  const { sample, whole } = await peek(text);
  const layout = findLayout(sample, rule);
  const check = new RowCheck(layout, /^[^\n]*\r\n/.test(sample), errors);
  return tableOf(layout, check, readRows(whole, layout, check));
}

async function readSheetTable(
  { rows }: Sheet,
  rule: HeaderRule | undefined,
  errors: LineErrors,
): Promise<Table> {
  let opening: TableRow[] = [];
  while (opening.length < SAMPLE_ROWS) {
    const batch = await rows.next();
    if (batch.done) break;
    opening = opening.concat(batch.value);
  }
  const layout = findSheetLayout(opening.slice(0, SAMPLE_ROWS), rule);
  const check = new RowCheck(layout, false, errors);
  const isData = ({ line, cells }: TableRow): boolean => check.accepts(line, cells, false);
  async function* batches(): AsyncGenerator<TableRow[]> {
    yield opening.slice(layout.skipped).filter(isData);
    for await (const batch of rows) yield batch.filter(isData);
  }
  return tableOf(layout, check, batches());
}

function tableOf({ delimiter, header, width }: Layout, check: RowCheck, batches: Table['batches']): Table {
  const headings =
    width === undefined ? header : Array.from({ length: width }, (_, index) => String(index + 1));
  return { delimiter, header, headings, batches, repeatedHeaders: () => check.repeatedHeaders };
}

async function* readRows(
  text: AsyncIterable<string>,
  layout: Layout,
  check: RowCheck,
): AsyncGenerator<TableRow[]> {
  const { delimiter, skipped } = layout;
  const parser = parse({ ...parserOptions(delimiter), max_record_size: MAX_LINE_LENGTH });
  let nextLine = 1;
  let index = 0;
  const end = { isOpen: false };
  pipeline(Readable.from(boundLines(text, end), { highWaterMark: 1 }), parser, () => undefined);
  try {
    for await (const first of parser) {
      const batch: TableRow[] = [];
      // Taking all that is parsed at once saves an await for each of millions of rows.
      for (let cells = first as string[] | null; cells !== null; cells = parser.read() as string[] | null) {
        const line = nextLine++;
        for (const cell of cells) nextLine += countLineFeeds(cell);
        if (index++ < skipped || cells.every(isBlank)) continue;
        if (check.accepts(line, cells, nextLine > line + 1)) batch.push({ line, cells });
      }
      yield batch;
    }
    if (end.isOpen) check.checkOpenEnd();
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code === 'CSV_MAX_RECORD_SIZE') throw lineTooLong(Number(error.records) + 1);
    throw InvalidFileError.at(
      Number(error.records) + 1,
      'A double quote here is never closed, or is out of place.',
    );
  }
}

/** The parser's own limit counts what is in the cells, so it would gather a line of bare delimiters without end. */
async function* boundLines(text: AsyncIterable<string>, end: { isOpen: boolean }): AsyncGenerator<string> {
  let unbroken = 0;
  let line = 1;
  for await (const piece of text) {
    const lastBreak = Math.max(piece.lastIndexOf('\n'), piece.lastIndexOf('\r'));
    unbroken = lastBreak < 0 ? unbroken + piece.length : piece.length - lastBreak - 1;
    line += countLineFeeds(piece);
    if (unbroken > MAX_LINE_LENGTH) throw lineTooLong(line);
    yield piece;
  }
  end.isOpen = unbroken > 0;
}
