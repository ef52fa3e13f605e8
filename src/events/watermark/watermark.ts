import { Entity, type EntityManager, LessThan, MoreThanOrEqual, type SelectQueryBuilder } from 'typeorm';
import { IntegerColumn, currentValue, insertIfAbsent, nextValue } from '#sql';
import { type UnreadFile, unreadFiles } from '../consumers/unread-files.js';
import { catalogVersion } from '../files/catalog.js';
import { SenderRow } from './sender-rows.js';
import { lowestPassedMark } from './sender.js';

// The watermark answers "has everything that was accepted up to then arrived?". "Then" is a mark: a number from a
// counter in SQL, so that no clock takes part. Each sender reads the counter, empties its outbox, and reports its last
// message's number. The mark has passed once ingestion has committed every sender's messages up to those numbers.

const MARK_COUNTER = 'watermark-marks';
/** A mark whose row is gone is answered by a later row, which is as safe. */
const MARKS_KEPT = 10_000;

/** A mark that has passed, and a version of the event files that holds all that was accepted before it. */
@Entity('passed_marks')
export class PassedMarkRow {
  @IntegerColumn({ primary: true }) mark!: number;
  @IntegerColumn() version!: number;
}

/** Names this moment, for the questions below. */
export function takeMark(db: EntityManager): Promise<number> {
  return nextValue(db, MARK_COUNTER);
}

export function latestMark(db: EntityManager): Promise<number> {
  return currentValue(db, MARK_COUNTER);
}

/** Whether every event that was accepted before the mark has left its outbox and the queue, and is in event files. */
export async function hasArrived(db: EntityManager, mark: number): Promise<boolean> {
  return lowestPassedMark(await db.find(SenderRow)) >= mark;
}

/**
 * Whether a consumer of event files has read all that was accepted before the mark, or all of it about one subject, such
 * as a campaign. A file that the consumer has set aside holds up only the subjects that it has.
 */
export async function hasBeenRead(
  db: EntityManager,
  mark: number,
  consumer: string,
  subject?: string,
): Promise<boolean> {
  const version = await versionAtMark(db, mark);
  return version !== undefined && hasReadVersion(db, version, consumer, subject);
}

/** Whether a consumer has read the event files up to a version: all of them, or all that it needs of one subject. */
export async function hasReadVersion(
  db: EntityManager,
  version: number,
  consumer: string,
  subject?: string,
): Promise<boolean> {
  const unread = (): SelectQueryBuilder<UnreadFile> =>
    unreadFiles(db, consumer).andWhere('u.version <= :version', { version });
  if (subject === undefined) return !(await unread().getExists());
  if (await unread().andWhere('u.failures = 0').getExists()) return false;
  return (await unread().getMany()).every(({ subjects }) => subjects?.includes(subject) === false);
}

/**
 * A version of the event files that holds every event accepted before the mark, or undefined while some are on their
 * way. The answer is stored, so that a consumer which always has new files to read can still catch up with it.
 */
export async function versionAtMark(db: EntityManager, mark: number): Promise<number | undefined> {
  if (!(await hasArrived(db, mark))) return undefined;
  const passed = await db.findOne(PassedMarkRow, {
    where: { mark: MoreThanOrEqual(mark) },
    order: { mark: 'ASC' },
  });
  if (passed !== null) return passed.version;
  const version = await catalogVersion(db);
  await insertIfAbsent(db, PassedMarkRow, [{ mark, version }]);
  await db.delete(PassedMarkRow, { mark: LessThan(mark - MARKS_KEPT) });
  return version;
}

/** For when a sender joins, since its journal may hold spends from before marks that have passed. */
export async function forgetPassedMarks(db: EntityManager): Promise<void> {
  await db.delete(PassedMarkRow, { mark: MoreThanOrEqual(0) });
}

/** The spend journals that the watermark speaks for. It knows nothing of a data folder on which no instance runs. */
export async function watchedJournals(db: EntityManager): Promise<Set<string>> {
  return new Set((await db.find(SenderRow)).flatMap(({ journal }) => journal ?? []));
}
