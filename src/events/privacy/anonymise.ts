import type { Session } from '#duckdb';
import type { Sql } from '#sql';
import { tombstoneSalt, tombstonesSince } from '../../privacy/index.js';

/**
 * What an erased user's event keeps in place of each column, in DuckDB's SQL. An event's own id may have been made
 * from the user's, as a claim's is. Its stand-in is the same each time, so that a repeat is still known. A spend's id
 * belongs to the ledger.
 */
export const ANONYMISED = {
  id: "if(charge IS NULL AND contains(id, user_id), 'erased:' || md5($salt || id), id)",
  user_id: 'NULL',
  session_id: 'NULL',
} as const;

/** Takes erased users out of the session's batch, where their events are from before the erasure. Answers whether any were. */
export async function anonymiseBatch(session: Session, sql: Sql): Promise<boolean> {
  const from = 'least(at_ms, sent_ms)';
  const [oldest] = await session.query<{ at: number | null }>(
    `SELECT min(${from})::DOUBLE AS "at" FROM batch`,
  );
  const tombstones = await sql.run((db) => tombstonesSince(db, oldest?.at ?? Number.MAX_SAFE_INTEGER));
  if (tombstones.length === 0) return false;
  const [updated] = await session.query<{ Count: bigint }>(
    `UPDATE batch SET ${Object.entries(ANONYMISED)
      .map(([column, value]) => `${column} = ${value}`)
      .join(', ')}
     FROM (SELECT user_hash, max(erased_at) AS erased_at FROM (SELECT unnest($hashes) AS user_hash, unnest($times) AS erased_at) GROUP BY ALL)
     WHERE md5($salt || user_id) = user_hash AND ${from} <= erased_at`,
    {
      salt: await sql.run(tombstoneSalt),
      hashes: tombstones.map(({ userHash }) => userHash),
      times: tombstones.map(({ erasedAt }) => erasedAt),
    },
  );
  return Number(updated?.Count) > 0;
}
