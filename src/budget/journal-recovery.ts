import type { Dynamo, Item, QueueClient } from '#aws';
import type { Clock, Micros } from '#core';
import { Metrics } from '#runtime';
import type { Sql } from '#sql';
import { EventPublisher, expectUntrackedMessages } from '../events/index.js';
import { advertiserIdOf, reconcileBy } from '../ledger/index.js';
import { isHeartbeatKey } from './journal/dynamo-heartbeat-store.js';
import { isJournalLost } from './journal/journal-lock.js';
import { SpendOutbox } from './journal/spend-outbox.js';
import { SqlJournalRegistry } from './journal/sql-journal-registry.js';
import { SqliteJournal } from './journal/sqlite-journal.js';
import { closeHolding } from './lease/budget.js';
import { type ItemUpgrade, fromBudgetItem } from './lease/budget-item.js';
import { BUDGET_TABLE, DynamoBudgetStore } from './lease/dynamo-budget-store.js';

// What an instance does with its journal when it starts after a crash, for the commands that have no instance.

export interface JournalSummary {
  readonly writer: string;
  readonly generation: number;
  readonly mayBeWrittenOff: boolean;
  readonly unsentSpends: number;
  /** The running total of each budget in which it may have a holding. */
  readonly totals: ReadonlyMap<string, Micros>;
}

export interface BudgetHolding {
  readonly budgetId: string;
  readonly writer: string;
  readonly reported: Micros;
  /** Whether the folder's journal may have accepted spend that neither the queue nor a settlement accounts for. */
  readonly needsJournal: boolean;
}

export async function summarizeJournal(path: string, nowMs: number): Promise<JournalSummary> {
  const journal = new SqliteJournal(path, nowMs);
  try {
    const totals = new Map(journal.registeredBudgets().map((id) => [id, journal.totalOf(id)]));
    return {
      writer: journal.writer,
      generation: journal.generation,
      mayBeWrittenOff: journal.mayBeWrittenOff,
      unsentSpends: journal.unsentCount,
      totals,
    };
  } finally {
    await journal.close();
  }
}

/** None, unless the item is a budget. */
export function budgetHoldingsIn(table: string, item: Item, upgrade: ItemUpgrade): BudgetHolding[] {
  if (table !== BUDGET_TABLE.name) return [];
  const budgetId = item.campaignId?.S ?? '';
  if (isHeartbeatKey(budgetId)) return [];
  const { holdings } = fromBudgetItem(item, upgrade);
  return Object.entries(holdings).map(([writer, { reported, lease, charged, durability }]) => ({
    budgetId,
    writer,
    reported,
    // An advertiser's holding is settled from those of its campaigns.
    needsJournal:
      advertiserIdOf(budgetId) === undefined && durability === 'disk' && (lease > 0n || charged === 0n),
  }));
}

/**
 * `lost` if workers have written the journal off, so that nothing in it counts. `outdated` if the stores have heard from
 * a later state of it, so that its totals would take spend back.
 */
export async function judgeJournal(
  sql: Sql,
  { writer, generation, mayBeWrittenOff, totals }: JournalSummary,
  holdings: readonly BudgetHolding[],
): Promise<'current' | 'lost' | 'outdated'> {
  // An export reads the database without migrating it, so the table or some of its columns may not be there.
  const [record] = await sql.run(async (db) =>
    (await db.queryRunner?.hasTable('journals'))
      ? db.query<{ generation: string | number; isLost?: number }[]>(
          'SELECT * FROM journals WHERE writer = ?',
          [writer],
        )
      : [],
  );
  if (isJournalLost({ mayBeWrittenOff }, record && { isLost: Boolean(record.isLost) })) return 'lost';
  const isBehind =
    Number(record?.generation ?? 0) > generation ||
    holdings.some(
      (holding) => holding.writer === writer && holding.reported > (totals.get(holding.budgetId) ?? -1n),
    );
  return isBehind ? 'outdated' : 'current';
}

/** Sends the journal's unsent spends, reports its totals, and returns its leases. It is safe to repeat. */
export async function reportJournal(
  path: string,
  { sql, dynamo, queues }: { readonly sql: Sql; readonly dynamo: Dynamo; readonly queues: QueueClient },
  upgrade: ItemUpgrade,
  clock: Clock,
): Promise<void> {
  const journal = new SqliteJournal(path, clock.now());
  try {
    await new SqlJournalRegistry(sql).add(journal.writer, null);
    await sql.run(expectUntrackedMessages);
    await new SpendOutbox(journal, new EventPublisher(queues, clock), clock, new Metrics()).drain();
    const budgets = new DynamoBudgetStore(dynamo);
    budgets.upgradeItem = upgrade;
    const budgetIds = journal.registeredBudgets();
    for (const budgetId of budgetIds) {
      await budgets.update(budgetId, (budget) => {
        const closed = closeHolding(budget, journal.writer, journal.totalOf(budgetId));
        return closed === budget ? undefined : closed;
      });
    }
    await sql.run((db) => reconcileBy(db, budgetIds, clock.now()));
  } finally {
    await journal.close();
  }
}
