import { isNoValue } from '#core';
import { type LineErrors, quote } from '#tabular';
import { type StoredEvent, checkEvent, fieldsWithRole } from '../events/index.js';
import { type Amount, AmountReader } from './amount-reader.js';
import { AmbiguousCellError, CellParseError, Convention } from './convention.js';
import { CurrencyCheck, type KnownCurrency } from './currency.js';
import { type Field, type SourceRecord, textOf } from './history-columns.js';
import type { HistoryOptions } from './history-options.js';
import { TimeReader } from './time-reader.js';
import type { SentType } from './type-reader.js';

/** What reading needs to know of the deployment. */
export interface ReadingContext {
  readonly nowMs: number;
  readonly pageQueryKeys: readonly string[];
  readonly currencies: readonly KnownCurrency[];
}

type Fields = SourceRecord['fields'];

const SENT_DIMENSIONS = fieldsWithRole('dimension').flatMap(({ name, sent }) =>
  sent ? [name as Field] : [],
);
const HOST = /^(?:https?:\/\/)?([^\s/\\?#@]+)\/?$/i;
/** Longer than any spelling of a time or an amount, and short enough for any pattern to be quick. */
const MAX_SPELLING_LENGTH = 100;
const UTC_INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?Z$/;
const FIELD_IN_MESSAGE = /(?<=^|; )(\w+): /g;

/** Makes events of a file's records: it normalises what people and other programs write, and checks the rest as a live event is. */
export class EventReader {
  readonly currency: CurrencyCheck;
  private readonly times: TimeReader;
  private readonly amounts: AmountReader;
  private readonly refundSign = new Convention<'negative' | 'positive'>('sign of refunds');
  /** A value on a view or a click is an error, unless the caller has mapped the types or values, and so has seen the file. */
  private readonly dropsStrayValues: boolean;

  constructor(
    private readonly options: HistoryOptions,
    private readonly context: ReadingContext,
    private readonly errors: LineErrors,
  ) {
    const { timeZone, dateOrder, timeFormat, decimal, map = [], mapType, type } = options;
    this.times = new TimeReader(timeZone, dateOrder, timeFormat);
    this.amounts = new AmountReader(decimal);
    this.currency = new CurrencyCheck(context.currencies);
    this.dropsStrayValues =
      mapType !== undefined || type !== undefined || map.some(([field]) => field === 'value');
  }

  set delimiter(delimiter: string) {
    this.amounts.delimiter = delimiter;
  }

  /** At the end of the file: the options to read it again with, where later rows have settled earlier ones. */
  revisedOptions(): HistoryOptions | undefined {
    const [dateOrder, decimal] = [this.times.order.revised(), this.amounts.mark.revised()];
    if (dateOrder === undefined && decimal === undefined) return undefined;
    return { ...this.options, ...(dateOrder && { dateOrder }), ...(decimal && { decimal }) };
  }

  /** Undefined if the record is bad or in doubt. */
  read({ line, fields, hasDateCell }: SourceRecord, rowType: SentType): StoredEvent | undefined {
    this.times.order.line = this.amounts.mark.line = this.refundSign.line = line;
    // All three are read even if one fails, since any of them may settle the file's date order or decimal mark.
    const time = this.attempt('at', fields, line, () => this.readTime(fields.at, hasDateCell));
    const worth = this.attempt('value', fields, line, () => this.readValue(fields, rowType, line));
    const page = this.attempt('domain', fields, line, () => readUrl(fields));
    if (time === undefined || worth === undefined || page === undefined) return undefined;
    const sent: Fields = {
      id: unlessPlaceholder(fields.id),
      at: time.at,
      type: worth.type,
      userId: unlessPlaceholder(fields.userId),
      sessionId: unlessPlaceholder(fields.sessionId),
      campaignId: fields.campaignId,
      value: worth.value,
    };
    for (const name of SENT_DIMENSIONS)
      sent[name] = typeof fields[name] === 'number' ? String(fields[name]) : fields[name];
    sent.url = page.url;
    if (typeof sent.device === 'string') sent.device = sent.device.trim().toLowerCase();
    const event = checkEvent(sent, this.context.nowMs, this.context.pageQueryKeys);
    if (typeof event !== 'string') return event;
    const message = event.replace(FIELD_IN_MESSAGE, (start, field: Field) =>
      fields[field] === undefined ? start : `${start}${show(fields[field])} `,
    );
    this.errors.add(line, `${message}.`);
    return undefined;
  }

  private readTime(cell: unknown, isDateCell: boolean = false): { at: unknown } {
    const text = typeof cell === 'number' ? String(cell) : cell;
    if (typeof text !== 'string' || text.length > MAX_SPELLING_LENGTH) return { at: text };
    // Reading it here as well as in the check would be a tenth of a row's cost.
    if (this.options.timeFormat === undefined && UTC_INSTANT.test(text)) return { at: text };
    return { at: new Date(this.times.read(text.trim(), isDateCell)).toISOString() };
  }

  private readValue(
    { value: cell, currency }: Fields,
    type: SentType,
    line: number,
  ): { type: SentType; value?: unknown } {
    const takesValue = type === 'conversion' || type === 'refund';
    if (cell === undefined || (!takesValue && this.dropsStrayValues)) return { type };
    const amount = this.readAmount(cell);
    if (amount === undefined) return { type, value: cell };
    // Exports fill the column with zeros for the types that have no value.
    if (!takesValue && Number(amount.size) === 0) return { type };
    if (!takesValue)
      throw new CellParseError(
        `is on a ${type}, and only a conversion or a refund may have one`,
        'drop_values',
      );
    for (const mark of amount.currencies) this.currency.see(mark, line);
    if (currency !== undefined) this.currency.seeCell(textOf(currency), line);
    // A file that has refunds of both signs means something by the sign.
    if (type === 'refund') this.refundSign.show(amount.isNegative ? 'negative' : 'positive');
    return { type: amount.isNegative ? 'refund' : type, value: amount.size };
  }

  /** Undefined for what is no spelling of an amount at all. */
  private readAmount(cell: unknown): (Omit<Amount, 'size'> & { size: string | number }) | undefined {
    if (typeof cell === 'number') return { size: Math.abs(cell), isNegative: cell < 0, currencies: [] };
    return typeof cell === 'string' && cell.length <= MAX_SPELLING_LENGTH
      ? this.amounts.read(cell.trim())
      : undefined;
  }

  private attempt<Result>(
    field: Field,
    fields: Fields,
    line: number,
    read: () => Result,
  ): Result | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof CellParseError)) throw error;
      const message = `${field}: ${show(fields[field])} ${error.message}.`;
      if (error instanceof AmbiguousCellError) error.convention.recordAmbiguity(message);
      else this.errors.add(line, message, error.remedy);
      return undefined;
    }
  }
}

function readUrl({ url, domain }: Fields): { url: unknown } {
  if (domain === undefined || typeof url !== 'string' || !url.startsWith('/')) return { url };
  const host = typeof domain === 'string' ? HOST.exec(domain)?.[1] : undefined;
  if (host === undefined) throw new CellParseError('is not a host name, such as www.example.com');
  return { url: `https://${host}${url}` };
}

function unlessPlaceholder(id: unknown): unknown {
  return typeof id === 'string' && isNoValue(id) ? undefined : id;
}

function show(value: unknown): string {
  return quote(textOf(value));
}
