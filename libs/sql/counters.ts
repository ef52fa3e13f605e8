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
  return (await db.findOneBy(CounterRow, { name }))?.value ?? 0;
}
