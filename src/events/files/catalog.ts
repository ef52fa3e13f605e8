import { Between, type EntityManager, IsNull, LessThanOrEqual, MoreThan } from 'typeorm';
import { currentValue, nextValue } from '#sql';
import { type EventFile, EventFileRow } from './file-rows.js';

// Reading the list of event files. Every change takes the next number of one counter, so a number names one version of the data.

const VERSION_COUNTER = 'event-catalog';

export interface DayRange {
  readonly first: number;
  readonly last: number;
}

const ALL_DAYS: DayRange = { first: 0, last: Number.MAX_SAFE_INTEGER };

export function catalogVersion(db: EntityManager): Promise<number> {
  return currentValue(db, VERSION_COUNTER);
}

/** Starts a change. Other changes wait until this transaction ends. */
export function nextCatalogVersion(db: EntityManager): Promise<number> {
  return nextValue(db, VERSION_COUNTER);
}

/** Waits for a change that is being committed, and holds off others until this transaction ends. */
export function lockCatalog(db: EntityManager): Promise<number> {
  return nextValue(db, VERSION_COUNTER, 0);
}

export function filesAt(db: EntityManager, version: number, { first, last }: DayRange): Promise<EventFile[]> {
  const added = { day: Between(first, last), addedIn: LessThanOrEqual(version) };
  return db.findBy(EventFileRow, [
    { ...added, retiredIn: IsNull() },
    { ...added, retiredIn: MoreThan(version) },
  ]);
}

export async function liveFiles(db: EntityManager, days: DayRange = ALL_DAYS): Promise<EventFile[]> {
  return filesAt(db, await catalogVersion(db), days);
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
