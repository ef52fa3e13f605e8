import { type EntityManager, In, MoreThan } from 'typeorm';
import { chunk } from '#core';
import { ROWS_PER_STATEMENT, currentValue, nextValue } from '#sql';
import { AccountRow } from './book-rows.js';

/** A campaign's day that has money under way. */
export interface OpenDay {
  readonly campaignId: string;
  readonly day: string;
}

const ENTRY_SEQUENCE = 'ledger-entries';
const BATCH_SEQUENCE = 'ledger-batches';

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

/** Brings the next reconciling of open accounts forward. */
export async function reconcileBy(
  db: EntityManager,
  campaignIds: readonly string[],
  dueAt: number,
): Promise<void> {
  for (const some of chunk(campaignIds, ROWS_PER_STATEMENT))
    await db.update(
      AccountRow,
      { campaignId: In(some), reconcileAt: MoreThan(dueAt) },
      { reconcileAt: dueAt },
    );
}
