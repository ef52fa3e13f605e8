import { isId, isScientificNumber } from '#core';
import {
  type Content,
  type HeaderRule,
  InvalidFileError,
  LINE_BREAK,
  LineErrors,
  type RowCondition,
  RowFilter,
  SkippedRows,
  type TableRow,
  describeCellDamage,
  headingKey,
  isSheet,
  peek,
  quote,
  quoteAll,
  readLines,
  readTable,
} from '#tabular';
import { type Columns, type ImportState, SAMPLE_SIZE, columnsOf } from '../../imports/index.js';
import type { Mode } from './audience-diff.js';
import { readJsonIds } from './json-list-reader.js';
import { ListEnds } from './list-ends.js';
import { type NoId, readExactId, readListedId } from './listed-id.js';

/** How far down a text file a heading is looked for. */
const HEADING_LINES = 10;

export interface ListOptions {
  readonly format: string;
  readonly mode: Mode;
  readonly column?: string | undefined;
  readonly header: boolean;
  readonly skipEmpty?: boolean;
  readonly where?: RowCondition | undefined;
}

/** One pass over an uploaded list. */
export class ListReader {
  private rows = 0;
  private sample: string[] = [];
  private columns: Columns = { read: [], ignored: [] };
  private skipped = new SkippedRows();
  private readonly errors = new LineErrors();

  constructor(private readonly options: ListOptions) {}

  /** The ids in batches, repeats included. It throws at the end if any line was bad. */
  async *read(content: Content): AsyncGenerator<string[]> {
    if (isSheet(content) && content.skipped) this.skipped = content.skipped;
    for await (const ids of this.batchesOf(content)) {
      this.rows += ids.length;
      if (this.sample.length < SAMPLE_SIZE) this.sample = this.sample.concat(ids).slice(0, SAMPLE_SIZE);
      yield ids;
    }
    this.errors.throwIfAny();
  }

  /** What has been read so far. */
  found(): Pick<ImportState, 'rows' | 'sample' | 'columns' | 'skipped'> {
    return { rows: this.rows, sample: this.sample, columns: this.columns, skipped: this.skipped.counts };
  }

  private batchesOf(content: Content): AsyncGenerator<string[]> {
    const { format, where } = this.options;
    if (format === 'json' && where)
      throw InvalidFileError.at(0, 'A JSON list has no columns to choose rows by.');
    if (isSheet(content) || format === 'csv' || where) return this.readColumn(content);
    return format === 'json' ? this.readJson(content) : this.readText(content);
  }

  private async *readJson(text: AsyncGenerator<string>): AsyncGenerator<string[]> {
    for await (const items of readJsonIds(text, this.errors)) {
      const ids: string[] = [];
      for (const { position, id } of items) {
        const reading = readExactId(id);
        // Whatever is on a list can be taken off it, however it got there.
        const isRemovable = this.options.mode === 'remove' && isId(id);
        this.accept(isRemovable ? id : reading, position, ids);
      }
      yield ids;
    }
  }

