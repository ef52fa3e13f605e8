import { type EntityManager, In, LessThan } from 'typeorm';
import { ProblemType, chunk, invalidField } from '#core';
import { unfinishedJobIds } from '#jobs';
import { ROWS_PER_STATEMENT, currentValue, nextValue } from '#sql';
import { catalogVersion } from './catalog.js';
import { EventFileRow, PinnedVersionRow } from './file-rows.js';

export const VERSION_GONE = new ProblemType(
  410,
  'version_gone',
  'That version of the events is no longer kept',
);

/** An older catalog version may have lost files. Pinning a version and raising this take turns on its row. */
const OLDEST_READABLE = 'event-catalog-oldest';

export async function assertReadable(db: EntityManager, version: number): Promise<void> {
  if (version > (await catalogVersion(db))) throw invalidField('version', 'is newer than the events');
  if (version < (await currentValue(db, OLDEST_READABLE)))
    throw VERSION_GONE.because(
      'A version lasts for an hour after it has changed, or until an erasure. Take the current one.',
    );
}

/** A job that asks again gets the version that it pinned first. It needs a transaction. */
export async function pinVersion(db: EntityManager, jobId: string, wanted?: number): Promise<number> {
  await nextValue(db, OLDEST_READABLE, 0);
  const pinned = await db.findOneBy(PinnedVersionRow, { jobId });
  if (pinned !== null) return pinned.version;
  const version = wanted ?? (await catalogVersion(db));
  await assertReadable(db, version);
  await db.insert(PinnedVersionRow, { jobId, version });
  return version;
}

/** Refuses new readers of the files retired before then, and answers the oldest version left. It needs a transaction. */
export async function closeVersions(db: EntityManager, retiredBefore: number): Promise<number> {
  const oldest = await nextValue(db, OLDEST_READABLE, 0);
  const newest = await db.findOne(EventFileRow, {
    where: { retiredAt: LessThan(retiredBefore) },
    order: { retiredIn: 'DESC' },
  });
  return nextValue(db, OLDEST_READABLE, Math.max(0, (newest?.retiredIn ?? 0) - oldest));
}

export async function unpinEndedJobs(db: EntityManager): Promise<void> {
  for (const held of chunk(await db.find(PinnedVersionRow), ROWS_PER_STATEMENT)) {
    const ids = held.map(({ jobId }) => jobId);
    const unfinished = await unfinishedJobIds(db, ids);
    await db.delete(PinnedVersionRow, { jobId: In(ids.filter((id) => !unfinished.includes(id))) });
  }
}
