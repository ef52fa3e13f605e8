import { Entity, type EntityManager, LessThan } from 'typeorm';
import { MINUTE_MS } from '#core';
import { IntegerColumn, TextColumn } from '#sql';

export type CursorName = 'recent-repeats' | 'repeats' | 'budgets' | 'analytics';

/** How far one reader has come through the ledger's batches or entries. */
@Entity('ledger_cursors')
export class CursorRow {
  @TextColumn(32, { primary: true }) name!: CursorName;
  @IntegerColumn() position!: number;
  /** The reader rests for `restMs` from then, and any worker may take it up afterwards. */
  @IntegerColumn() fromMs!: number;
  @IntegerColumn() restMs!: number;
}

const MIN_RUN_MS = 5000;

export async function cursorPosition(db: EntityManager, name: CursorName): Promise<number> {
  return (await db.findOneByOrFail(CursorRow, { name })).position;
}

/** The position, if it is behind `head`, has rested, and no other worker has just taken it up. That saves work, and is no lock. */
export async function acquireCursor(
  db: EntityManager,
  name: CursorName,
  head: number,
  nowMs: number,
): Promise<number | undefined> {
  const { position, fromMs, restMs } = await db.findOneByOrFail(CursorRow, { name });
  // A rest that starts well in the future was set by a clock that ran ahead.
  if (position >= head || (nowMs < fromMs + restMs && fromMs < nowMs + MINUTE_MS)) return undefined;
  const { affected } = await db.update(
    CursorRow,
    { name, fromMs },
    { fromMs: nowMs, restMs: Math.max(MIN_RUN_MS, restMs) },
  );
  return affected === 1 ? position : undefined;
}

export async function advanceCursor(
  db: EntityManager,
  name: CursorName,
  position: number,
  rest?: Pick<CursorRow, 'fromMs' | 'restMs'>,
): Promise<void> {
  await db.update(CursorRow, { name, position: LessThan(position) }, { position, ...rest });
}
