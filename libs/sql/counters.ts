import { Entity, type EntityManager } from 'typeorm';
import { IntegerColumn, TextColumn } from './columns.js';
import { insertOrIncrement } from './statements.js';

/** A sequence that only rises. */
@Entity('counters')
export class CounterRow {
  @TextColumn(191, { primary: true }) name!: string;
  @IntegerColumn() value!: number;
}

/**
 * Raises a named counter and answers its new value. The row stays locked until the transaction ends, so
 * this also serialises the transactions that share a name, and their values commit in order.
 */
export async function nextValue(db: EntityManager, name: string, by: number = 1): Promise<number> {
  await insertOrIncrement(db, CounterRow, { name }, 'value', by);
  return currentValue(db, name);
}

export async function currentValue(db: EntityManager, name: string): Promise<number> {
  return (await currentValues(db, [name])).get(name) ?? 0;
}

/** In plain SQL, since counters are polled. One that was never raised stands at 0. */
export async function currentValues(db: EntityManager, names: string[]): Promise<Map<string, number>> {
  const values = new Map(names.map((name) => [name, 0]));
  if (names.length === 0) return values;
  const rows = await db.query<{ name: string; value: number | string }[]>(
    `SELECT name, value FROM counters WHERE name IN (${names.map(() => '?').join()})`,
    names,
  );
  for (const { name, value } of rows) values.set(name, Number(value));
  return values;
}
