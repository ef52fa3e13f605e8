import { Entity, type EntityManager, Index, IsNull } from 'typeorm';
import { type CatalogFile, CatalogRow } from '#catalog';
import { chunk } from '#core';
import type { Lease } from '#runtime';
import { IntegerColumn, ROWS_PER_STATEMENT, TextColumn, currentValue, nextValue } from '#sql';
import { type EventFile, leaseOn } from '../../events/index.js';
import { SLOT_MS } from '../panels/buckets.js';
import type { Dictionary } from './layout.js';

/** The index of one event file. It goes after that file has. */
@Entity('index_files')
@Index('index_files_by_file', ['fileId'])
@Index('index_files_by_damage', ['damagedAt'])
export class IndexRow extends CatalogRow {
  @TextColumn(36) fileId!: string;
}

/** The values of a dictionary whose numbers lie in one range. */
@Entity('dictionary_files')
export class DictionaryFileRow extends CatalogRow {
  @TextColumn(16) dictionary!: Dictionary;
  @IntegerColumn() firstNumber!: number;
  @IntegerColumn() lastNumber!: number;
  @IntegerColumn() valueCount!: number;
}
export type DictionaryFile = Readonly<DictionaryFileRow>;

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

export interface IndexState {
  readonly revision: number;
  readonly indexes: readonly CatalogFile[];
  readonly unindexed: readonly EventFile[];
  readonly cut: Cut | undefined;
  readonly dictionaryFiles: readonly DictionaryFile[];
}

/** A period's end within a quarter hour, where some file reaches beyond it. An index cannot part a quarter hour. */
export interface Cut {
  readonly atMs: number;
  /** The indexed files that reach beyond it. Their events of that quarter hour must be read from them. */
  readonly files: readonly EventFile[];
  /** Those files' indexes. */
  readonly indexes: readonly CatalogFile[];
}

export function readDictionaryFiles(db: EntityManager): Promise<DictionaryFile[]> {
  return db.find(DictionaryFileRow, { where: { retiredAt: IsNull() }, order: { firstNumber: 'ASC' } });
}

/** The indexes of some files, with the dictionaries that they were numbered by, for a period that ends at `toMs`. */
export async function readIndexState(
  db: EntityManager,
  files: readonly EventFile[],
  toMs: number,
): Promise<IndexState> {
  const readRevision = (): Promise<number> => currentValue(db, REVISION_COUNTER);
  const ids = files.map(({ id }) => id);
  const beyond = toMs % SLOT_MS === 0 ? [] : files.filter(({ lastAt }) => lastAt >= toMs);
  for (;;) {
    const revision = await readRevision();
    const found = await findIndexes(db, ids);
    const dictionaryFiles = await readDictionaryFiles(db);
    if ((await readRevision()) !== revision) continue;
    const indexesOf = (some: readonly EventFile[]): CatalogFile[] =>
      some.flatMap(({ id }) => found.get(id) ?? []);
    const byTime = files.toSorted((first, second) => first.firstAt - second.firstAt);
    return {
      revision,
      cut:
        beyond.length === 0
          ? undefined
          : { atMs: toMs, files: beyond.filter(({ id }) => found.has(id)), indexes: indexesOf(beyond) },
      dictionaryFiles,
      indexes: indexesOf(byTime),
      unindexed: byTime.filter(({ id }) => !found.has(id)),
    };
  }
}

/** By their event files' ids. It is plain SQL, since making entities of a year's rows holds the event loop for milliseconds. */
async function findIndexes(db: EntityManager, fileIds: readonly string[]): Promise<Map<string, CatalogFile>> {
  const found = new Map<string, CatalogFile>();
  for (const some of chunk(fileIds, ROWS_PER_STATEMENT)) {
    const rows = await db.query<
      { id: string; fileId: string; storageKey: string; checksum: string | null }[]
    >(
      `SELECT id, fileId, storageKey, checksum FROM index_files
       WHERE fileId IN (${some.map(() => '?').join()}) AND retiredAt IS NULL AND damagedAt IS NULL`,
      some,
    );
    for (const { id, fileId, storageKey: key, checksum } of rows)
      found.set(fileId, { id, key, checksum, retiredAt: null, damagedAt: null });
  }
  return found;
}

export function filesOf(
  dictionaryFiles: readonly DictionaryFile[],
  dictionary: Dictionary,
): DictionaryFile[] {
  return dictionaryFiles.filter((file) => file.dictionary === dictionary);
}

export function nextNumber(dictionaryFiles: readonly DictionaryFile[], dictionary: Dictionary): number {
  return (filesOf(dictionaryFiles, dictionary).at(-1)?.lastNumber ?? 0) + 1;
}
