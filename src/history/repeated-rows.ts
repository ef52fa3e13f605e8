import { DAY_MS, MINUTE_MS, formatInstant, formatMoney } from '#core';
import type { Parameters, Session } from '#duckdb';
import { InvalidFileError, quote } from '#tabular';
import type { ImportRemedy } from '../imports/index.js';
import {
  DETAIL_FIELDS,
  PERSONAL_COLUMNS,
  buyerOf,
  detailsOf,
  hasLostPerson,
  hasPersonalId,
  idScope,
  isAnonymous,
  isOrderWithoutUser,
  lastingId,
  sameDetails,
  sameIdCases,
  sameIdCasesInFiles,
  sameStoredEvent,
  scanEvents,
} from '../events/index.js';
import { lineOf } from './batch-lines.js';
import { type Period, describeImport } from './earlier-imports.js';
import { CONTENTS } from './event-totals.js';
import type { HistoryImport } from './history-rows.js';

// These steps drop the rows of the session's `batch` that repeat others, and refuse those that contradict others.
// What the file shares with earlier imports is left in the table `shared`, under the keys of the stored rows.
// The batch still names its erased users, but has them marked. `salt` is the erasure gate's.

/** A log has a resent event a moment later, and a spreadsheet drops the seconds. */
const SAME_TIME_MS = MINUTE_MS;
const MAX_REPORTED = 20;
/** The columns that two rows of one id must agree in, with their names in a file. An error names the first that differs. */
const DETAILS = new Map([['micros', 'value']]);
for (const { column, name } of DETAIL_FIELDS) DETAILS.set(column, DETAILS.get(column) ?? name);

/** Errors are stored, so they name an erased user's event as it would be stored. */
const SHOWN_ID = `if(batch.erased IS NOT NULL AND ${hasPersonalId('batch')}, ${lastingId('batch.id')}, batch.id)`;

type Details = Readonly<Record<string, string | bigint | null>>;

interface Conflict {
  readonly ordinal: bigint;
  readonly id: string;
  readonly at: bigint;
  readonly details: Details;
  readonly otherAt: bigint;
  readonly otherDetails: Details;
}

/** Drops the rows that repeat another of the file. */
export async function dropRepeatsInFile(session: Session, salt: string): Promise<void> {
  const [repeated] = await session.query<{ Count: bigint }>(
    'CREATE TEMP TABLE ids_in_file AS SELECT id FROM batch GROUP BY id HAVING count(*) > 1',
  );
  if (repeated?.Count === 0n) return;
  const own = `batch.ordinal, ${SHOWN_ID} AS id, batch.at_ms AS "at", ${detailsOf('batch')} AS details`;
  await dropAgreeing(
    session,
    `SELECT ${own}, lag(ordinal) OVER ids AS otherOrdinal, lag(at_ms) OVER ids AS otherAt,
            lag(${detailsOf('batch')}) OVER ids AS otherDetails
     FROM batch WHERE batch.id IN (FROM ids_in_file)
     WINDOW ids AS (PARTITION BY batch.id, ${idScope('batch')}, ${buyerOf('batch')} ORDER BY at_ms, ordinal)
     QUALIFY at_ms - otherAt < ${DAY_MS}`,
    salt,
  );
  // An order without a user repeats that of any buyer, and is compared with the likeliest.
  await dropAgreeing(
    session,
    `SELECT ${own}, other.ordinal AS otherOrdinal, other.at_ms AS otherAt, ${detailsOf('other')} AS otherDetails
     FROM batch JOIN batch other ON batch.id = other.id AND ${idScope('batch')} = ${idScope('other')}
     WHERE batch.user_id IS NULL AND ${buyerOf('other')} IS NOT NULL AND abs(batch.at_ms - other.at_ms) < ${DAY_MS}
     QUALIFY row_number() OVER (PARTITION BY batch.ordinal ORDER BY details IS DISTINCT FROM otherDetails, abs("at" - otherAt)) = 1`,
    salt,
  );
}

/** `repeats` selects rows as a `Conflict` has them, each with the ordinal of the row that it repeats. */
async function dropAgreeing(session: Session, repeats: string, salt: string): Promise<void> {
  await session.query(`CREATE OR REPLACE TEMP TABLE repeats AS ${repeats}`, { salt });
  const conflicts = await session.query<Conflict & { otherOrdinal: bigint }>(
    `FROM repeats WHERE abs("at" - otherAt) > ${SAME_TIME_MS} OR details IS DISTINCT FROM otherDetails
     ORDER BY ordinal LIMIT ${MAX_REPORTED}`,
  );
  refuse(conflicts, ({ otherOrdinal }) => `on line ${lineOf(otherOrdinal)}`, 'ignore_ids');
  await session.query('DELETE FROM batch WHERE ordinal IN (SELECT ordinal FROM repeats)');
}

