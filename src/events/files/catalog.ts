import { Between, type EntityManager, In, IsNull, LessThanOrEqual, MoreThan } from 'typeorm';
import { chunk } from '#core';
import { ROWS_PER_STATEMENT, currentValue, insertIfAbsent, nextValue } from '#sql';
import { EventDayRow, type EventFile, EventFileRow } from './file-rows.js';

// The list of event files. Every change takes the next number of one counter, so a number names one version of the data.

const VERSION_COUNTER = 'event-catalog';

export interface DayRange {
  readonly first: number;
  readonly last: number;
}

export type NewFile = Pick<
  EventFile,
  'id' | 'day' | 'events' | 'firstAt' | 'lastAt' | 'newestBatch' | 'activityFrom' | 'spendsFrom'
>;

export function catalogVersion(db: EntityManager): Promise<number> {
  return currentValue(db, VERSION_COUNTER);
}

/** Starts a change. Other changes wait until this transaction ends. */
export function nextCatalogVersion(db: EntityManager): Promise<number> {
  return nextValue(db, VERSION_COUNTER);
}

export function filesAt(db: EntityManager, version: number, { first, last }: DayRange): Promise<EventFile[]> {
  const added = { day: Between(first, last), addedIn: LessThanOrEqual(version) };
  return db.findBy(EventFileRow, [
    { ...added, retiredIn: IsNull() },
    { ...added, retiredIn: MoreThan(version) },
  ]);
}

export async function liveFiles(db: EntityManager, days: DayRange): Promise<EventFile[]> {
  return filesAt(db, await catalogVersion(db), days);
}

export async function addFiles(db: EntityManager, version: number, files: readonly NewFile[]): Promise<void> {
  const rows = files.map((file) => ({
    ...file,
    addedIn: version,
    retiredIn: null,
    retiredAt: null,
    activityLeasedUntil: 0,
  }));
  for (const some of chunk(rows, ROWS_PER_STATEMENT)) await db.insert(EventFileRow, some);
}

/** False if some of them were no longer live. The caller then rolls back. */
export async function retireFiles(
  db: EntityManager,
  version: number,
  files: readonly EventFile[],
  nowMs: number,
): Promise<boolean> {
  const live = { id: In(files.map(({ id }) => id)), retiredIn: IsNull() };
  const { affected } = await db.update(EventFileRow, live, { retiredIn: version, retiredAt: nowMs });
  await markDays(db, files, { changedIn: version });
  return affected === files.length;
}

/** Lists new files in place of live ones, and answers the version in which that happens. */
export async function replaceFiles(
  db: EntityManager,
  inputs: readonly EventFile[],
  outputs: readonly NewFile[],
  nowMs: number,
): Promise<number> {
  const version = await nextCatalogVersion(db);
  for (const some of chunk(inputs, ROWS_PER_STATEMENT)) {
    if (!(await retireFiles(db, version, some, nowMs))) throw new CommitConflictError();
  }
  await addFiles(db, version, outputs);
  return version;
}

export async function markDays(
  db: EntityManager,
  files: readonly Pick<EventFile, 'day'>[],
  changes: Partial<EventDayRow>,
): Promise<void> {
  for (const days of chunk([...new Set(files.map(({ day }) => day))], ROWS_PER_STATEMENT)) {
    await insertIfAbsent(
      db,
      EventDayRow,
      days.map((day) => ({ day, changedIn: 0, manifestIn: 0, lastBatchAt: null })),
    );
    await db.update(EventDayRow, { day: In(days) }, changes);
  }
}

/** The first and last instants that have events at a version, or now, if any do. */
export async function eventBounds(
  db: EntityManager,
  version: number = Number.MAX_SAFE_INTEGER,
): Promise<{ firstAt: number; lastAt: number } | undefined> {
  const bounds = await db
    .createQueryBuilder(EventFileRow, 'f')
    .select('MIN(f.firstAt)', 'firstAt')
    .addSelect('MAX(f.lastAt)', 'lastAt')
    .where('f.addedIn <= :version AND (f.retiredIn IS NULL OR f.retiredIn > :version)', { version })
    .getRawOne<{ firstAt: string | number | null; lastAt: string | number | null }>();
  return bounds?.firstAt ? { firstAt: Number(bounds.firstAt), lastAt: Number(bounds.lastAt) } : undefined;
}

/** Another change was committed first, and this one was worked out without it. */
export class CommitConflictError extends Error {}

export function ignoreCommitConflict(error: unknown): void {
  if (!(error instanceof CommitConflictError)) throw error;
}
