import type { Micros } from '#core';
import type { Parameters, Session } from '#duckdb';
import { DETAIL_FIELDS } from '../events/index.js';
import type { Period } from './earlier-imports.js';

export interface EventTotals extends Period {
  readonly events: number;
  readonly users: number;
  readonly byType: Readonly<Record<string, number>>;
  /** Net of refunds. */
  readonly revenue: Micros;
  /** Conversions that have no value. */
  readonly withoutValue: number;
}

/** The details that events had when the first digests were stored. This list cannot change. */
const FIRST_DETAILS = [
  'user_id',
  'session_id',
  'domain',
  'url',
  'category',
  'device',
  'campaign_id',
  'micros',
];

/** All that an event says but its id, as one text. A later field adds to it only where it has a value, so stored digests hold. */
export const CONTENTS = [
  `to_json([at_ms::VARCHAR, type, ${FIRST_DETAILS.map((column) => `${column}::VARCHAR`).join(', ')}])::VARCHAR`,
  ...DETAIL_FIELDS.filter(({ column }) => !FIRST_DETAILS.includes(column)).map(
    ({ column }) => `coalesce('${column}' || to_json(${column})::VARCHAR, '')`,
  ),
].join(' || ');

/** `source` is a table or subquery of events. Undefined if it has none. */
export async function totalsOf(
  session: Session,
  source: string,
  parameters?: Parameters,
): Promise<EventTotals | undefined> {
  const types = await session.query<{
    type: string;
    events: bigint;
    micros: bigint;
    withoutValue: bigint;
    firstAt: bigint;
    lastAt: bigint;
  }>(
    `SELECT type, count(*) AS events, coalesce(sum(micros), 0) AS micros, count(*) - count(micros) AS withoutValue,
            min(at_ms) AS firstAt, max(at_ms) AS lastAt
     FROM ${source} GROUP BY type ORDER BY type`,
    parameters,
  );
  if (types.length === 0) return undefined;
  const [counted] = await session.query<{ users: bigint }>(
    `SELECT count(DISTINCT user_id) AS users FROM ${source}`,
    parameters,
  );
  const microsOf = (name: string): Micros => types.find(({ type }) => type === name)?.micros ?? 0n;
  return {
    events: types.reduce((sum, { events }) => sum + Number(events), 0),
    users: Number(counted?.users),
    byType: Object.fromEntries(types.map(({ type, events }) => [type, Number(events)])),
    revenue: microsOf('conversion') - microsOf('refund'),
    withoutValue: Number(types.find(({ type }) => type === 'conversion')?.withoutValue ?? 0),
    firstAt: Math.min(...types.map(({ firstAt }) => Number(firstAt))),
    lastAt: Math.max(...types.map(({ lastAt }) => Number(lastAt))),
  };
}

/** The same for the same events, in any order and spelling, and whatever their ids. */
export async function digestOfContents(
  session: Session,
  source: string,
  parameters?: Parameters,
): Promise<string> {
  // In halves, since DuckDB would sum whole digests as floats.
  const [row] = await session.query<{ digest: string }>(
    `SELECT md5(concat_ws(':', count(*), sum(md5_number_lower(event)), sum(md5_number_upper(event)))) AS digest
     FROM (SELECT ${CONTENTS} AS event FROM ${source})`,
    parameters,
  );
  return row?.digest ?? '';
}

/** Far quicker, and enough to tell two readings of one text apart where ids will show any other difference. */
export async function digestOfSums(session: Session, source: string): Promise<string> {
  const [row] = await session.query<{ digest: string }>(
    `SELECT md5(string_agg(sums, ' ' ORDER BY sums)) AS digest
     FROM (SELECT concat_ws(':', type, count(*), sum(at_ms), sum(micros), min(id), count(campaign_id)) AS sums FROM ${source} GROUP BY type)`,
  );
  return row?.digest ?? '';
}
