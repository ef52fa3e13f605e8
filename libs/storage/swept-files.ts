import { Entity, type EntityManager, LessThan } from 'typeorm';
import { DAY_MS, UNAVAILABLE } from '#core';
import { IntegerColumn, TextColumn, findAllIn, insertIfAbsent, nextValue } from '#sql';

// A file is stored before it is listed, so to a sweep whose clock runs ahead, a new file looks like one that a crash left
// a day ago. The sweep therefore records what it deletes, and no commit may list such a file.

const KEPT_MS = 30 * DAY_MS;

@Entity('swept_files')
export class SweptFileRow {
  @TextColumn(191, { primary: true, name: 'storageKey' }) key!: string;
  @IntegerColumn() sweptAt!: number;
}

/**
 * Answers those of the keys that `findListed` answers with, and bars the others from ever being listed, so that they can be
 * deleted once this transaction has committed.
 */
export async function giveUpUnlisted(
  db: EntityManager,
  { folder, keys, nowMs }: { folder: string; keys: readonly string[]; nowMs: number },
  findListed: () => Promise<string[]>,
): Promise<string[]> {
  await lockFolder(db, folder);
  const listed = await findListed();
  await db.delete(SweptFileRow, { sweptAt: LessThan(nowMs - KEPT_MS) });
  await insertIfAbsent(
    db,
    SweptFileRow,
    keys.filter((key) => !listed.includes(key)).map((key) => ({ key, sweptAt: nowMs })),
  );
  return listed;
}

/** For the transaction that lists new files. It fails as an outage would, so the work is done again from its start. */
export async function assertNotSwept(
  db: EntityManager,
  folder: string,
  keys: readonly string[],
): Promise<void> {
  await lockFolder(db, folder);
  const [swept] = await findAllIn(db, SweptFileRow, 'key', keys);
  if (swept !== undefined)
    throw UNAVAILABLE.because(`The new file ${swept.key} was taken for a leftover, and deleted. Try again.`);
}

/** Makes a folder's sweep and the commits of its files take turns, until this transaction ends. */
function lockFolder(db: EntityManager, folder: string): Promise<number> {
  return nextValue(db, `folder/${folder}`, 0);
}
