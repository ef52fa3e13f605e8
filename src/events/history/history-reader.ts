import { createHash } from 'node:crypto';
import { describeDamage, parseJson } from '#core';
import { LineErrors, cellText, quote, readLines, readTable } from '#tabular';
import { checkEvent } from '../intake/sent-event.js';
import type { StoredEvent } from '../intake/stored-event.js';
import { AmountReader, type DecimalMark } from './amount-reader.js';
import { AmbiguousCellError, CellParseError, Convention } from './convention.js';
import { HEADER_RULE, findColumns } from './history-columns.js';
import { type DateOrder, TimeReader } from './time-reader.js';

export interface HistoryOptions {
  readonly timeZone: string;
  readonly dateOrder?: DateOrder | undefined;
  readonly decimal?: DecimalMark | undefined;
}

type Fields = Record<string, unknown>;

const ID_FIELDS = ['id', 'userId', 'sessionId', 'campaignId'];
/** How databases export a value that is not there. */
const NO_VALUE = new Set(['', 'NULL', '\\N']);
const HOST = /^(?:https?:\/\/)?([^\s/\\?#@]+)\/?$/i;
/** Longer than any spelling of a time or an amount, and short enough for any pattern to be quick. */
const MAX_SPELLING_LENGTH = 64;

/** One pass over a file of events, as CSV or JSON Lines. */
export class HistoryReader {
  rows = 0;
  private hasIds: boolean | undefined;
  private readonly content = createHash('sha256');
  private readonly errors = new LineErrors();
  private readonly currency = new Convention('currency');
  private readonly times: TimeReader;
  private readonly amounts: AmountReader;

  constructor(
    private readonly options: HistoryOptions,
    private readonly nowMs: number,
    private readonly pageQueryKeys: readonly string[],
  ) {
    this.times = new TimeReader(options.timeZone, options.dateOrder);
    this.amounts = new AmountReader(options.decimal);
  }

  /** The events in batches. They stand only if `conclude` then has nothing to say. */
  read(text: AsyncGenerator<string>, format: string): AsyncGenerator<StoredEvent[]> {
    const digested = this.digested(text);
    return format === 'csv' ? this.readCsv(digested) : this.readJsonLines(digested);
  }

  /** Throws the file's faults, or answers the options to read it again with, where later rows have settled earlier ones. */
  conclude(): HistoryOptions | undefined {
    this.errors.throwIfAny();
    const [dateOrder, decimal] = [this.times.order.revised(), this.amounts.mark.revised()];
    if (dateOrder === undefined && decimal === undefined) return undefined;
    return { ...this.options, ...(dateOrder && { dateOrder }), ...(decimal && { decimal }) };
  }

  /** Undefined for a file with ids. In one without, a row's id is its number behind this digest of the text. */
  digestWithoutIds(): string | undefined {
    return this.hasIds === false ? this.content.digest('hex').slice(0, 24) : undefined;
  }

  private async *digested(text: AsyncGenerator<string>): AsyncGenerator<string> {
    for await (const piece of text) {
      // Saving the file on another system does not make it another file.
      if (!this.hasIds) this.content.update(piece.replace(/[\r\n]/g, ''));
      yield piece;
    }
  }

  private async *readCsv(text: AsyncGenerator<string>): AsyncGenerator<StoredEvent[]> {
    const { header, delimiter, batches } = await readTable(text, HEADER_RULE, this.errors);
    const columns = findColumns(header);
    this.amounts.delimiter = delimiter;
    this.hasIds = columns.some(([field]) => field === 'id');
    for await (const rows of batches) {
      yield rows.flatMap(({ line, cells }) => {
        const fields: Record<string, string> = {};
        for (const [field, column] of columns) {
          const cell = cells[column]?.trim() ?? '';
          const damage = ID_FIELDS.includes(field) ? describeDamage(cell) : undefined;
          if (damage !== undefined)
            return this.reject(line, `${field}: a spreadsheet has damaged ${quote(cell)}: ${damage}.`);
          if (
            cell.includes('\n') &&
            cell.slice(cell.lastIndexOf('\n')).split(delimiter).length > Math.max(1, column)
          )
            return this.reject(line, `${field}: runs on into the next row. A double quote is not closed.`);
          if (!NO_VALUE.has(cell)) fields[field] = cellText(cells[column]);
        }
        const { domain, currency, ...event } = fields;
        if (domain !== undefined && event.url?.startsWith('/')) {
          const host = HOST.exec(domain)?.[1];
          if (host === undefined)
            return this.reject(line, `domain: ${quote(domain)} is not a host name, such as www.example.com.`);
          event.url = `https://${host}${event.url}`;
        }
        this.currency.line = line;
        if (currency !== undefined && event.value !== undefined) this.currency.show(currency.toUpperCase());
        return this.toEvents(event, line);
      });
    }
  }

  private async *readJsonLines(text: AsyncGenerator<string>): AsyncGenerator<StoredEvent[]> {
    for await (const { firstLine, lines } of readLines(text)) {
      yield lines.flatMap((json, index) => {
        if (json.trim() === '') return [];
        const fields = parseObject(json);
        if (fields !== undefined) return this.toEvents(fields, firstLine + index);
        return this.reject(
          firstLine + index,
          'The line is not a JSON object. JSON Lines has one event on each line, with no list around them.',
        );
      });
    }
  }

  /** One event, or none if the row is bad or in doubt. */
  private toEvents(fields: Fields, line: number): StoredEvent[] {
    this.rows++;
    this.hasIds ??= fields.id !== undefined;
    if (!this.hasIds && fields.id !== undefined)
      return this.reject(line, 'id: is here but not on the first line. Give every event one, or none.');
    if (!this.hasIds) fields.id = this.rows;
    this.times.order.line = this.amounts.mark.line = this.amounts.currency.line = line;
    // Every field, since one that is in doubt must not hide what another shows.
    const normalized = (['at', 'value', 'type', 'device'] as const).map((field) =>
      this.normalize(fields, field, line),
    );
    if (normalized.includes(false)) return [];
    // Exports fill the column with zeros for the types that have no value.
    if ((fields.value === '0' || fields.value === 0) && fields.type !== 'conversion')
      fields.value = undefined;
    const event = checkEvent(fields, this.nowMs, this.pageQueryKeys);
    return typeof event === 'string' ? this.reject(line, event) : [event];
  }

  private normalize(fields: Fields, field: 'at' | 'value' | 'type' | 'device', line: number): boolean {
    const cell = field === 'at' && typeof fields.at === 'number' ? String(fields.at) : fields[field];
    if (typeof cell !== 'string' || cell.length > MAX_SPELLING_LENGTH) return true;
    try {
      if (field === 'at') fields.at = new Date(this.times.read(cell.trim())).toISOString();
      else fields[field] = field === 'value' ? this.amounts.read(cell.trim()) : cell.trim().toLowerCase();
      return true;
    } catch (error) {
      if (!(error instanceof CellParseError)) throw error;
      const message = `${field}: ${quote(cell)} ${error.message}.`;
      if (error instanceof AmbiguousCellError) error.convention.recordAmbiguity(message);
      else this.errors.add(line, message);
      return false;
    }
  }

  private reject(line: number, message: string): [] {
    this.errors.add(line, message);
    return [];
  }
}

function parseObject(json: string): Fields | undefined {
  try {
    if (!json.trimStart().startsWith('{')) return undefined;
    const fields = parseJson(json) as Fields;
    for (const name in fields) if (fields[name] === null || fields[name] === '') fields[name] = undefined;
    return fields;
  } catch {
    return undefined;
  }
}
