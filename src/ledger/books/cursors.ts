import { Entity, type EntityManager, LessThan } from 'typeorm';
import { IntegerColumn, TextColumn } from '#sql';

export type CursorName = 'recent-repeats' | 'repeats' | 'budgets' | 'analytics';

/** How far one reader has come through the ledger's batches or entries. */
@Entity('ledger_cursors')
export class CursorRow {
  @TextColumn(32, { primary: true }) name!: CursorName;
  @IntegerColumn() position!: number;
}

export async function cursorPosition(db: EntityManager, name: CursorName): Promise<number> {
  // In plain SQL, since cursors are polled.
  const [{ position }] = await db.query<[{ position: number | string }]>(
    'SELECT position FROM ledger_cursors WHERE name = ?',
    [name],
  );
  return Number(position);
}

export async function advanceCursor(db: EntityManager, name: CursorName, position: number): Promise<void> {
  await db.update(CursorRow, { name, position: LessThan(position) }, { position });
}
