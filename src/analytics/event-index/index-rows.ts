import { Entity, type EntityManager, Index, IsNull } from 'typeorm';
import { CatalogRow } from '#catalog';
import type { Lease } from '#runtime';
import { IntegerColumn, TextColumn, currentValue, findAllIn, nextValue } from '#sql';
import { type EventFile, leaseOn } from '../../events/index.js';
import type { Dictionary } from './layout.js';

/** The index of one event file. It goes after that file has. */
@Entity('index_files')
@Index('index_files_by_file', ['fileId'])
@Index('index_files_by_damage', ['damagedAt'])
export class IndexRow extends CatalogRow {
  @TextColumn(36) fileId!: string;
}

/** The entries of a dictionary whose numbers lie in one range. */
@Entity('dictionary_files')
export class PartRow extends CatalogRow {
  @TextColumn(16) dictionary!: Dictionary;
  @IntegerColumn() firstNumber!: number;
  @IntegerColumn() lastNumber!: number;
  @IntegerColumn() entries!: number;
}
export type Part = Readonly<PartRow>;

export const INDEX_CONSUMER = 'index';
/** Whatever changes the dictionaries holds this lease, since one writer at a time must give out numbers. */
export const INDEX_LEASE = leaseOn(INDEX_CONSUMER);

const REVISION_COUNTER = 'event-index';

/** Each change to the index's rows raises its revision, so that a reader can tell whether it has seen one state of them. */
export function nextRevision(db: EntityManager): Promise<number> {
  return nextValue(db, REVISION_COUNTER);
}

export function commitToIndex(
  lease: Lease,
  change: (db: EntityManager) => Promise<unknown>,
): Promise<unknown> {
  return lease.commit(async (db) => {
    await nextRevision(db);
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
  return db.find(PartRow, { where: { retiredAt: IsNull() }, order: { firstNumber: 'ASC' } });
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
          { retiredAt: IsNull(), damagedAt: IsNull() },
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
