import { type EntityManager, In, IsNull, LessThan, MoreThan, Not } from 'typeorm';
import { CommitConflictError } from './catalog.js';
import { type EventFile, EventFileRow } from './file-rows.js';

// Each batch's file is marked until the ledger has read its spends. A merged file is not, so none is read twice.

/** Which rows are spends that an instance accepted, in DuckDB's SQL. */
export const ACCEPTED_SPEND_CONDITION = 'budget_day IS NOT NULL';

/** The newest first, so that new spend does not wait behind a backlog. */
export function filesWithUnreadSpends(db: EntityManager, count: number): Promise<EventFile[]> {
  return db.find(EventFileRow, {
    where: { spendsFrom: MoreThan(0) },
    order: { spendsFrom: 'DESC' },
    take: count,
  });
}

export function hasUnreadSpendsBefore(db: EntityManager, instantMs: number): Promise<boolean> {
  return db.existsBy(EventFileRow, { spendsFrom: LessThan(instantMs) });
}

/** Throws if another reader was first. */
export async function markSpendsRead(db: EntityManager, files: readonly EventFile[]): Promise<void> {
  const unread = { id: In(files.map(({ id }) => id)), spendsFrom: Not(IsNull()) };
  if ((await db.update(EventFileRow, unread, { spendsFrom: null })).affected !== files.length)
    throw new CommitConflictError();
}
