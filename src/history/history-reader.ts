import { createHash } from 'node:crypto';
import {
  type Content,
  type HeaderRule,
  LineErrors,
  RowFilter,
  SkippedRows,
  isSheet,
  readTable,
} from '#tabular';
import { SAMPLE_SIZE } from '../imports/index.js';
import type { StoredEvent } from '../events/index.js';
import type { EventOnLine } from './batch-lines.js';
import { EventReader, type ReadingContext } from './event-reader.js';
import { HistoryColumns, type SourceRecord, textOf } from './history-columns.js';
import type { HistoryOptions } from './history-options.js';
import { JsonRecordReader } from './json-records.js';
import { readTableRecords } from './table-records.js';
import { hasTimeOfDay, isBareDate, withTimeOfDay } from './time-reader.js';
import { TypeReader } from './type-reader.js';

/** One pass over a file of events: CSV, a workbook's sheet or JSON Lines. */
export class HistoryReader {
  rows = 0;
  skipped = new SkippedRows();
  /** Whether any time is more than a date. */
  private hasTimesOfDay = false;
  /** Whether any is a date alone. Among other times, one that is written as midnight may be just that. */
  private hasBareDates = false;
  /** Undefined until the first event, in JSON Lines. */
  hasIds: boolean | undefined;
  /** Whether it has seen every row. */
  isComplete = false;
  readonly columns: HistoryColumns;
  readonly types: TypeReader;
  readonly sample: StoredEvent[] = [];
  private hasConversions = false;
  private readonly events: EventReader;
  private readonly text = createHash('sha256');

  constructor(
    private readonly options: HistoryOptions,
    context: ReadingContext,
    private readonly errors: LineErrors = new LineErrors(),
  ) {
    this.columns = new HistoryColumns(options.map, options.type !== undefined);
    this.types = new TypeReader(options.mapType, errors);
    this.events = new EventReader(options, context, errors);
    // Other rows of the same file are another history.
    if (options.where) this.text.update(JSON.stringify(options.where));
  }

  get currency(): string | undefined {
    return this.events.currency.mark;
  }

  /** The same for the same text, whatever its encoding and line ends. */
  get textDigest(): string {
    return this.text.copy().digest('hex').slice(0, 24);
  }

  /** The events in batches. They stand only if `conclude` then has nothing to say. */
  async *read(content: Content, format: string): AsyncGenerator<EventOnLine[]> {
    const batches = await this.open(this.digested(content), format, this.columns.headerRule);
    if (format !== 'jsonl') this.columns.checkOptional();
    for await (const records of batches) {
      if (records[0] !== undefined) this.columns.checkRequired(records[0].line);
      const events: EventOnLine[] = [];
      for (const record of records) {
        const event = this.toEvent(record);
        if (event !== undefined) events.push({ line: record.line, event });
      }
      yield events;
    }
    this.isComplete = true;
  }

  /** Throws the file's faults, or answers the options to read it again with, where later rows have settled earlier ones. */
  conclude(): HistoryOptions | undefined {
    this.errors.throwIfAny();
    if (this.rows > 0) this.columns.checkOptional();
    if (this.rows > 0 && (this.hasBareDates || !this.hasTimesOfDay)) this.columns.checkTimesOfDay();
    if (this.hasConversions) this.columns.checkValues();
    return this.events.revisedOptions();
  }

  /**
   * In place of `read`, for a file that cannot be read yet: only finds its columns and types, for a person to map.
   * `header` is its header, where the wanted columns do not give it away.
   */
  async survey(content: Content, format: string, header: readonly string[] | undefined): Promise<void> {
    const rule = header && {
      wanted: 'headings',
      matches: (cells: readonly string[]) => header.every((heading) => cells.includes(heading)),
    };
    for await (const records of await this.open(content, format, rule ?? this.columns.headerRule)) {
      if (this.columns.found.has('type'))
        for (const { fields, line } of records.filter(({ isTotal }) => !isTotal))
          this.types.read(textOf(fields.type), line);
      else if (format !== 'jsonl') return;
    }
  }

  private async open(
    content: Content,
    format: string,
    rule: HeaderRule,
  ): Promise<AsyncIterable<SourceRecord[]>> {
    const { map, mapType, type, header = true, where } = this.options;
    if (isSheet(content) && content.skipped) this.skipped = content.skipped;
    const filter = where && new RowFilter(where, this.skipped);
    if (format === 'jsonl' && !isSheet(content)) {
      const isStrict = (map ?? mapType ?? type) === undefined;
      return new JsonRecordReader(this.columns, isStrict, this.errors, filter).read(content);
    }
    const table = await readTable(content, header ? rule : undefined, this.errors, filter);
    const columns = this.columns.matchHeader(table.headings);
    this.events.delimiter = table.delimiter;
    this.hasIds = this.columns.found.has('id');
    return readTableRecords(table, columns, this.columns);
  }

  private toEvent(record: SourceRecord): StoredEvent | undefined {
    const { line, fields } = record;
    if (record.isTotal) {
      this.errors.add(line, 'This row has no time, and looks like a total or a note. Remove it.');
      return undefined;
    }
    const type = this.options.type ?? this.types.read(textOf(fields.type), line);
    if (type === 'skip') this.skipped.add('type');
    if (type === 'skip' || type === null) return undefined;
    this.rows++;
    this.hasConversions ||= type === 'conversion';
    this.hasIds ??= fields.id !== undefined;
    const hasStrayId = !this.hasIds && fields.id !== undefined;
    const fault = hasStrayId
      ? 'id: is here but not on the first line. Give every event one, or none.'
      : (record.fault ?? this.joinTimeOfDay(fields));
    if (fault !== undefined) {
      this.errors.add(line, fault);
      return undefined;
    }
    if (!this.hasIds) fields.id = this.rows;
    const event = this.events.read(record, type);
    if (event !== undefined && this.sample.length < SAMPLE_SIZE) this.sample.push(event);
    return event;
  }

  /** Makes one time of a date and a time of day. Answers the fault, if it cannot. */
  private joinTimeOfDay(fields: SourceRecord['fields']): string | undefined {
    this.hasTimesOfDay ||= hasTimeOfDay(textOf(fields.at));
    this.hasBareDates ||= isBareDate(textOf(fields.at));
    if (this.columns.headingOf('time') === '' || fields.at === undefined) return undefined;
    if (fields.time === undefined) return 'time: is empty.';
    if (hasTimeOfDay(textOf(fields.at)))
      return 'time: cannot go with an at that has a time of day of its own.';
    fields.at = withTimeOfDay(textOf(fields.at), textOf(fields.time));
    return undefined;
  }

  private digested(content: Content): Content {
    if (!isSheet(content)) return tap(content, (piece) => this.text.update(piece.replace(/[\r\n]/g, '')));
    const rows = tap(content.rows, (batch) =>
      this.text.update(batch.map(({ cells }) => cells.join()).join('')),
    );
    return { ...content, rows };
  }
}

async function* tap<Item>(items: AsyncGenerator<Item>, see: (item: Item) => unknown): AsyncGenerator<Item> {
  for await (const item of items) {
    see(item);
    yield item;
  }
}
