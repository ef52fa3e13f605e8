import type { Options } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { UnreadableFile, quote } from './file-errors.js';

/** In the order that settles a tie. A tab is never part of a value, and a comma often is. */
const DELIMITERS = ['\t', ',', ';'];
/** How far down the header may be. */
const SAMPLE_ROWS = 200;
/** Excel's own way to name the delimiter, on a first line. */
const DELIMITER_HINT = /^"?sep=([,;\t])"?[\r\n]/i;

export interface HeaderRule {
  readonly matches: (cells: readonly string[]) => boolean;
  /** Completes "No row has …". */
  readonly wanted: string;
  readonly advice: string;
}

export interface Layout {
  readonly delimiter: string;
  /** How many records come before the data. */
  readonly skipped: number;
  /** Empty if the file has none. */
  readonly header: readonly string[];
}

interface Reading {
  readonly delimiter: string;
  readonly rows: readonly string[][];
}

/** `User ID`, `userId` and `user_id` are one heading. */
export function headingKey(heading: string): string {
  return heading
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_.-]/g, '');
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
    if (splitRows(likeliest) === 0) return { delimiter: ',', skipped: 0, header: [] };
    if (second !== undefined && likeliest.delimiter === ',' && splitRows(second) === splitRows(likeliest)) {
      throw UnreadableFile.at(
        1,
        'Either commas or semicolons could separate the cells. Add a header, or a first line "sep=;" or "sep=,".',
      );
    }
    return { delimiter: likeliest.delimiter, skipped: hinted === undefined ? 0 : 1, header: [] };
  }

  const headings = readings.flatMap(({ delimiter, rows }) =>
    rows.flatMap((header, index) =>
      rule.matches(header) ? [{ delimiter, header, skipped: index + 1 }] : [],
    ),
  );
  if (headings.length === 0) throw noHeader(likeliest, rule);
  return chooseHeader(headings, hinted ?? ',');
}

/** A title may hold the heading's words too. The header is the fullest of such rows. */
function chooseHeader(candidates: readonly Layout[], usualDelimiter: string): Layout {
  const fullest = Math.max(...candidates.map(({ header }) => filled(header).length));
  const equals = candidates.filter(({ header }) => filled(header).length === fullest);
  // A single column shows under every delimiter, and with more cells under its own if the rows end in one.
  const rank = ({ header, delimiter }: Layout): number =>
    header.length * 2 + Number(delimiter === usualDelimiter);
  const first = equals.reduce((best, candidate) => (rank(candidate) > rank(best) ? candidate : best));
  const others = equals.filter(
    ({ delimiter, skipped }) => delimiter === first.delimiter && skipped !== first.skipped,
  );
  const keys = ({ header }: Layout): string => filled(header).map(headingKey).join();
  const rival = others.find((other) => keys(other) !== keys(first));
  if (rival !== undefined) {
    throw UnreadableFile.at(
      first.skipped,
      `Either this row or row ${rival.skipped} could be the header. Remove the one that is not.`,
    );
  }
  // "User ID" over "user_id". The same spelling again is a value, as it is in an export.
  const below = others.find(({ skipped }) => skipped > first.skipped && skipped <= first.skipped + 2);
  return below !== undefined && below.header.join() !== first.header.join() ? below : first;
}

function filled(cells: readonly string[]): string[] {
  return cells.filter((cell) => !isBlank(cell));
}

function splitRows({ rows }: Reading): number {
  return rows.filter((cells) => cells.length > 1).length;
}

function noHeader({ rows }: Reading, rule: HeaderRule): UnreadableFile {
  const width = Math.max(0, ...rows.map((cells) => filled(cells).length));
  if (width === 0) return UnreadableFile.at(0, 'The file is empty.');
  const index = rows.findIndex((cells) => filled(cells).length === width);
  const seen = filled(rows[index] ?? [])
    .slice(0, 20)
    .map(quote)
    .join(', ');
  return UnreadableFile.at(
    index + 1,
    `No row has ${rule.wanted}. The columns seen are ${seen}. ${rule.advice}`,
  );
}
