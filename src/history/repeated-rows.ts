import { DAY_MS, MINUTE_MS, formatInstant, formatMoney } from '#core';
import type { Parameters, Session } from '#duckdb';
import { InvalidFileError, quote } from '#tabular';
import type { ImportRemedy } from '../imports/index.js';
import { respelled, sameId, scanEvents } from '../events/index.js';
import { lineOf } from './batch-lines.js';
import { type Period, describeImport } from './earlier-imports.js';
import { CONTENTS } from './event-totals.js';
import type { HistoryImport } from './history-rows.js';

// These steps drop the rows of the session's `batch` that repeat others, and refuse those that contradict others.
// What the file shares with earlier imports is left in the table `shared`, under the keys of the stored rows.

/** A log has a resent event a moment later, and a spreadsheet drops the seconds. */
const SAME_TIME_MS = MINUTE_MS;
const MAX_REPORTED = 20;
/** The columns that two rows of one id must agree in, with their names in a file. */
const DETAILS = {
  micros: 'value',
  user_id: 'userId',
  session_id: 'sessionId',
  campaign_id: 'campaignId',
  domain: 'domain',
  url: 'url',
  category: 'category',
  device: 'device',
} as const;

type Details = Record<keyof typeof DETAILS, string | bigint | null>;

interface Conflict {
  readonly ordinal: bigint;
  readonly id: string;
  readonly at: bigint;
  readonly details: Details;
  readonly otherAt: bigint;
  readonly otherDetails: Details;
}

/** Answers how many rows repeated an earlier one of the file. */
export async function dropRepeatsInFile(session: Session): Promise<number> {
  const [repeats] = await session.query<{ Count: bigint }>(
    `CREATE TEMP TABLE repeats AS
     SELECT ordinal, id, at_ms AS "at", ${detailsOf('batch')} AS details, lag(ordinal) OVER ids AS otherOrdinal,
            lag(at_ms) OVER ids AS otherAt, lag(${detailsOf('batch')}) OVER ids AS otherDetails
     FROM batch WHERE id IN (SELECT id FROM batch GROUP BY id HAVING count(*) > 1)
     WINDOW ids AS (PARTITION BY id, type, campaign_id ORDER BY at_ms, ordinal)
     QUALIFY at_ms - otherAt < ${DAY_MS}`,
  );
  if (repeats?.Count === 0n) return 0;
  const conflicts = await session.query<Conflict & { otherOrdinal: bigint }>(
    `FROM repeats WHERE "at" - otherAt > ${SAME_TIME_MS} OR details IS DISTINCT FROM otherDetails
     ORDER BY ordinal LIMIT ${MAX_REPORTED}`,
  );
  refuse(conflicts, ({ otherOrdinal }) => `on line ${lineOf(otherOrdinal)}`, 'ignore_ids');
  await session.query('DELETE FROM batch WHERE ordinal IN (SELECT ordinal FROM repeats)');
  return Number(repeats?.Count);
}

/** For a file with ids. `paths` are the files that hold the events of `earlier`. Answers how many rows they had. */
export async function dropImportedIds(
  session: Session,
  paths: readonly string[],
  earlier: readonly HistoryImport[],
): Promise<number> {
  await session.query(`CREATE TEMP TABLE imported AS ${importedRows()} AND id IN (SELECT id FROM batch)`, {
    paths,
  });
  const shared = await dropShared(
    session,
    `batch JOIN imported stored ON ${sameId('batch', 'stored')} AND ${detailsOf('batch')} IS NOT DISTINCT FROM ${detailsOf('stored')}
       AND abs(batch.at_ms - stored.at_ms) <= ${SAME_TIME_MS}`,
  );
  // An id under another campaign is another event, but one that has only gained or lost its campaign is not.
  const conflicts = await session.query<Conflict & { importId: string }>(
    `SELECT batch.ordinal, batch.id, batch.at_ms AS "at", ${detailsOf('batch')} AS details,
            stored.import_id AS importId, stored.at_ms AS otherAt, ${detailsOf('stored')} AS otherDetails
     FROM batch JOIN (FROM imported ANTI JOIN shared ON ${sameRow('imported', 'shared')}) stored
       ON batch.id = stored.id AND batch.type = stored.type AND coalesce(batch.campaign_id = stored.campaign_id, true)
       AND abs(batch.at_ms - stored.at_ms) <= ${DAY_MS}
     ORDER BY batch.ordinal LIMIT ${MAX_REPORTED}`,
  );
  const placeOf = ({ importId }: { importId: string }): string =>
    `in ${describeImport(earlier.find(({ id }) => id === importId) ?? { id: importId, textDigest: null })}`;
  refuse(conflicts, placeOf, 'revert_earlier');
  return shared;
}

