import { createHash } from 'node:crypto';
import { isScientificNumber } from '#core';
import {
  type HeaderRule,
  LineErrors,
  UnreadableFile,
  cellText,
  headingKey,
  quote,
  readLines,
  readTable,
} from '#imports';
import { parseJson } from '#platform';
import { checkEvent, sentEventSchema } from '../events/sent-event.js';
import type { StoredEvent } from '../events/stored-event.js';
import { type DecimalMark, readAmount } from './amount-spelling.js';
import { type DateOrder, Misspelt, TimeReader } from './time-spelling.js';

export interface HistoryOptions {
  readonly timeZone: string;
  readonly dateOrder?: DateOrder | undefined;
  readonly decimal?: DecimalMark | undefined;
}

type Fields = Record<string, unknown>;

const FIELDS = Object.keys(sentEventSchema.shape);
const ID_FIELDS = ['id', 'userId', 'sessionId', 'campaignId'];
/** Longer than any spelling of a time or an amount, and short enough for any pattern to be quick. */
const MAX_SPELLING_LENGTH = 64;

const HEADER_RULE: HeaderRule = {
  matches: (cells) => ['at', 'type'].every((field) => cells.some((cell) => headingKey(cell) === field)),
  wanted: 'the columns "at" and "type"',
  advice: `The headings that are read are ${FIELDS.join(', ')}.`,
};

/** Reads one file of events, as CSV or JSON Lines. */
export class HistoryReader {
  rows = 0;
  private hasIds: boolean | undefined;
  private delimiter = ',';
  private readonly content = createHash('sha256');
  private readonly errors = new LineErrors();
  private readonly times: TimeReader;

  constructor(
    private readonly options: HistoryOptions,
    private readonly nowMs: number,
  ) {
    this.times = new TimeReader(options.timeZone, options.dateOrder);
  }

  /** The events in batches. It throws at the end if any line was bad. */
  async *read(text: AsyncGenerator<string>, format: string): AsyncGenerator<StoredEvent[]> {
    yield* format === 'csv' ? this.readCsv(text) : this.readJsonLines(text);
    this.errors.throwIfAny();
  }

  /** In a file without ids, a row's id is its number behind this digest of all the rows, known once they are read. */
  idPrefix(): string {
    return this.hasIds === false ? `${this.content.digest('base64url').slice(0, 16)}:` : '';
  }

  private async *readCsv(text: AsyncGenerator<string>): AsyncGenerator<StoredEvent[]> {
    const { header, delimiter, batches } = await readTable(text, HEADER_RULE, this.errors);
    const headings = header.map(headingKey);
    const columns = FIELDS.map((field) => [field, headings.indexOf(headingKey(field))] as const).filter(
      ([, index]) => index >= 0,
    );
    const [doubled] =
      columns.find(([field, index]) => headings.lastIndexOf(headingKey(field)) !== index) ?? [];
    if (doubled !== undefined)
      throw UnreadableFile.at(0, `Two columns are headed ${quote(doubled)}. Rename one.`);
    this.delimiter = delimiter;
    this.hasIds = headings.includes('id');
    for await (const rows of batches) {
      yield rows.flatMap(({ line, cells }) => {
        const fields: Fields = {};
        for (const [field, index] of columns) {
          const cell = cells[index]?.trim() ?? '';
          if (cell !== '') fields[field] = cellText(cell);
          if (!isScientificNumber(cell) || !ID_FIELDS.includes(field)) continue;
          this.errors.add(
            line,
            `${field}: a spreadsheet has damaged ${quote(cell)} by turning it into a number. Format the column as text.`,
          );
          return [];
        }
        return this.toEvents(fields, line);
      });
    }
  }

  private async *readJsonLines(text: AsyncGenerator<string>): AsyncGenerator<StoredEvent[]> {
    for await (const { firstLine, lines } of readLines(text)) {
      yield lines.flatMap((json, index) => {
        if (json.trim() === '') return [];
        const fields = parseObject(json);
        if (fields !== undefined) return this.toEvents(fields, firstLine + index);
        this.errors.add(
          firstLine + index,
          'The line is not a JSON object. JSON Lines has one event on each line, with no list around them.',
        );
        return [];
      });
    }
  }

  /** One event, or none if the row is bad. */
  private toEvents(fields: Fields, line: number): StoredEvent[] {
    this.rows++;
    this.hasIds ??= fields.id !== undefined;
    if (!this.hasIds) {
      if (fields.id !== undefined)
        return this.reject(line, 'id: is here but not on the first line. Give every event one, or none.');
      this.content.update(JSON.stringify(FIELDS.map((field) => fields[field])));
      fields.id = this.rows;
    }
    for (const field of ['at', 'value', 'type', 'device'] as const) {
      const cell = field === 'at' && typeof fields.at === 'number' ? String(fields.at) : fields[field];
      if (typeof cell !== 'string' || cell.length > MAX_SPELLING_LENGTH) continue;
      try {
        fields[field] = this.respell(field, cell.trim());
      } catch (error) {
        if (!(error instanceof Misspelt)) throw error;
        return this.reject(line, `${field}: ${quote(cell)} ${error.message}.`);
      }
    }
    const event = checkEvent(fields, this.nowMs);
    return typeof event === 'string' ? this.reject(line, event) : [event];
  }

  private respell(field: 'at' | 'value' | 'type' | 'device', cell: string): string {
    if (field === 'at') return new Date(this.times.read(cell)).toISOString();
    return field === 'value' ? readAmount(cell, this.options.decimal, this.delimiter) : cell.toLowerCase();
  }

  private reject(line: number, message: string): [] {
    this.errors.add(line, message);
    return [];
  }
}

function parseObject(json: string): Fields | undefined {
  try {
    return json.trimStart().startsWith('{') ? (parseJson(json) as Fields) : undefined;
  } catch {
    return undefined;
  }
}
