import { type HeaderRule, InvalidFileError, headingKey, quote, quoteAll } from '#tabular';
import { sentEventSchema } from '../events/index.js';

/** `time` completes an `at` that is a date, and `domain` a `url` that is a path. `currency` is only checked to be the deployment's. */
export const FIELDS = [...sentEventSchema.keyof().options, 'time', 'domain', 'currency'] as const;
export type Field = (typeof FIELDS)[number];

/** Pairs of a field and the heading that it is read from. An empty heading says that the file has none. */
export type ColumnMap = readonly (readonly [field: Field, heading: string])[];

/** A row or a line, by field. A field without a value is absent. */
export interface SourceRecord {
  readonly line: number;
  readonly fields: Partial<Record<Field, unknown>>;
  /** Its time is from a workbook's date cell, which no pattern applies to. */
  readonly hasDateCell?: boolean;
  /** Why it cannot be an event, which does not matter if its type is skipped. */
  readonly fault?: string | undefined;
  /** It adds up the rows above it. */
  readonly isTotal?: boolean;
}

/** Headings that were surely meant for a field. Passing over them, as over any other, would import zeros. */
const NEAR_MISSES: Partial<Record<Field, RegExp>> = {
  id: /^eventid$/,
  userId: /^(user|uid|(customer|member|visitor)id)$/,
  sessionId: /^(session|visitid)$/,
  url: /^(page|path|page(url|path))$/,
  device: /^devicetype$/,
  campaignId: /^campaign$/,
  value: /^(conversion|event|order|purchase|sales|total)?(amount|revenue|value)([([].*)?$/,
  currency: /^currencycode$/,
};

const TIME_OF_DAY = /^\d{1,2}(?:[:h]\d\d|時\d\d分)[\d:.,秒]*\s*(?:[ap]\.?m\.?|h|uhr)?$/i;
const TIME_HEADING =
  /^((event|order|local|trans(action)?|txn|sales?|purchase|receipt)?(time|hour)(ofday)?|(uhr)?zeit|heure|h?ora|tijd)$/;

/** Which column or path each field is read from: the one that is mapped to it, or else the one of its own name. */
export class HistoryColumns {
  /** Those seen so far, in the file's order. */
  readonly headings = new Set<string>();
  readonly found = new Map<Field, string>();
  private readonly read = new Set<string>();
  /** The first column that is not read and seems to hold times of day. */
  private unreadTime: string | undefined;
  private readonly mapped: ReadonlyMap<Field, string>;
  private readonly required: readonly Field[];

  constructor(map: ColumnMap | undefined, hasFixedType: boolean) {
    this.mapped = new Map([...(map ?? []), ...(hasFixedType ? [['type', ''] as const] : [])]);
    this.required = hasFixedType ? ['at'] : ['at', 'type'];
  }

  get ignored(): string[] {
    return [...this.headings].filter((heading) => heading !== '' && !this.read.has(heading));
  }

  get headerRule(): HeaderRule {
    const wanted = this.required.map((field) => this.headingOf(field));
    return {
      matches: (cells) =>
        wanted.every((heading) => cells.some((cell) => headingKey(cell) === headingKey(heading))),
      wanted: `the column${wanted.length > 1 ? 's' : ''} ${wanted.map(quote).join(' and ')}`,
      remedy: 'map_columns',
    };
  }

  /** Empty if the field is not read. A column called `time` more often holds whole times, so it is read only if mapped. */
  headingOf(field: Field): string {
    return this.mapped.get(field) ?? (field === 'time' ? '' : field);
  }

  fieldsOf(heading: string): Field[] {
    const key = headingKey(heading);
    return FIELDS.filter(
      (field) => this.headingOf(field) !== '' && headingKey(this.headingOf(field)) === key,
    );
  }

  /** Whether the user has named this heading for the field letter for letter, which settles a tie between lookalikes. */
  isNamed(field: Field, heading: string): boolean {
    return this.mapped.get(field) === heading;
  }

  use(field: Field, heading: string): void {
    if (!this.found.has(field)) this.found.set(field, heading);
    this.read.add(heading);
  }

  /** The column of each field that a table's header has. */
  matchHeader(header: readonly string[]): (readonly [field: Field, column: number])[] {
    const headings = header.map((heading) => heading.trim());
    for (const heading of headings) this.headings.add(heading);
    const fields = headings.map((heading) => this.fieldsOf(heading));
    return FIELDS.flatMap((field) => {
      const alike = [...headings.entries()].filter(([column]) => fields[column]?.includes(field));
      const named = alike.filter(([, heading]) => this.isNamed(field, heading));
      const [first, second] = named.length > 0 ? named : alike;
      if (first === undefined) return [];
      if (second !== undefined)
        throw InvalidFileError.at(
          0,
          `Two columns, ${quote(first[1])} and ${quote(second[1])}, could be ${field}. Rename one.`,
        );
      this.use(field, first[1]);
      return [[field, first[0]] as const];
    });
  }

  /** Throws unless the fields that every event has were found. */
  checkRequired(line: number): void {
    const missing = this.required.filter((field) => !this.found.has(field));
    if (missing.length === 0) return;
    const wanted = missing.map((field) => quote(this.headingOf(field))).join(' or ');
    throw InvalidFileError.at(
      line,
      `There is no field ${wanted}. The fields seen are ${quoteAll([...this.headings])}.`,
      'map_columns',
    );
  }

  /** Once all headings are known: throws if a mapped one is not among them, or one that seems meant would not be read. */
  checkOptional(): void {
    const errors = FIELDS.filter((field) => !this.found.has(field) && this.headingOf(field) !== '').flatMap(
      (field) => {
        const nearMiss = this.ignored.find((heading) => NEAR_MISSES[field]?.test(headingKey(heading)));
        const message = this.mapped.has(field)
          ? `There is no column ${quote(this.headingOf(field))} to read ${field} from. The columns are ${quoteAll([...this.headings])}.`
          : nearMiss && `The column ${quote(nearMiss)} would not be read, and may be meant as ${field}.`;
        return message ? [{ line: 0, message, remedy: 'map_columns' }] : [];
      },
    );
    if (errors.length > 0) throw new InvalidFileError(errors);
  }

  /** Looks at a value that no field is read from. */
  seeUnread(heading: string, value: string): void {
    const isTime = TIME_OF_DAY.test(value.trim()) || TIME_HEADING.test(headingKey(heading));
    if (isTime && !this.read.has(heading)) this.unreadTime ??= heading;
  }

  /** For a file with times that are only dates: throws if their times of day may be in a column that is not read. */
  checkTimesOfDay(): void {
    if (this.unreadTime === undefined || this.mapped.has('time')) return;
    throw InvalidFileError.at(
      0,
      `Events would be at midnight: the column ${quote(this.unreadTime)} seems to hold their time of day, and is not read.`,
      'map_time',
    );
  }

  /** For a file with conversions: throws if their values may be in a column that is not read. */
  checkValues(): void {
    if (this.found.has('value') || this.mapped.has('value') || this.ignored.length === 0) return;
    throw InvalidFileError.at(
      0,
      `The conversions would add no revenue: there is no value column, and these are not read: ${quoteAll(this.ignored)}.`,
      'map_value',
    );
  }
}

/** A field's value as text: JSON can have anything in it. */
export function textOf(value: unknown = ''): string {
  if (typeof value === 'object') return Array.isArray(value) ? '[…]' : '{…}';
  return String(value as string | number | boolean);
}
