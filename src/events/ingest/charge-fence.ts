import type { Session } from '#duckdb';
import type { TransactionHook } from '#jobs';
import type { Sql } from '#sql';
import { unfencedJournals } from '../watermark/journal-rows.js';
import type { MessageOrigin } from '../watermark/sender-rows.js';
import { ORDINALS_PER_MESSAGE } from './batch-sql.js';

const WRITER = "split_part(charge, ':', 1)";

export interface FenceCheck {
  /** How many charges were dropped. */
  readonly dropped: number;
  /** Call it under the catalog's lock, in the transaction that commits the batch. It rejects if a fence has come since. */
  readonly assertCurrent: TransactionHook;
}

/**
 * Drops the batch's charges from journals that have been written off. A journal is fenced only after the wait for all that
 * the queue had confirmed in time, so these are second deliveries, or spends whose callers got 503.
 * A message that names no sender is not tied to a registered journal, and is left alone.
 */
export async function dropFencedCharges(
  session: Session,
  sql: Sql,
  messages: readonly MessageOrigin[],
): Promise<FenceCheck> {
  const exempt = messages.flatMap(({ sender }, number) => (sender === undefined ? [number] : []));
  const isCharge = `budget_day IS NOT NULL AND charge IS NOT NULL
                    AND ordinal // ${ORDINALS_PER_MESSAGE} NOT IN (${[-1, ...exempt].join(', ')})`;
  const found = await session.query<{ writer: string; charges: number }>(
    `SELECT ${WRITER} AS writer, count(*)::DOUBLE AS charges FROM batch WHERE ${isCharge} GROUP BY ALL`,
  );
  if (found.length === 0) return { dropped: 0, assertCurrent: () => Promise.resolve() };
  const writers = found.map(({ writer }) => writer);
  const open = await sql.run((db) => unfencedJournals(db, writers));
  let dropped = 0;
  for (const { writer, charges } of found.filter(({ writer: each }) => !open.has(each))) {
    await session.query(`DELETE FROM batch WHERE ${isCharge} AND ${WRITER} = $writer`, { writer });
    dropped += charges;
  }
  return {
    dropped,
    assertCurrent: async (db) => {
      if ((await unfencedJournals(db, [...open])).size < open.size)
        throw new Error('A data folder was written off while its charges were being ingested.');
    },
  };
}
