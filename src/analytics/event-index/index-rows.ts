import { Entity, type EntityManager } from 'typeorm';
import type { Lease } from '#runtime';
import { IntegerColumn, TextColumn, currentValue, findAllIn, nextValue } from '#sql';
import type { EventFile } from '../../events/index.js';
import type { Dictionary } from './layout.js';

/** The index of one event file. It goes after that file has. */
@Entity('event_indexes')
export class IndexRow {
  @TextColumn(36, { primary: true }) fileId!: string;
  @TextColumn(36) id!: string;
}

/** The entries of a dictionary whose numbers lie in one range. */
@Entity('dictionary_parts')
export class PartRow {
  @TextColumn(36, { primary: true }) id!: string;
  @TextColumn(16) dictionary!: Dictionary;
  @IntegerColumn() firstNumber!: number;
  @IntegerColumn() lastNumber!: number;
  @IntegerColumn() entries!: number;
}
export type Part = Readonly<PartRow>;

const REVISION_COUNTER = 'event-index';

/** Changes the index's rows. Only the holder of the index's lease may, since one writer at a time must give out numbers. */
export function commitToIndex(
  lease: Lease,
  change: (db: EntityManager) => Promise<unknown>,
): Promise<unknown> {
  return lease.commit(async (db) => {
    await nextValue(db, REVISION_COUNTER);
    return change(db);
  });
}

export interface IndexSnapshot {
  readonly revision: number;
  readonly indexes: readonly IndexRow[];
  readonly unindexed: readonly EventFile[];
  readonly parts: readonly Part[];
}

export function readParts(db: EntityManager): Promise<Part[]> {
  return db.find(PartRow, { order: { firstNumber: 'ASC' } });
}

/** The indexes of some files, with the dictionaries that they were numbered by. */
export async function readSnapshot(db: EntityManager, files: readonly EventFile[]): Promise<IndexSnapshot> {
  const readRevision = (): Promise<number> => currentValue(db, REVISION_COUNTER);
  for (;;) {
    const revision = await readRevision();
    const found = new Map(
      (
        await findAllIn(
          db,
          IndexRow,
          'fileId',
          files.map(({ id }) => id),
        )
      ).map((row) => [row.fileId, row]),
    );
    const parts = await readParts(db);
    if ((await readRevision()) !== revision) continue;
    const byTime = files.toSorted((first, second) => first.firstAt - second.firstAt);
    return {
      revision,
      parts,
      indexes: byTime.flatMap(({ id }) => found.get(id) ?? []),
      unindexed: byTime.filter(({ id }) => !found.has(id)),
    };
  }
}

export function partsOf(parts: readonly Part[], dictionary: Dictionary): Part[] {
  return parts.filter((part) => part.dictionary === dictionary);
}

export function nextNumber(parts: readonly Part[], dictionary: Dictionary): number {
  return (partsOf(parts, dictionary).at(-1)?.lastNumber ?? 0) + 1;
}
