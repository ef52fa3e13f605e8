import type { Session } from '#duckdb';
import { scanEvents } from '../fields/index.js';
import type { DaySpan } from './batch-sql.js';
import {
  PERSONAL_COLUMNS,
  buyerOf,
  differentContents,
  idScope,
  isOfOrder,
  isOrderWithoutUser,
  lastingId,
  nearAcrossMidnight,
  onSameDay,
  sameIdCases,
} from './event-identity.js';

// These steps reduce the session's table `batch` to the events that are new.

/** A sender that gives all its orders one id must not flood SQL. */
const MAX_CONFLICTS_PER_STEP = 1000;

/** The id with `{user}` for any person in it, since it is kept where no erasure reaches. */
const ID_WITHOUT_PERSON = ['batch', 'kept']
  .flatMap((row) => PERSONAL_COLUMNS.map((column) => `${row}.${column}`))
  .reduce((id, person) => `replace(${id}, coalesce(${person}, '{user}'), '{user}')`, 'batch.id');

/** An order that was dropped as a repeat, although it had another value. */
export interface FoundConflict {
  readonly id: string;
  readonly type: string;
  readonly at: bigint;
  readonly kept: bigint;
  readonly dropped: bigint;
}

/** What a batch has lost as repeats. */
export class Dropped {
  /** How many events differed from the one that stayed. */
  differing = 0;
  readonly conflicts: FoundConflict[] = [];
}

/** Drops the events that repeat an earlier one of the batch. */
export async function dropRepeats(session: Session, dropped: Dropped): Promise<void> {
  // An order without a user repeats that of any buyer. It must have gone before it can hide a second buyer's.
  for (const key of [idScope('batch'), `${idScope('batch')}, ${buyerOf('batch')}`]) {
    const [repeated] = await session.query<{ Count: bigint }>(
      'CREATE OR REPLACE TEMP TABLE repeated_ids AS SELECT id FROM batch GROUP BY id HAVING count(*) > 1',
    );
    if (repeated?.Count === 0n) return;
    const dropLater = async (when: string): Promise<number> => {
      await session.query(
        `CREATE OR REPLACE TEMP TABLE kept AS FROM batch WHERE id IN (FROM repeated_ids)
         QUALIFY row_number() OVER (PARTITION BY id, day, ${key} ORDER BY ordinal) = 1`,
      );
      return dropMatching(session, `${when} AND kept.ordinal < batch.ordinal`, dropped);
    };
    // Midnight comes first, so that a repeat of yesterday's event does not stand for today's.
    for (let count = 1; count > 0;) count = await dropLater(nearAcrossMidnight('kept', 'batch'));
    await dropLater(onSameDay('kept', 'batch'));
  }
}

/** Drops the events that the files hold. False if the files have none of the batch's ids. `salt` is the erasure gate's. */
export async function checkAgainst(
  session: Session,
  spans: readonly DaySpan[],
  paths: readonly string[],
  salt: string,
  dropped: Dropped,
): Promise<boolean> {
  if (paths.length === 0) return false;
  const ids = `SELECT id FROM batch UNION ALL SELECT ${lastingId('id')} FROM batch WHERE ${isOrderWithoutUser('batch')}`;
  const candidates = `${scanEvents('$paths')} WHERE ${mayBeRepeated(spans)} AND id IN (${ids})`;
  // Nearly always no id matches, and this reads little but that column.
  const matching = await session.query<{ filename: string }>(`SELECT DISTINCT filename FROM ${candidates}`, {
    paths,
    salt,
  });
  if (matching.length === 0) return false;
  await session.query(`CREATE OR REPLACE TEMP TABLE kept AS FROM ${candidates}`, {
    paths: matching.map(({ filename }) => filename),
    salt,
  });
  await session.query(
    `UPDATE batch SET id = ${lastingId('id')} WHERE ${isOrderWithoutUser('batch')} AND ${lastingId('id')} IN (SELECT id FROM kept)`,
    { salt },
  );
  for (const when of [onSameDay, nearAcrossMidnight])
    await dropMatching(session, when('kept', 'batch'), dropped);
  return true;
}

/** Drops the events that have the id of a row in the table `kept`, and meet `condition` with it. Answers how many. */
async function dropMatching(session: Session, condition: string, dropped: Dropped): Promise<number> {
  const pairs = sameIdCases('kept', 'batch').map(
    (
      sameId,
    ) => `SELECT batch.ordinal, batch.charge IS NULL AND ${differentContents('kept', 'batch')} AS differs,
                        if(${isOfOrder('batch')}, ${ID_WITHOUT_PERSON}, NULL) AS id, batch.type, batch.at_ms,
                        coalesce(kept.micros, 0) AS kept_micros, coalesce(batch.micros, 0) AS micros
                 FROM batch JOIN kept ON ${sameId} AND ${condition}`,
  );
  const [matched] = await session.query<{ Count: bigint }>(
    `CREATE OR REPLACE TEMP TABLE dropped AS
     SELECT ordinal, type, at_ms, micros, bool_and(differs) AS differs, min(id) AS id,
            if(bool_and(kept_micros <> micros), min(kept_micros), NULL) AS kept_micros
     FROM (${pairs.join(' UNION ALL ')}) GROUP BY ordinal, type, at_ms, micros`,
  );
  if (matched?.Count === 0n) return 0;
  await session.query('DELETE FROM batch WHERE ordinal IN (SELECT ordinal FROM dropped)');
  const [differing] = await session.query<{ n: bigint }>('SELECT count(*) AS n FROM dropped WHERE differs');
  dropped.differing += Number(differing?.n);
  if (differing?.n !== 0n)
    dropped.conflicts.push(
      ...(await session.query<FoundConflict>(
        `SELECT id, type, at_ms AS "at", kept_micros AS kept, micros AS dropped FROM dropped
         WHERE id IS NOT NULL AND kept_micros IS NOT NULL ORDER BY ordinal LIMIT ${MAX_CONFLICTS_PER_STEP}`,
      )),
    );
  return Number(matched?.Count);
}

/**
 * A spend that is delivered again has the same time, and files are sorted by time. So a batch of spends alone is checked
 * against a few row groups, however many spends its files hold.
 */
function mayBeRepeated(spans: readonly DaySpan[]): string {
  if (spans.some(({ firstOtherAt }) => firstOtherAt !== null)) return 'true';
  const times = spans.flatMap(({ firstSpendAt, lastSpendAt }) => [Number(firstSpendAt), Number(lastSpendAt)]);
  return `at_ms BETWEEN ${Math.min(...times)} AND ${Math.max(...times)}`;
}