/** For a file with ids. `paths` are the files that hold the events of `earlier`. Answers how many rows they had. */
export async function dropImportedIds(
  session: Session,
  paths: readonly string[],
  earlier: readonly HistoryImport[],
  salt: string,
): Promise<number> {
  // A stored event whose id an erasure has replaced gets it back, for the comparison.
  await session.query(
    `CREATE TEMP TABLE imported AS
     SELECT stored.* REPLACE (ids.id AS id) FROM (${importedRows()}) stored
     JOIN (SELECT id, id AS stored_id FROM batch
           UNION SELECT id, ${lastingId('id')} FROM batch WHERE ${hasPersonalId('batch')} OR ${isOrderWithoutUser('batch')}) ids ON stored.id = stored_id`,
    { paths, salt },
  );
  await createShared(session);
  let shared = 0;
  for (const sameId of sameIdCases('batch', 'stored'))
    shared += await dropShared(
      session,
      `batch JOIN imported stored ON ${sameId} AND ${sameDetails('stored', 'batch')}
         AND abs(batch.at_ms - stored.at_ms) <= ${SAME_TIME_MS}`,
    );
  const contradictions = sameIdCasesInFiles('batch', 'stored').map(
    (sameId) =>
      `SELECT batch.ordinal, ${SHOWN_ID} AS id, batch.at_ms AS "at", ${detailsOf('batch', hasLostPerson('stored', 'batch'))} AS details,
              stored.import_id AS importId, stored.at_ms AS otherAt, ${detailsOf('stored')} AS otherDetails
       FROM batch JOIN unshared stored ON ${sameId} AND abs(batch.at_ms - stored.at_ms) <= ${DAY_MS}`,
  );
  const conflicts = await session.query<Conflict & { importId: string }>(
    `WITH unshared AS (FROM imported ANTI JOIN shared ON ${sameStoredEvent('imported', 'shared')})
     ${contradictions.join(' UNION ALL ')} ORDER BY ordinal LIMIT ${MAX_REPORTED}`,
    { salt },
  );
  const placeOf = ({ importId }: { importId: string }): string =>
    `in ${describeImport(earlier.find(({ id }) => id === importId) ?? { id: importId, textDigest: null })}`;
  refuse(conflicts, placeOf, 'revert_earlier');
  return shared;
}

/** For a file without ids. Each imported event stands for one equal row: three rows against two events leave one. */
export async function dropImportedContents(
  session: Session,
  paths: readonly string[],
  { firstAt, lastAt }: Period,
): Promise<number> {
  const stored = `(${importedRows()} AND at_ms BETWEEN $firstAt AND $lastAt)`;
  const numbered = (rows: string): string =>
    `(SELECT *, row_number() OVER (PARTITION BY contents ORDER BY erased NULLS FIRST, id) AS nth
      FROM (SELECT *, ${CONTENTS} AS contents FROM (${rows})))`;
  const pairOff = (sent: string, imported: string): Promise<number> =>
    dropShared(session, `${numbered(sent)} batch JOIN ${numbered(imported)} stored USING (contents, nth)`, {
      paths,
      firstAt,
      lastAt,
    });
  await createShared(session);
  let shared = await pairOff('FROM batch', `FROM ${stored}`);

  // What is left may repeat events that have lost their person. Rows that are known to be erased users' come first.
  const withoutPerson = `SELECT * REPLACE (${PERSONAL_COLUMNS.map((column) => `NULL::VARCHAR AS ${column}`).join(', ')}) FROM batch`;
  const unpaired = `FROM ${stored} stored ANTI JOIN shared ON ${sameStoredEvent('stored', 'shared')} WHERE ${isAnonymous('stored')}`;
  const unpairedErased = `${unpaired} AND erased IS NOT NULL`;
  shared += await pairOff(
    `${withoutPerson} WHERE erased IS NOT NULL`,
    `${unpaired} AND stored.at_ms IN (SELECT at_ms FROM batch WHERE erased IS NOT NULL)`,
  );
  shared += await pairOff(
    `${withoutPerson} WHERE at_ms IN (SELECT stored.at_ms ${unpairedErased})`,
    unpairedErased,
  );
  return shared;
}

function importedRows(): string {
  return `FROM ${scanEvents('$paths')} WHERE import_id IS NOT NULL`;
}

async function createShared(session: Session): Promise<void> {
  await session.query(
    `CREATE TEMP TABLE shared AS SELECT ordinal, id, type, campaign_id, at_ms, micros, campaign_id AS own_campaign_id,
                                        false AS lacks_user, false AS lacks_session FROM batch LIMIT 0`,
  );
}

/** Moves rows from the batch to `shared`, and answers how many. `pairs` joins `batch` to `stored`. */
async function dropShared(session: Session, pairs: string, parameters?: Parameters): Promise<number> {
  const lacks = (column: string): string =>
    `stored.${column} IS NOT NULL AND batch.${column} IS DISTINCT FROM stored.${column}`;
  const [paired] = await session.query<{ Count: bigint }>(
    `INSERT INTO shared SELECT batch.ordinal, stored.id, stored.type, stored.campaign_id, stored.at_ms, stored.micros, batch.campaign_id,
                               ${lacks('user_id')}, ${lacks('session_id')}
     FROM ${pairs}`,
    parameters,
  );
  if (paired?.Count === 0n) return 0;
  const [dropped] = await session.query<{ Count: bigint }>(
    'DELETE FROM batch WHERE ordinal IN (SELECT ordinal FROM shared)',
  );
  return Number(dropped?.Count);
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
  const column = [...DETAILS.keys()].find((name) => details[name] !== otherDetails[name]);
  if (column === undefined) return ['the time', formatInstant(Number(at)), formatInstant(Number(otherAt))];
  const show = (value: Details[string] = null): string =>
    value === null ? 'empty' : typeof value === 'bigint' ? formatMoney(value) : quote(value);
  return [`the ${DETAILS.get(column)}`, show(details[column]), show(otherDetails[column])];
}
