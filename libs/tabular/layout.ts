import type { Options } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { InvalidFileError, type Remedy, quoteAll } from './file-errors.js';
import type { TableRow } from './row.js';

/** In the order that settles a tie. A tab is never part of a value, and a comma often is. */
const DELIMITERS = ['\t', ',', ';'];
/** How far down the header may be. */
export const SAMPLE_ROWS = 200;
/** Excel's own way to name the delimiter, on a first line. */
const DELIMITER_HINT = /^"?sep=([,;\t])"?[\r\n]/i;

const EXPORT_HEADING = 'user_id';
const LIKE_AN_ID = /^\S*\d\S*$/;
const TOTAL =
  /^(?:(?:(?:grand|sub)[ -]?)?(?:totals?|totale|totaal|totalt)(?: (?:général|general|geral|result|rows|users|customers|records))?|sum|summe|gesamt(?:summe|ergebnis)?|合計|総計|小計|合计|总计|합계|итого|всего)(?: ?[:：].*| [(\d].*)?$/iu;

export interface HeaderRule {
  readonly matches: (cells: readonly string[]) => boolean;
  /** Completes "No row has …". */
  readonly wanted: string;
  readonly remedy?: Remedy;
}

export interface Layout {
  readonly delimiter: string;
  /** How many records come before the data. */
  readonly skipped: number;
  /** Empty if the file has none. */
  readonly header: readonly string[];
  /** Without a header, the most cells that any of the first rows has. */
  readonly width?: number;
}

type Rows = readonly (readonly string[])[];
type LineOf = (index: number) => number;

interface Reading {
  readonly delimiter: string;
  readonly rows: Rows;
}

/** `User ID`, `userId` and `user_id` are one heading. */
export function headingKey(heading: string): string {
  return heading
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_.\p{Cf}-]/gu, '');
}

/** Whether the text is the label of a total, in any of the commoner languages. */
export function isTotal(text: string): boolean {
  return TOTAL.test(text);
}

export function isBlank(cell: string): boolean {
  return cell.trim() === '';
}

export function parserOptions(delimiter: string): Options {
  return {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
  };
}

/** Finds the delimiter and the header in the start of a file. The delimiter is the one under which the header shows. */
export function findLayout(sample: string, rule: HeaderRule | undefined): Layout {
  const hinted = DELIMITER_HINT.exec(sample)?.[1];
  const readings = (hinted === undefined ? DELIMITERS : [hinted]).map((delimiter) => ({
    delimiter,
    rows: parse(sample, { ...parserOptions(delimiter), skip_records_with_error: true, to: SAMPLE_ROWS }),
  }));
  const [likeliest = { delimiter: ',', rows: [] }, second] = readings.toSorted(
    (a, b) => splitRows(b) - splitRows(a),
  );
  if (rule === undefined) {
    if (splitRows(likeliest) === 0) return { delimiter: ',', skipped: 0, header: [], width: 1 };
    if (second !== undefined && likeliest.delimiter === ',' && splitRows(second) === splitRows(likeliest)) {
      throw InvalidFileError.at(
        1,
        'Either commas or semicolons could separate the cells. Add a header, or a first line "sep=;" or "sep=,".',
      );
    }
    const skipped = hinted === undefined ? 0 : 1;
    return { delimiter: likeliest.delimiter, skipped, header: [], width: widthOf(likeliest.rows) };
  }

  const candidates = readings.flatMap((reading) =>
    reading.rows.filter(rule.matches).map((cells) => ({
      reading,
      cells,
      // A title may have commas in it, but then the rows below it do not.
      support: filled(cells).length > 1 ? splitRows(reading) : 0,
    })),
  );
  // A single column shows under every delimiter, and with more cells under its own if the rows end in one.
  const reading = candidates.toSorted(
    (a, b) =>
      b.support - a.support ||
      b.cells.length - a.cells.length ||
      Number(b.reading.delimiter === ',') - Number(a.reading.delimiter === ','),
  )[0]?.reading;
  if (reading === undefined) throw noHeader(likeliest.rows, rule, lineOfRecord);
  const index = chooseHeader(reading.rows, rule, lineOfRecord);
  return { delimiter: reading.delimiter, skipped: index + 1, header: reading.rows[index] ?? [] };
}

/** Finds the header among the first rows of a sheet, which has no delimiter. */
export function findSheetLayout(sample: readonly TableRow[], rule: HeaderRule | undefined): Layout {
  const rows = sample.map(({ cells }) => cells);
  if (rule === undefined) return { delimiter: '', skipped: 0, header: [], width: widthOf(rows) };
  const lineOf: LineOf = (index) => sample[index]?.line ?? 0;
  if (!rows.some(rule.matches)) throw noHeader(rows, rule, lineOf);
  const index = chooseHeader(rows, rule, lineOf);
  return { delimiter: '', skipped: index + 1, header: rows[index] ?? [] };
}

function widthOf(rows: Rows): number {
  return Math.max(0, ...rows.map(({ length }) => length));
}

function lineOfRecord(index: number): number {
  return index + 1;
}

/** The first row that could be the header, unless it is plainly a title. Whatever is above the answer is not read. */
function chooseHeader(rows: Rows, rule: HeaderRule, lineOf: LineOf, from: number = 0): number {
  const index = rows.findIndex((cells, at) => at >= from && rule.matches(cells));
  const header = rows[index] ?? [];
  const isAlone = filled(header).length === 1;
  const column = header.findIndex((cell) => rule.matches([cell]));
  const next = rows.findIndex((cells, at) => at > index && filled(cells).length > 0);
  for (const [at, cells] of rows.entries()) {
    if (at <= index || !rule.matches(cells)) continue;
    const isSame = keysOf(cells) === keysOf(header);
    // "User ID" over "user_id" is a title. Under "user_id", as in an export, it is an id.
    const isTitle = !isSame || ![EXPORT_HEADING, cells[column]].includes(header[column]);
    if (isAlone && at === next && isTitle) return chooseHeader(rows, rule, lineOf, at);
    const isData = filled(rows[at - 1] ?? []).length > 1 && LIKE_AN_ID.test(cells[column] ?? '');
    if (isSame || isData) continue;
    throw InvalidFileError.at(
      lineOf(index),
      `Either this row or row ${lineOf(at)} could be the header. Remove the one that is not.`,
    );
  }
  return index;
}

function keysOf(cells: readonly string[]): string {
  return filled(cells).map(headingKey).join();
}

function filled(cells: readonly string[]): string[] {
  return cells.filter((cell) => !isBlank(cell));
}

function splitRows({ rows }: Reading): number {
  return rows.filter((cells) => cells.length > 1).length;
}

function noHeader(rows: Rows, rule: HeaderRule, lineOf: LineOf): InvalidFileError {
  const width = Math.max(0, ...rows.map((cells) => filled(cells).length));
  if (width === 0) return InvalidFileError.at(0, 'The file is empty.');
  const index = rows.findIndex((cells) => filled(cells).length === width);
  const seen = filled(rows[index] ?? []);
  const message = `No row has ${rule.wanted}. The columns seen are ${quoteAll(seen)}.`;
  return new InvalidFileError([{ line: lineOf(index), message, remedy: rule.remedy }], seen);
}