  /** One id a line, unless a header shows it to be a table, which is what Excel saves as "Text". */
  private async *readText(text: AsyncGenerator<string>): AsyncGenerator<string[]> {
    const { sample, whole } = await peek(text);
    const sampled = sample.split(LINE_BREAK);
    const firstFilled = sampled.findIndex((line) => line.trim() !== '');
    const opening = sampled.slice(0, firstFilled + HEADING_LINES);
    const isHeading = (cell: string): boolean => headingKey(cell) === 'userid';
    const heading = this.options.header
      ? opening.findIndex((line) => line.split(/[,;\t"]/).some(isHeading))
      : -1;
    if (this.options.column !== undefined || /[,;\t"]/.test(opening[heading] ?? '')) {
      yield* this.readColumn(whole);
      return;
    }
    if (heading > firstFilled) {
      throw InvalidFileError.at(
        heading + 1,
        'The lines above this heading could be a title or ids. Remove the title, or else the heading.',
      );
    }
    if (heading < 0) refuseTable(opening);
    const headingText = opening[heading]?.trim();
    if (headingText !== undefined) this.columns = columnsOf([headingText], [0]);
    const ends = new ListEnds(heading < 0);
    for await (const { firstLine, lines } of readLines(whole)) {
      const ids: string[] = [];
      for (const [index, line] of lines.entries()) {
        const [number, written] = [firstLine + index, line.trim()];
        if (written === '' || number === heading + 1) continue;
        if (written === headingText) this.skipped.add('heading');
        else if (this.accept(readListedId(written), number, ids)) ends.see(number, written);
      }
      yield ids;
    }
    ends.report(this.errors);
  }

  private async *readColumn(content: Content): AsyncGenerator<string[]> {
    const { header: hasHeader, column: named, where } = this.options;
    const name = named ?? 'user_id';
    const isIdHeading = (heading: string): boolean => headingKey(heading) === headingKey(name);
    const rule: HeaderRule = {
      matches: (cells) => cells.some(isIdHeading),
      wanted: `a column headed ${quote(name)}`,
      remedy: 'find_column',
    };
    const { header, delimiter, batches, repeatedHeaders } = await readTable(
      content,
      hasHeader ? rule : undefined,
      this.errors,
      where && new RowFilter(where, this.skipped),
    );
    this.columns = columnsOf(header, []);
    const column = hasHeader ? chooseColumn(header, header.filter(isIdHeading), named) : 0;
    this.columns = columnsOf(header, [column]);
    const heading = header[column]?.trim();
    const ends = new ListEnds(!hasHeader);
    for await (const rows of batches) {
      const ids: string[] = [];
      for (const row of rows) {
        const { line, cells } = row;
        const written = cells[column]?.trim() ?? '';
        if (written === heading) this.skipped.add('heading');
        else if (this.accept(readCell(row, column, !hasHeader && delimiter === ','), line, ids))
          ends.see(line, written, column > 0 ? cells[0] : undefined);
      }
      yield ids;
    }
    this.skipped.add('heading', repeatedHeaders());
    ends.report(this.errors);
  }

  /** Adds an id to `ids`, or else notes why there is none. */
  private accept(reading: string | NoId, line: number, ids: string[]): boolean {
    if (typeof reading === 'string') return ids.push(reading) > 0;
    if (reading.cause === 'fault') this.errors.add(line, reading.message);
    else if (reading.cause === 'decoration' || this.options.skipEmpty) this.skipped.add(reading.cause);
    else this.errors.add(line, reading.message, 'skip_empty');
    return false;
  }
}

/** `maySplit` where a comma could be the decimal mark of a damaged id, and no header shows that it has split the id. */
function readCell(row: TableRow, column: number, maySplit: boolean): string | NoId {
  const { cells, kinds } = row;
  const cell = cells[column] ?? '';
  if (maySplit && isScientificNumber(`${cell},${cells[1]}`)) return readListedId(`${cell},${cells[1]}`);
  if (kinds?.[column] === undefined) return readListedId(cell);
  const damage =
    describeCellDamage(row, column) ??
    (cell.includes('.')
      ? 'it is a number with decimals. Format the column as text, and fill it again'
      : undefined);
  if (damage === undefined) return cell;
  return { cause: 'fault', message: `A spreadsheet has damaged the id ${quote(cell)}: ${damage}.` };
}

/** Where most lines of a text have several cells, its lines are not ids. */
function refuseTable(lines: readonly string[]): void {
  const hasCells = (line: string): boolean => /[,;\t]/.test(line.trim()) && !line.trim().startsWith("'");
  if (lines.filter(hasCells).length * 2 <= lines.filter((line) => line.trim() !== '').length) return;
  const index = lines.findIndex(hasCells);
  throw InvalidFileError.at(
    index + 1,
    `${quote(lines[index] ?? '')} looks like a row of several cells, and plain text has one id a line.`,
    'declare_table',
  );
}

function chooseColumn(
  header: readonly string[],
  candidates: readonly string[],
  named: string | undefined,
): number {
  const exact = candidates.filter((heading) => heading.trim() === named);
  const [heading = '', ...others] = exact.length > 0 ? exact : candidates;
  if (others.length === 0) return header.indexOf(heading);
  throw InvalidFileError.at(
    0,
    `Several columns could hold the ids: ${quoteAll(candidates)}.`,
    'choose_column',
  );
}
