import { type EntityManager, In, MoreThan } from 'typeorm';
import { DAY_MS, chunk, localDay } from '#core';
import { ROWS_PER_STATEMENT, currentValue, nextValue } from '#sql';
import { ReconciliationRow } from './book-rows.js';

/** A campaign's day that has money under way. */
export interface OpenDay {
  readonly campaignId: string;
  readonly day: string;
}

const ENTRY_SEQUENCE = 'ledger-entries';
const BATCH_SEQUENCE = 'ledger-batches';
/** In days since 1970. */
const FINAL_DAY_COUNTER = 'ledger-final-day';

/** Makes the ledger's other writers wait until this transaction ends. Whatever books takes it first. */
export async function lockLedger(db: EntityManager): Promise<void> {
  await nextValue(db, ENTRY_SEQUENCE, 0);
}

/** The first of `count` new entry numbers. */
export async function reserveEntryNumbers(db: EntityManager, count: number): Promise<number> {
  return (await nextValue(db, ENTRY_SEQUENCE, count)) - count + 1;
}

export function lastBatch(db: EntityManager): Promise<number> {
  return currentValue(db, BATCH_SEQUENCE);
}

export function nextBatch(db: EntityManager): Promise<number> {
  return nextValue(db, BATCH_SEQUENCE);
}

/** The last day that any statement may have called final. */
export async function lastFinalDay(db: EntityManager): Promise<string> {
  return localDay((await currentValue(db, FINAL_DAY_COUNTER)) * DAY_MS, 'UTC').date;
}

export async function raiseLastFinalDay(db: EntityManager, day: string): Promise<void> {
  await lockLedger(db);
  const days = Date.parse(day) / DAY_MS - (await currentValue(db, FINAL_DAY_COUNTER));
  if (days > 0) await nextValue(db, FINAL_DAY_COUNTER, days);
}

/** Brings the next reconciling of open reconciliations forward. */
export async function reconcileBy(
  db: EntityManager,
  campaignIds: readonly string[],
  dueAt: number,
): Promise<void> {
  for (const some of chunk(campaignIds, ROWS_PER_STATEMENT))
    await db.update(
      ReconciliationRow,
      { campaignId: In(some), reconcileAt: MoreThan(dueAt) },
      { reconcileAt: dueAt },
    );
}
