import type { EntityManager } from 'typeorm';
import { DAY_MS, localDay } from '#core';
import { currentValue, nextValue } from '#sql';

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
