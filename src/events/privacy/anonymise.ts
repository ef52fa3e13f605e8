import type { Session } from '#duckdb';
import {
  type ErasedEvents,
  type ErasureGate,
  type LateSession,
  MAX_LOOKUPS,
  SUBJECT_PREFIXES,
  UNENDED,
} from '../../privacy/index.js';
import { PERSONAL_COLUMNS, hasPersonalId, lastingId } from '../ingest/event-identity.js';

// How events lose their erased users, in DuckDB's SQL. The fragments take the gate's salt in `$salt`, and read the
// session's table `erased_subjects`, which has each erased subject with the last instant that its erasure covers.

const { user: USER, session: SESSION } = SUBJECT_PREFIXES;

/** Whom an event is about: its user, or else its session, which may be an erased user's. */
const SUBJECT = `coalesce('${USER}' || user_id, '${SESSION}' || session_id)`;

export const SESSION_HASH = `md5($salt || '${SESSION}' || session_id)`;

/** A sender's clock may be ahead, so an event is also from before an erasure if it was sent before it. */
const BATCH_KNOWN_AT = 'least(at_ms, sent_ms)';

/** What an erased event, called `events`, has in place of each column. */
const ANONYMISED = [
  ['id', `if(${hasPersonalId('events')}, ${lastingId('id')}, id)`],
  ['erased', '1'],
  ...PERSONAL_COLUMNS.map((column) => [column, 'NULL']),
];

/** The condition that joins an event to the row of `erased_subjects` that covers it. */
export function isErased(knownAt: string): string {
  return `${SUBJECT} = subject AND ${knownAt} <= until_ms`;
}

/** The events of `source`, with the erased users taken out. */
export function anonymised(source: string): string {
  const replaced = ANONYMISED.map(
    ([column, value]) => `if(subject IS NULL, ${column}, ${value}) AS ${column}`,
  );
  return `SELECT events.* REPLACE (${replaced.join(', ')}) FROM ${source} events LEFT JOIN erased_subjects ON ${isErased('at_ms')}`;
}

/** Makes the table `erased_subjects` from users with the last instants that are erased, and the sessions of a running pass. */
export async function loadErased(
  session: Session,
  users: ReadonlyMap<string, number>,
  sessionIds: readonly string[] = [],
): Promise<void> {
  const subjects = [...Array.from(users.keys(), (id) => USER + id), ...sessionIds.map((id) => SESSION + id)];
  await session.query(
    'CREATE OR REPLACE TEMP TABLE erased_subjects AS SELECT unnest($subjects) AS subject, unnest($times) AS until_ms',
    { subjects, times: [...users.values(), ...sessionIds.map(() => UNENDED)] },
  );
}

/**
 * Makes the table `erased_subjects` from the tombstones that the session's batch meets, each with its `hash`. `erasedUntil`
 * is from the gate's check. Answers false, and makes no table, if it meets none.
 */
