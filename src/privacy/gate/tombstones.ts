import { hash } from 'node:crypto';
import { Entity, type EntityManager, Index, LessThan } from 'typeorm';
import {
  IntegerColumn,
  JsonColumn,
  TextColumn,
  currentValue,
  deploymentId,
  findAllIn,
  insertIfAbsent,
  nextValue,
} from '#sql';

// A tombstone is a salted hash of an erased user's id, or of one of their session ids. It lets Endcap recognise data
// from before the erasure when that arrives later, without keeping the id.

/** The `erasedUntil` of a pass that has not ended: all that is known of its users is to go. */
export const UNENDED = Number.MAX_SAFE_INTEGER;

/** Longer than a queue keeps a message, with time for an instance that was switched off to send its journal. */
const KEPT_HOURS = 35 * 24;

const REVISION_COUNTER = 'erasure-passes';
const HOUR_COUNTER = 'tombstone-hours';

/** A pass of erasure, for as long as its tombstones are kept. */
@Entity('erasure_passes')
@Index('erasure_passes_by_end', ['erasedUntil'])
export class ErasurePassRow {
  /** Its job's id. */
  @TextColumn(36, { primary: true }) id!: string;
  /** When it ended. Data about its users from up to then is stored without them. */
  @IntegerColumn() erasedUntil!: number;
  /** What `countHour` had counted when it ended. */
  @IntegerColumn({ nullable: true }) endedInHour!: number | null;
}

@Entity('tombstones')
@Index('tombstones_by_pass', ['passId'])
export class TombstoneRow {
  @TextColumn(32, { primary: true }) hash!: string;
  @TextColumn(36, { primary: true }) passId!: string;
  /** The erasures that count the events which it anonymises. Null if it is from before they were counted. */
  @JsonColumn({ nullable: true }) erasureIds!: string[] | null;
}

/** So that the list fits its column, however many erased users have shared one session. */
export const MAX_ERASURES_PER_TOMBSTONE = 1000;

/** A subject is an id behind one of these, so that a user and a session with the same id have different tombstones. */
export const SUBJECT_PREFIXES = { user: '/', session: '#' } as const;
export type SubjectKind = keyof typeof SUBJECT_PREFIXES;

export async function tombstoneSalt(db: EntityManager): Promise<string> {
  return String(await deploymentId(db));
}

/** DuckDB gives the same with `md5(salt || prefix || id)`. */
export function hashSubject(salt: string, kind: SubjectKind, id: string): string {
  return hash('md5', salt + SUBJECT_PREFIXES[kind] + id);
}

/** Rises whenever tombstones have been added. */
export function tombstoneRevision(db: EntityManager): Promise<number> {
  return currentValue(db, REVISION_COUNTER);
}

export async function addTombstones(
  db: EntityManager,
  passId: string,
  tombstones: readonly { readonly hash: string; readonly erasureIds: readonly string[] }[],
): Promise<void> {
  await insertIfAbsent(
    db,
    TombstoneRow,
    tombstones.map((tombstone) => ({
      hash: tombstone.hash,
      passId,
      erasureIds: tombstone.erasureIds.slice(0, MAX_ERASURES_PER_TOMBSTONE),
    })),
  );
  await nextValue(db, REVISION_COUNTER);
}

/** The latest instant that any tombstone covers. Undefined if there is none. */
export async function latestErasedUntil(db: EntityManager): Promise<number | undefined> {
  const [latest] = await db.find(ErasurePassRow, { order: { erasedUntil: 'DESC' }, take: 1 });
  return latest?.erasedUntil;
}

/** The tombstones that cover `sinceMs`, as pairs of a hash and its `erasedUntil`. `hashes` limits them to those. */
export async function findTombstones(
  db: EntityManager,
  sinceMs: number,
  hashes?: readonly string[],
): Promise<[string, number][]> {
  const query = db
    .createQueryBuilder(TombstoneRow, 't')
    .innerJoin(ErasurePassRow, 'p', 'p.id = t.passId AND p.erasedUntil >= :sinceMs', { sinceMs })
    .select('t.hash', 'hash')
    .addSelect('MAX(p.erasedUntil)', 'erasedUntil')
    .groupBy('t.hash');
  if (hashes !== undefined) query.where('t.hash IN (:...hashes)', { hashes });
  const rows = await query.getRawMany<{ hash: string; erasedUntil: string | number }>();
  return rows.map((row) => [row.hash, Number(row.erasedUntil)]);
}

/** For each hash, the erasures of its latest tombstone. */
export async function latestErasureIds(
  db: EntityManager,
  hashes: readonly string[],
): Promise<Map<string, string[]>> {
  const tombstones = await findAllIn(db, TombstoneRow, 'hash', hashes);
  const passes = await findAllIn(
    db,
    ErasurePassRow,
    'id',
    tombstones.map(({ passId }) => passId),
  );
  const ends = new Map(passes.map(({ id, erasedUntil }) => [id, erasedUntil]));
  const endOf = ({ passId }: TombstoneRow): number => ends.get(passId) ?? 0;
  return new Map(
    tombstones
      .sort((a, b) => endOf(a) - endOf(b))
      .map((tombstone) => [tombstone.hash, tombstone.erasureIds ?? []]),
  );
}

export async function unendedPassIds(db: EntityManager): Promise<string[]> {
  return (await db.findBy(ErasurePassRow, { erasedUntil: UNENDED })).map(({ id }) => id);
}

export async function endPass(db: EntityManager, id: string, erasedUntil: number): Promise<void> {
  await db.update(ErasurePassRow, { id }, { erasedUntil, endedInHour: await currentValue(db, HOUR_COUNTER) });
}

/**
 * Counts one more hour in which a worker has run, and answers the passes whose tombstones are then old enough to go.
 * Their age is not read from the clock: it may jump ahead, and it runs on while queued events lie in an export.
 */
export async function countHour(db: EntityManager): Promise<string[]> {
  const hour = await nextValue(db, HOUR_COUNTER);
  const passes = await db.findBy(ErasurePassRow, { endedInHour: LessThan(hour - KEPT_HOURS) });
  return passes.map(({ id }) => id);
}

export async function forgetPass(db: EntityManager, id: string): Promise<void> {
  await db.delete(TombstoneRow, { passId: id });
  await db.delete(ErasurePassRow, { id });
}
