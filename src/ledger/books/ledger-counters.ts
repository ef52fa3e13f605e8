import { type EntityManager, In, IsNull, MoreThan } from 'typeorm';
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
/** Holds `lastFinalDay`, in days since 1970. */
const FINAL_DAY_COUNTER = 'ledger-final-day';

/** Makes the ledger's other writers wait until this transaction ends. Every transaction that changes the ledger calls it first. */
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

/** The last day that a statement of all campaigns has called final. It also holds for campaigns that are made later. */
export async function lastFinalDay(db: EntityManager): Promise<string> {
  return localDay((await currentValue(db, FINAL_DAY_COUNTER)) * DAY_MS, 'UTC').date;
}

/** The caller must hold the ledger's lock. */
export async function raiseLastFinalDay(db: EntityManager, day: string): Promise<void> {
  const days = Date.parse(day) / DAY_MS - (await currentValue(db, FINAL_DAY_COUNTER));
  if (days > 0) await nextValue(db, FINAL_DAY_COUNTER, days);
}

/** Has these campaigns reconciled by `dueAt` at the latest, and idle ones at once, since their budgets have changed. */
export async function reconcileBy(
  db: EntityManager,
  campaignIds: readonly string[],
  dueAt: number,
): Promise<void> {
  for (const some of chunk(campaignIds, ROWS_PER_STATEMENT)) {
    const campaignId = In(some);
    await db.update(ReconciliationRow, { campaignId, reconcileAt: MoreThan(dueAt) }, { reconcileAt: dueAt });
    await db.update(ReconciliationRow, { campaignId, reconcileAt: IsNull() }, { reconcileAt: 0 });
  }
}