/** For a file without ids. Each imported event stands for one equal row: three rows against two events leave one. */
export function dropImportedContents(
  session: Session,
  paths: readonly string[],
  { firstAt, lastAt }: Period,
): Promise<number> {
  const numbered = (source: string): string =>
    `(SELECT *, row_number() OVER (PARTITION BY contents ORDER BY id) AS nth
      FROM (SELECT *, ${CONTENTS} AS contents FROM ${source}))`;
  return dropShared(
    session,
    `${numbered('batch')} batch JOIN ${numbered(`(${importedRows()} AND at_ms BETWEEN $firstAt AND $lastAt)`)} stored USING (contents, nth)`,
    { paths, firstAt, lastAt },
  );
}

/** Whether two rows are the same stored event. */
export function sameRow(first: string, second: string): string {
  return `${first}.id = ${second}.id AND ${first}.type = ${second}.type AND ${first}.at_ms = ${second}.at_ms
          AND ${first}.campaign_id IS NOT DISTINCT FROM ${second}.campaign_id`;
}

function importedRows(): string {
  return `FROM ${inCurrentSpelling(scanEvents('$paths'))} WHERE import_id IS NOT NULL`;
}

/** Stored events, with their pages spelled as a file's would now be. */
export function inCurrentSpelling(source: string): string {
  return `(SELECT * REPLACE (${respelled('domain')} AS domain, ${respelled('url')} AS url) FROM ${source})`;
}

/** `pairs` joins `batch` to `stored`. */
async function dropShared(session: Session, pairs: string, parameters?: Parameters): Promise<number> {
  await session.query(
    `CREATE TEMP TABLE shared AS SELECT batch.ordinal, stored.id, stored.type, stored.campaign_id, stored.at_ms FROM ${pairs}`,
    parameters,
  );
  const [dropped] = await session.query<{ Count: bigint }>(
    'DELETE FROM batch WHERE ordinal IN (SELECT ordinal FROM shared)',
  );
  return Number(dropped?.Count);
}

function detailsOf(row: string): string {
  return `struct_pack(${Object.keys(DETAILS)
    .map((column) => `${column} := ${row}.${column}`)
    .join(', ')})`;
}

function refuse<Found extends Conflict>(
  conflicts: readonly Found[],
  placeOf: (conflict: Found) => string,
  remedy: ImportRemedy,
): void {
  if (conflicts.length === 0) return;
  throw new InvalidFileError(
    conflicts.map((conflict) => {
      const [field, here, there] = firstDifference(conflict);
      return {
        line: lineOf(conflict.ordinal),
        message: `The id ${quote(conflict.id)} has ${field} ${here} here, and ${there} ${placeOf(conflict)}. An id counts once.`,
        remedy,
      };
    }),
  );
}

function firstDifference({
  at,
  details,
  otherAt,
  otherDetails,
}: Conflict): [field: string, here: string, there: string] {
  const column = (Object.keys(DETAILS) as (keyof Details)[]).find(
    (name) => details[name] !== otherDetails[name],
  );
  if (column === undefined) return ['the time', formatInstant(Number(at)), formatInstant(Number(otherAt))];
  const show = (value: Details[keyof Details]): string =>
    value === null ? 'empty' : typeof value === 'bigint' ? formatMoney(value) : quote(value);
  return [`the ${DETAILS[column]}`, show(details[column]), show(otherDetails[column])];
}
