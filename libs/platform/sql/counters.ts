import { Entity, type EntityManager } from 'typeorm';
import { IntegerColumn, TextColumn } from './columns.js';
import { insertIfAbsent } from './statements.js';

@Entity('counters')
export class CounterRow {
  @TextColumn(191, { primary: true }) name!: string;
  @IntegerColumn() value!: number;
}

/**
 * Raises a named counter and answers its new value. The row stays locked until the transaction ends, so
 * this also serialises the transactions that share a name, and their values commit in order.
 */
export async function nextValue(db: EntityManager, name: string): Promise<number> {
  const onConflict =
    db.dataSource.options.type === 'mysql' ? 'ON DUPLICATE KEY UPDATE' : 'ON CONFLICT (name) DO UPDATE SET';
  await db.query(`INSERT INTO counters (name, value) VALUES (?, 1) ${onConflict} value = value + 1`, [name]);
  return currentValue(db, name);
}

export async function currentValue(db: EntityManager, name: string): Promise<number> {
  return (await db.findOneBy(CounterRow, { name }))?.value ?? 0;
}

export async function setValue(db: EntityManager, name: string, value: number): Promise<void> {
  await db.upsert(CounterRow, { name, value }, ['name']);
}

/** True for one caller in each interval. The counter holds the time of the next turn. */
export async function takeTurn(
  db: EntityManager,
  task: string,
  nowMs: number,
  intervalMs: number,
): Promise<boolean> {
  const name = `turn:${task}`;
  const turn = await db.findOneBy(CounterRow, { name });
  if (turn === null) await insertIfAbsent(db, CounterRow, [{ name, value: 0 }]);
  const dueAt = turn?.value ?? 0;
  // A turn further off than that was set by a clock that ran ahead, and would stall the whole fleet.
  if (dueAt > nowMs && dueAt <= nowMs + 2 * intervalMs) return false;
  const { affected } = await db.update(CounterRow, { name, value: dueAt }, { value: nowMs + intervalMs });
  return affected === 1;
}
