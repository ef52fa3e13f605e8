import { type EntityManager, In, IsNull, LessThanOrEqual, MoreThan, type ObjectType } from 'typeorm';
import { DAY_MS, MINUTE_MS, chunk } from '#core';
import type { Lease } from '#runtime';
import { ROWS_PER_STATEMENT, type Sql, hasRow, insertIfAbsent } from '#sql';
import {
  type AdvertiserReconciliation,
  AdvertiserReconciliationRow,
  ReconciliationRow,
} from './book-rows.js';
import { advertiserIdOf } from './budget-id.js';

// When each budget is next compared with the ledger. Campaigns and advertisers each have a table with `reconcileAt`.

/** A budget whose reconciling fails is due again after this long, so that it does not crowd out the others. */
const RETRY_MS = MINUTE_MS;
/** Every budget is due by the end of its day. A time that is further off was set by a clock that ran ahead. */
const MAX_WAIT_MS = 1.1 * DAY_MS;

interface Due {
  reconcileAt: number | null;
}

export function newAdvertiserReconciliation(advertiserId: string): AdvertiserReconciliation {
  return { advertiserId, adjustment: 0n, revision: 0, reconcileAt: null };
}

/** Has these budgets reconciled by `dueAt` at the latest, and idle ones at once, since they have changed. */
export async function reconcileBy(
  db: EntityManager,
  budgetIds: readonly string[],
  dueAt: number,
): Promise<void> {
  const advertiserIds = budgetIds.flatMap((id) => advertiserIdOf(id) ?? []);
  const campaignIds = budgetIds.filter((id) => advertiserIdOf(id) === undefined);
  await insertIfAbsent(db, AdvertiserReconciliationRow, advertiserIds.map(newAdvertiserReconciliation));
  const bringForward = async (
    entity: ObjectType<Due>,
    key: string,
    ids: readonly string[],
  ): Promise<void> => {
    for (const some of chunk(ids, ROWS_PER_STATEMENT)) {
      await db.update(entity, { [key]: In(some), reconcileAt: MoreThan(dueAt) }, { reconcileAt: dueAt });
      await db.update(entity, { [key]: In(some), reconcileAt: IsNull() }, { reconcileAt: 0 });
    }
  };
  await bringForward(ReconciliationRow, 'campaignId', campaignIds);
  await bringForward(AdvertiserReconciliationRow, 'advertiserId', advertiserIds);
}

export async function isAnyBudgetDue(db: EntityManager, nowMs: number): Promise<boolean> {
  const hasDue = (table: string): Promise<boolean> =>
    hasRow(db, `${table} WHERE reconcileAt <= ? OR reconcileAt > ?`, [nowMs, nowMs + MAX_WAIT_MS]);
  return (await hasDue('ledger_accounts')) || hasDue('ledger_advertisers');
}

/** The rows that have been due the longest. They are not due again for a while, unless their budgets change. */
export async function takeDue<Row extends Due>(
  sql: Sql,
  lease: Lease,
  entity: ObjectType<Row>,
  { count, nowMs }: { readonly count: number; readonly nowMs: number },
): Promise<Row[]> {
  const table: ObjectType<Due> = entity;
  const where = [{ reconcileAt: LessThanOrEqual(nowMs) }, { reconcileAt: MoreThan(nowMs + MAX_WAIT_MS) }];
  const due = await sql.run((db) => db.find(table, { where, order: { reconcileAt: 'ASC' }, take: count }));
  const reconcileAt = nowMs + RETRY_MS;
  if (due.length > 0)
    await lease.commit((db) =>
      db.update(
        table,
        due.map((row) => db.getId(table, row) as string),
        { reconcileAt },
      ),
    );
  return due.map((row) => Object.assign(row as Row, { reconcileAt }));
}
