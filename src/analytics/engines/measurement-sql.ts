import type { TimeRange } from '../panels/period.js';
import {
  BUCKET,
  type Breakdown,
  type Measure,
  type Measurement,
  keysOf,
  requiredColumn,
} from './measurement.js';

// The SQL of a measurement, for every engine. What the engines spell differently is in their `Dialect`.

export interface Dialect {
  /** A condition that the column has one of the values. They must reach the engine as parameters. */
  isOneOf(column: string, values: readonly string[]): string;
  /** The place of `at_ms` among consecutive buckets, from 0. Zones stay out of SQL, so that every engine has the same boundaries. */
  bucketOf(buckets: readonly TimeRange[]): string;
  /** `micros` in a type whose sums cannot overflow. */
  readonly wideMicros: string;
}

export interface Condition {
  readonly column: string;
  readonly sql: string;
}

/** What a measured event must meet, apart from its time. */
export function conditionsOf(measurement: Measurement, dialect: Pick<Dialect, 'isOneOf'>): Condition[] {
  const required = requiredColumn(measurement);
  return [
    ...measurement.filters.map(([column, values]) => ({ column, sql: dialect.isOneOf(column, values) })),
    ...(required === undefined ? [] : [{ column: required, sql: `${required} IS NOT NULL` }]),
  ];
}

export function isWithin({ fromMs, toMs }: TimeRange): string {
  return `at_ms >= ${fromMs} AND at_ms < ${toMs}`;
}

/**
 * The events of `source` that pass the filters, as rows for `selectTotals`. `source` has only events within
 * `buckets`, the first of which is number `firstBucket` of the period.
 */
export function selectEvents(
  measurement: Measurement,
  dialect: Dialect,
  source: string,
  buckets: readonly TimeRange[],
  firstBucket: number = 0,
): string {
  const columns = [
    ...keysOf(measurement).map((key) =>
      key === BUCKET ? `${firstBucket} + ${dialect.bucketOf(buckets)} AS ${BUCKET}` : key,
    ),
    ...measurement.measures.flatMap((measure) => (measure.of === 'distinct' ? [measure.column] : [])),
    'type',
  ];
  const conditions = conditionsOf(measurement, dialect).map(({ sql }) => sql);
  return `SELECT ${[...new Set(columns)].join(', ')}, 1 AS events, ${dialect.wideMicros} AS micros
    FROM ${source} WHERE ${conditions.join(' AND ') || 'true'}`;
}

function aggregate(measure: Measure): string {
  if (measure.of === 'distinct') return `count(DISTINCT ${measure.column}) AS ${measure.name}`;
  return `coalesce(sum(${measure.of}) FILTER (WHERE type = '${measure.type}'), 0) AS ${measure.name}`;
}

/** What SQL's `grouping()` gives for the breakdown's rows: a bit for each key that only other breakdowns have. */
export function breakdownId(measurement: Measurement, breakdown: Breakdown): number {
  return keysOf(measurement).reduce((bits, key) => 2 * bits + Number(!breakdown.includes(key)), 0);
}

/**
 * The rows of all the breakdowns, with their keys, `measures`, and their `breakdownId` in the column `breakdown`.
 * A row of `source` has the keys, a `type`, and the `events` and `micros` that it stands for.
 */
export function selectTotals(measurement: Measurement, measures: readonly Measure[], source: string): string {
  const keys = keysOf(measurement);
  const aggregates = measures.map(aggregate);
  if (keys.length === 0) return `SELECT ${['0 AS breakdown', ...aggregates].join(', ')} FROM ${source}`;
  const { breakdowns } = measurement;
  const hasLastKey = breakdowns.map(
    (own) => `breakdown = ${breakdownId(measurement, own)} AND ${own.at(-1) ?? 'breakdown'} IS NOT NULL`,
  );
  return `SELECT * FROM (
      SELECT ${[...keys, `grouping(${keys.join(', ')}) AS breakdown`, ...aggregates].join(', ')}
      FROM ${source} GROUP BY GROUPING SETS (${breakdowns.map((own) => `(${own.join(', ')})`).join(', ')}))
    WHERE ${hasLastKey.join(' OR ')}`;
}

/** The order of the rows of one breakdown. It leaves no ties, so that pages never overlap. */
export function orderOf(measurement: Measurement): string {
  const keys = keysOf(measurement);
  const terms = [
    ...keys.filter((key) => key === BUCKET),
    ...(measurement.rankBy ? [`${measurement.rankBy.name} DESC`] : []),
    ...keys.filter((key) => key !== BUCKET).map((key) => `${key} NULLS FIRST`),
  ];
  return terms.join(', ') || 'breakdown';
}
