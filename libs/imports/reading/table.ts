import { Readable, pipeline } from 'node:stream';
import { CsvError, type Options, parse } from 'csv-parse';
import { parse as parseWhole } from 'csv-parse/sync';
import { unprotectCell } from '#core';
import { type LineErrors, UnreadableFile, quote } from './file-errors.js';
import { MAX_LINE_LENGTH, countLineFeeds, lineTooLong } from './text.js';

const DELIMITERS = [',', ';', '\t'];
/** How far down the header may be. */
const SAMPLE_ROWS = 200;
const SAMPLE_LENGTH = 2 * MAX_LINE_LENGTH;

export interface TableRow {
  readonly line: number;
  readonly cells: readonly string[];
}

export interface Table {
  readonly delimiter: string;
  readonly header: readonly string[];
  /** The rows below the header, without the blank ones, in batches. */
  readonly batches: AsyncIterable<readonly TableRow[]>;
}

export interface HeaderRule {
  readonly matches: (cells: readonly string[]) => boolean;
  /** Completes "No row has …". */
  readonly wanted: string;
  readonly advice: string;
}

interface Layout {
  readonly delimiter: string;
  /** The number of the header's record, from 0; -1 without a header. */
  readonly headerIndex: number;
  readonly header: readonly string[];
}

/** `User ID`, `userId` and `user_id` are one heading. */
export function headingKey(heading: string): string {
  return heading
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_.-]/g, '');
}

/** A cell's value, without the spaces and the marks that a spreadsheet keeps text in. */
export function cellText(cell: string | undefined = ''): string {
  const text = cell.trim();
  return text.startsWith('="') && text.endsWith('"') ? text.slice(2, -1) : unprotectCell(text);
}

/** Reads CSV as people save it. The delimiter is the one under which the header shows. */
export async function readTable(
  text: AsyncGenerator<string>,
  rule: HeaderRule | undefined,
  errors: LineErrors,
): Promise<Table> {
  let sample = '';
  while (sample.length < SAMPLE_LENGTH) {
    const piece = await text.next();
    if (piece.done) break;
    sample += piece.value;
  }
  const layout = findLayout(sample, rule);
  async function* wholeText(): AsyncGenerator<string> {
    yield sample;
    yield* text;
  }
  return {
    delimiter: layout.delimiter,
    header: layout.header,
    batches: readRows(wholeText(), layout, errors),
  };
}

function parserOptions(delimiter: string): Options {
  return {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
  };
}

function findLayout(sample: string, rule: HeaderRule | undefined): Layout {
  const readings = DELIMITERS.map((delimiter) => {
    const options = { ...parserOptions(delimiter), skip_records_with_error: true, to: SAMPLE_ROWS };
    return { delimiter, rows: parseWhole(sample, options) };
  });
  // The delimiter that splits the most rows is the likeliest, and the comma wins a tie.
  const splitRows = ({ rows }: { rows: string[][] }): number =>
    rows.filter((cells) => cells.length > 1).length;
  const [likeliest = { delimiter: ',', rows: [] }] = readings.toSorted((a, b) => splitRows(b) - splitRows(a));
  if (rule === undefined) return { delimiter: likeliest.delimiter, headerIndex: -1, header: [] };

  const [layout] = readings
    .map(({ delimiter, rows }) => {
      const headerIndex = rows.findIndex(rule.matches);
      return { delimiter, headerIndex, header: rows[headerIndex] ?? [] };
    })
    .filter(({ headerIndex }) => headerIndex >= 0)
    .toSorted((a, b) => b.header.length - a.header.length);
  if (layout !== undefined) return layout;

  if (sample.length >= SAMPLE_LENGTH && !/[\r\n]/.test(sample)) throw lineTooLong(1);
  const filled = likeliest.rows.map((cells) => cells.filter((cell) => cell.trim() !== ''));
  const width = Math.max(0, ...filled.map((cells) => cells.length));
  if (width === 0) throw UnreadableFile.at(0, 'The file is empty.');
  const seenIndex = filled.findIndex((cells) => cells.length === width);
  const seen = filled[seenIndex]?.slice(0, 20).map(quote).join(', ');
  throw UnreadableFile.at(
    seenIndex + 1,
    `No row has ${rule.wanted}. The columns seen are ${seen}. ${rule.advice}`,
  );
}

async function* readRows(
  text: AsyncIterable<string>,
  layout: Layout,
  errors: LineErrors,
): AsyncGenerator<TableRow[]> {
  const { delimiter, header, headerIndex } = layout;
  const parser = parse({ ...parserOptions(delimiter), max_record_size: MAX_LINE_LENGTH });
  let nextLine = 1;
  let index = 0;
  pipeline(Readable.from(boundLines(text), { highWaterMark: 1 }), parser, () => undefined);
  try {
    for await (const first of parser) {
      const batch: TableRow[] = [];
      // Taking all that is parsed at once saves an await for each of millions of rows.
      for (let cells = first as string[] | null; cells !== null; cells = parser.read() as string[] | null) {
        const line = nextLine++;
        for (const cell of cells) nextLine += countLineFeeds(cell);
        if (index++ <= headerIndex || cells.every(isBlank) || repeatsHeader(cells, header)) continue;
        if (headerIndex < 0 || cells.length <= header.length || cells.slice(header.length).every(isBlank)) {
          batch.push({ line, cells });
        } else {
          errors.add(
            line,
            `${quote(cells.join(delimiter))} has more cells than the header. Put a value that holds ${quote(delimiter)} in double quotes, and check that no spreadsheet has turned an id into a number.`,
          );
        }
      }
      yield batch;
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code === 'CSV_MAX_RECORD_SIZE') throw lineTooLong(Number(error.records) + 1);
    throw UnreadableFile.at(
      Number(error.records) + 1,
      'A double quote here is never closed, or is out of place.',
    );
  }
}

/** The parser's own limit counts what is in the cells, so it would gather a line of bare delimiters without end. */
async function* boundLines(text: AsyncIterable<string>): AsyncGenerator<string> {
  let unbroken = 0;
  let line = 1;
  for await (const piece of text) {
    const lastBreak = Math.max(piece.lastIndexOf('\n'), piece.lastIndexOf('\r'));
    unbroken = lastBreak < 0 ? unbroken + piece.length : piece.length - lastBreak - 1;
    line += countLineFeeds(piece);
    if (unbroken > MAX_LINE_LENGTH) throw lineTooLong(line);
    yield piece;
  }
}

function isBlank(cell: string): boolean {
  return cell.trim() === '';
}

/** Files pasted together repeat their header. With one column, that could as well be a value. */
function repeatsHeader(cells: readonly string[], header: readonly string[]): boolean {
  return header.length > 1 && header.every((heading, index) => cells[index]?.trim() === heading.trim());
}
