import { type StoredEvent, fieldsWithRole } from '../../events/index.js';

// What a panel asks of an engine. Columns are named as in the event files.

/** The columns that a measurement may name. */
export const MEASURED_COLUMNS = fieldsWithRole('key', 'detail', 'dimension')
  .filter(({ name }) => name !== 'id')
  .map(({ column }) => column);

export type EventType = StoredEvent['type'];

/** A figure that adds up: the number of events of one type, or the sum of their amounts. */
export interface Sum {
  /** Its column in a `MeasuredRow`. */
  readonly name: string;
  readonly of: 'events' | 'micros';
  readonly type: EventType;
}

/** The exact number of different values in a column. */
export interface DistinctCount {
  readonly name: string;
  readonly of: 'distinct';
  readonly column: string;
}

export type Measure = Sum | DistinctCount;

export const eventsOf = (type: EventType): Sum => ({ name: `${type}_events`, of: 'events', type });
export const microsOf = (type: EventType): Sum => ({ name: `${type}_micros`, of: 'micros', type });
export const distinct = (column: string): DistinctCount => ({ name: `${column}s`, of: 'distinct', column });

/** A column, and the values that an event may have in it. There is at least one. */
export type Filter = readonly [column: string, values: readonly string[]];

/** The key that holds the place of an event's bucket in the period, counted from 0. */
export const BUCKET = 'bucket';

/** The keys that divide events into rows: columns, or `BUCKET`. An event without a value in the last key is in no row. */
export type Breakdown = readonly string[];

export interface Measurement {
  readonly filters: readonly Filter[];
  /** One reading of the events gives a ranking for each. */
  readonly breakdowns: readonly Breakdown[];
  readonly measures: readonly Measure[];
  /** Rows are ordered by bucket, then by this measure from the largest down, and then by their other keys. */
  readonly rankBy?: Sum;
  /** Without it, a ranking has all its rows. */
  readonly page?: { readonly offset: number; readonly limit: number };
}

/** Has a breakdown's keys and the measures. A number may come as text, so that none passes through a float. */
export type MeasuredRow = Readonly<Record<string, string | number | bigint | null | undefined>>;

export interface Ranking {
  readonly rows: readonly MeasuredRow[];
  /** The number of rows on all pages. */
  readonly total: number;
}

/** The keys of all the breakdowns, each once. */
export function keysOf({ breakdowns }: Measurement): string[] {
  return [...new Set(breakdowns.flat())];
}

/** The column that every measured event has a value in, if the breakdowns agree on one. */
export function requiredColumn({ breakdowns }: Measurement): string | undefined {
  const [last, ...others] = new Set(breakdowns.map((keys) => keys.at(-1)));
  return others.length === 0 && last !== BUCKET ? last : undefined;
}
