import { type EntityManager, In } from 'typeorm';
import { chunk } from '#core';
import { ROWS_PER_STATEMENT } from '#sql';
import { ErasureRow } from './erasure-row.js';

/** A number of events that lose their ids, and the erasures that they lose them to. */
export interface ErasedEvents {
  readonly erasureIds: readonly string[];
  readonly events: number;
}

/** Adds to the erasures' counts. Call it in the transaction that lists the events' new files, so that each counts once. */
export async function countErasedEvents(db: EntityManager, erased: readonly ErasedEvents[]): Promise<void> {
  const totals = new Map<string, number>();
  for (const { erasureIds, events } of erased)
    for (const id of erasureIds) totals.set(id, (totals.get(id) ?? 0) + events);
  for (const [events, ids] of Map.groupBy(totals.keys(), (id) => totals.get(id) ?? 0))
    for (const some of chunk(ids, ROWS_PER_STATEMENT))
      await db.increment(ErasureRow, { id: In(some) }, 'removedEvents', events);
}
