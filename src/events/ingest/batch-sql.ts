import { DAY_MS, chunk } from '#core';
import type { Session } from '#duckdb';
import { EVENT_COLUMNS, FIELD_LIST, NO_EVENTS } from '../fields/index.js';
import { PARQUET_OPTIONS } from '../files/layout.js';
import { MAX_CHARGES_PER_LIST, type StoredEvent } from '../intake/stored-event.js';

// A batch is the session's temporary table `batch`. These steps load it and write it out.

/** Columns that are not stored: the hash that made an event lose its user, and the hash of the session that it had. */
export const ERASURE_COLUMNS = 'NULL::VARCHAR AS tombstone, NULL::VARCHAR AS session_hash';

/** What a batch has beside the columns that are stored, and the day. */
const WORKING_COLUMNS = 'ordinal, sent_ms, tombstone, session_hash';

const QUEUED_FIELDS = FIELD_LIST.filter(({ queued }) => queued);

/** DuckDB reads an amount, which travels as text, into a BIGINT exactly. */
const EVENT_TYPE = `STRUCT(${QUEUED_FIELDS.map(({ name, column }) => `"${name}" ${EVENT_COLUMNS[column]}`).join(', ')})`;

const CHARGE_LIST_TYPE = `STRUCT(
  journal VARCHAR, firstSequence BIGINT, acceptedAt BIGINT, budgetDay VARCHAR,
  ids VARCHAR[], campaignIds VARCHAR[], advertiserIds VARCHAR[], micros BIGINT[], userIds VARCHAR[],
  details ${EVENT_TYPE}[]
)`;

/** What a list of charges says of each of its spends. */
const CHARGE_VALUES: Partial<Record<keyof StoredEvent, string>> = {
  type: "'spend'",
  id: 'spend_id',
  at: 'coalesce(e."at", list_accepted_ms)',
  acceptedAt: 'list_accepted_ms',
  campaignId: 'spend_campaign_id',
  advertiserId: 'spend_advertiser_id',
  micros: 'spend_micros',
  userId: 'spend_user_id',
  charge: "journal || ':' || (first_sequence + place - 1)",
  budgetDay: 'coalesce(e.budgetDay, list_day)',
};

/** The columns that come from a message's event `e`, apart from those whose `values` are given. */
function queuedColumns(values: Partial<Record<string, string>>): string {
  const columns = QUEUED_FIELDS.map(({ name, column, fallback }) => {
    const value = values[name] ?? `e."${name}"`;
    return `${fallback ? `coalesce(${value}, '${fallback}')` : value} AS ${column}`;
  });
  return `(${values.at ?? 'e."at"'} // ${DAY_MS})::INTEGER AS day, ${columns.join(', ')}`;
}

/** The lines of `$path`, whose messages each have a list called `name`. */
function readMessages(name: string, itemType: string): string {
  return `SELECT number, message.sentAt AS sent_ms, unnest(message.${name}) AS item,
                 generate_subscripts(message.${name}, 1) AS position
          FROM read_json($path, format = 'newline_delimited',
                         columns = {number: 'BIGINT', message: 'STRUCT(sentAt BIGINT, ${name} ${itemType}[])'})`;
}

/** DuckDB holds buffers for each day that one statement writes, and those cannot spill. */
const DAYS_AT_ONCE = 64;

/** An event's `ordinal` is its message's number times this, plus its position from 1. */
export const ORDINALS_PER_MESSAGE = 1_000_000n;

export interface DaySpan {
  readonly day: number;
  /** Null if the batch has only spends on that day. */
  readonly firstOtherAt: bigint | null;
  readonly lastOtherAt: bigint | null;
  /** Null if the batch has no spend on that day. */
  readonly firstSpendAt: bigint | null;
  readonly lastSpendAt: bigint | null;
}

/** A line of the file that `loadBatch` reads. `body` is a message, as JSON on one line. */
export function batchLine(number: number, body: string): string {
  return `{"number":${number},"message":${body}}\n`;
}

/** Loads the events as they came, repeats included. An import marks them as its own, and `idPrefix` goes before every id. */
export async function loadBatch(
  session: Session,
  path: string,
  { importId = '', idPrefix = '' }: { readonly importId?: string; readonly idPrefix?: string } = {},
): Promise<void> {
  await session.query(
    `CREATE TEMP TABLE batch AS
     SELECT number * ${ORDINALS_PER_MESSAGE} + position AS ordinal, ${queuedColumns({ id: '$idPrefix || e.id' })},
            nullif($importId, '') AS import_id, NULL::BIGINT AS erased, ${ERASURE_COLUMNS}, sent_ms
     FROM (SELECT * RENAME (item AS e) FROM (${readMessages('events', EVENT_TYPE)}))`,
    { path, importId, idPrefix },
  );
}

/** Adds the spends of messages that hold lists of charges. */
export async function loadCharges(session: Session, path: string): Promise<void> {
  await session.query(
    `INSERT INTO batch BY NAME
     SELECT number * ${ORDINALS_PER_MESSAGE} + (position - 1) * ${MAX_CHARGES_PER_LIST} + place AS ordinal,
            ${queuedColumns(CHARGE_VALUES)}, sent_ms
     FROM (
       SELECT number, position, sent_ms, item.journal, item.firstSequence AS first_sequence,
              item.acceptedAt AS list_accepted_ms, item.budgetDay AS list_day, generate_subscripts(item.ids, 1) AS place,
              unnest(item.ids) AS spend_id, unnest(item.campaignIds) AS spend_campaign_id,
              unnest(item.advertiserIds) AS spend_advertiser_id,
              unnest(item.micros) AS spend_micros, unnest(item.userIds) AS spend_user_id, unnest(item.details) AS e
       FROM (${readMessages('charges', CHARGE_LIST_TYPE)})
     )`,
    { path },
  );
}

export function daySpans(session: Session): Promise<DaySpan[]> {
  return session.query<DaySpan>(
    `SELECT day, min(at_ms) FILTER (charge IS NULL) AS firstOtherAt, max(at_ms) FILTER (charge IS NULL) AS lastOtherAt,
            min(at_ms) FILTER (charge IS NOT NULL) AS firstSpendAt, max(at_ms) FILTER (charge IS NOT NULL) AS lastSpendAt
     FROM batch GROUP BY day`,
  );
}

/**
 * Writes the batch into a new folder, a file or a few for each day, and answers their paths. It keeps columns that it
 * does not know, which a restored file may bring from a later release.
 */
export async function writeBatch(session: Session, folder: string): Promise<string[]> {
  const days = await session.query<{ day: number }>('SELECT DISTINCT day FROM batch ORDER BY day');
  const written: string[] = [];
  for (const some of chunk(
    days.map(({ day }) => day),
    DAYS_AT_ONCE,
  )) {
    const [copied] = await session.query<{ Files: string[] }>(
      `COPY (SELECT * EXCLUDE (${WORKING_COLUMNS})
             FROM (FROM ${NO_EVENTS} UNION ALL BY NAME FROM batch WHERE day BETWEEN $first AND $last) ORDER BY at_ms)
       TO $folder (${PARQUET_OPTIONS}, PARTITION_BY (day), APPEND true, RETURN_FILES true)`,
      { folder, first: Math.min(...some), last: Math.max(...some) },
    );
    written.push(...(copied?.Files ?? []));
  }
  return written;
}
