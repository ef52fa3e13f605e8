import type { EntityManager } from 'typeorm';
import { unfinishedJobIds } from '#jobs';
import { insertIfAbsent } from '#sql';
import { AudienceLockRow } from './audience-rows.js';

/** How often a job asks again for a list that is taken. */
export const LOCK_RETRY_MS = 500;

/** Whether the job now holds the list. It keeps it through kills, until it ends. `mayTake` can let others go first. */
export async function lockForJob(
  db: EntityManager,
  listKey: string,
  jobId: string,
  mayTake?: () => Promise<boolean>,
): Promise<boolean> {
  const lock = await readLock(db, listKey);
  if (lock.jobId === jobId) return true;
  if (lock.erasing || (await isHeld(db, lock)) || (await mayTake?.()) === false) return false;
  await db.update(AudienceLockRow, { listKey }, { jobId });
  return true;
}

/** Keeps further jobs from the list until `unlockAfterErasure`. False while one still holds it. */
export async function lockForErasure(db: EntityManager, listKey: string): Promise<boolean> {
  const lock = await readLock(db, listKey);
  await db.update(AudienceLockRow, { listKey }, { erasing: true });
  return !(await isHeld(db, lock));
}

export async function unlockAfterErasure(db: EntityManager, listKey: string): Promise<void> {
  await db.update(AudienceLockRow, { listKey }, { erasing: false });
}

/** The lists that an erasure waits for, or was cut off in. */
export async function listsBeingErased(db: EntityManager): Promise<{ listKey: string; isHeld: boolean }[]> {
  const lists = [];
  for (const lock of await db.findBy(AudienceLockRow, { erasing: true }))
    lists.push({ listKey: lock.listKey, isHeld: await isHeld(db, lock) });
  return lists;
}

/** The insert also locks an existing row, so that no other transaction takes the list before this one ends. */
async function readLock(db: EntityManager, listKey: string): Promise<AudienceLockRow> {
  await insertIfAbsent(db, AudienceLockRow, [{ listKey, jobId: null, erasing: false }]);
  return db.findOneByOrFail(AudienceLockRow, { listKey });
}

async function isHeld(db: EntityManager, { jobId }: AudienceLockRow): Promise<boolean> {
  return jobId !== null && (await unfinishedJobIds(db, [jobId])).length > 0;
}