async function findErased(
  session: Session,
  gate: ErasureGate,
  erasedUntil: number | undefined,
): Promise<boolean> {
  if (erasedUntil === undefined) return false;
  const parameters = { erasedUntil, salt: await gate.salt() };
  const [{ Count: count = 0n } = {}] = await session.query<{ Count?: bigint }>(
    `CREATE OR REPLACE TEMP TABLE batch_subjects AS
     SELECT subject, md5($salt || subject) AS hash, min(known_ms) AS known_ms
     FROM (SELECT ${SUBJECT} AS subject, ${BATCH_KNOWN_AT} AS known_ms FROM batch)
     WHERE subject IS NOT NULL AND known_ms <= $erasedUntil GROUP BY subject`,
    parameters,
  );
  if (count === 0n) return false;
  // With more than the gate looks up one by one, it gives all the tombstones since the oldest.
  const oldest = await session.query<{ hash: string; knownAt: bigint }>(
    `SELECT hash, known_ms AS knownAt FROM batch_subjects ORDER BY known_ms LIMIT ${MAX_LOOKUPS + 1}`,
  );
  const hashes = oldest.map(({ hash }) => hash);
  const tombstones = await gate.tombstones(hashes, Number(oldest[0]?.knownAt));
  if (tombstones.size === 0) return false;
  // The batch may link further sessions to an erased user.
  const [found] = await session.query<{ Count: bigint }>(
    `CREATE OR REPLACE TEMP TABLE erased_subjects AS
     WITH erased_subjects AS (
       SELECT subject, until_ms, hash FROM batch_subjects JOIN (SELECT unnest($hashes) AS hash, unnest($times) AS until_ms) USING (hash)
       WHERE known_ms <= until_ms)
     SELECT subject, max(until_ms) AS until_ms, arg_max(hash, until_ms) AS hash FROM (
       FROM erased_subjects UNION ALL
       SELECT '${SESSION}' || session_id, until_ms, hash FROM batch JOIN erased_subjects ON ${isErased(BATCH_KNOWN_AT)} WHERE session_id IS NOT NULL)
     GROUP BY subject`,
    { hashes: [...tombstones.keys()], times: [...tombstones.values()] },
  );
  return Number(found?.Count) > 0;
}

/** Sets `erased` in the events that `anonymiseBatch` would change, and leaves their ids, for a comparison that needs both. */
export async function markErased(session: Session, gate: ErasureGate): Promise<void> {
  if (await findErased(session, gate, (await gate.check()).erasedUntil))
    await session.query(`UPDATE batch SET erased = 1 FROM erased_subjects WHERE ${isErased(BATCH_KNOWN_AT)}`);
}

/** Takes erased users out of those events of the session's batch that are from before the erasure. Answers whether there were any. */
export async function anonymiseBatch(
  session: Session,
  gate: ErasureGate,
  erasedUntil: number | undefined,
): Promise<boolean> {
  if (!(await findErased(session, gate, erasedUntil))) return false;
  await session.query(
    `UPDATE batch events SET ${ANONYMISED.map(([column, value]) => `${column} = ${value}`).join(', ')},
       tombstone = hash, session_hash = if(user_id IS NULL, NULL, ${SESSION_HASH})
     FROM erased_subjects WHERE ${isErased(BATCH_KNOWN_AT)}`,
    { salt: await gate.salt() },
  );
  return true;
}

/**
 * What `anonymiseBatch` has changed among the events that are still in the batch. `lateSessions` are those that it took
 * from events with a user, and that no tombstone covers as far as that user's does.
 */
export async function erasedInBatch(
  session: Session,
  gate: ErasureGate,
): Promise<{ events: ErasedEvents[]; lateSessions: LateSession[] }> {
  const groups = await session.query<{ tombstone: string; sessionHash: string | null; events: bigint }>(
    `SELECT tombstone, session_hash AS sessionHash, count(*) AS events FROM batch
     WHERE tombstone IS NOT NULL GROUP BY tombstone, session_hash`,
  );
  const tombstones = [...new Set(groups.map(({ tombstone }) => tombstone))];
  const erasureIds = await gate.erasureIds(tombstones);
  const sessionHashes = groups.flatMap(({ sessionHash }) => sessionHash ?? []);
  const erasedUntil = await gate.tombstones(
    sessionHashes.length > 0 ? [...tombstones, ...sessionHashes] : [],
    0,
  );
  return {
    events: groups.map(({ tombstone, events }) => ({
      erasureIds: erasureIds.get(tombstone) ?? [],
      events: Number(events),
    })),
    lateSessions: groups.flatMap(({ tombstone, sessionHash }) =>
      sessionHash !== null && (erasedUntil.get(sessionHash) ?? 0) < (erasedUntil.get(tombstone) ?? 0)
        ? { sessionHash, erasureIds: erasureIds.get(tombstone) ?? [] }
        : [],
    ),
  };
}
