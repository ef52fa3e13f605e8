import { Entity, type EntityManager, IsNull } from 'typeorm';
import { FlagColumn, IntegerColumn, JsonColumn, TextColumn, findAllIn, upsertAll } from '#sql';
import { lockCatalog } from '../files/catalog.js';
import { SenderRow } from './sender-rows.js';
import { standInFor } from './sender.js';

export interface Heartbeat {
  /** Chosen at random by the process that may raise `count`. */
  readonly token: string;
  readonly count: number;
}

/** How long a worker has seen a journal's generation, and its heartbeat in DynamoDB, stand still. */
export interface Sighting {
  readonly generation: number;
  /** Null until it has been read, which a journal that is being renewed never needs. */
  readonly heartbeat?: Heartbeat | undefined | null;
  readonly silentMs: number;
}

/** A data folder's spend journal. Its charges count only while it has a row here that is not fenced. */
@Entity('journals')
export class JournalRow {
  @TextColumn(32, { primary: true }) writer!: string;
  @IntegerColumn() generation!: number;
  /** The process that runs on it. */
  @TextColumn(36) owner!: string;
  /** How long its owner may accept spend after a renewal. Null if it may hold accepted spend that the queue lacks. */
  @IntegerColumn({ nullable: true }) lockMs!: number | null;
  /** Set for good once no process can accept spend on it any more. */
  @FlagColumn({ default: false }) isLost!: boolean;
  @JsonColumn({ nullable: true }) silence!: Sighting | null;
  /** A version of the event files that has every charge of it that will ever count. */
  @IntegerColumn({ nullable: true }) fencedIn!: number | null;
}

/**
 * Declares a journal lost, unless it has been renewed since `generation`. Call it in a transaction. Its last process may
 * have sent messages while SQL did not hear from it, so those are waited for as well.
 */
export async function declareJournalLost(
  db: EntityManager,
  writer: string,
  generation: number,
): Promise<boolean> {
  const { affected } = await db.update(JournalRow, { writer, generation, isLost: false }, { isLost: true });
  if (affected !== 1) return false;
  await upsertAll(db, SenderRow, [
    { ...standInFor(writer), journal: null, clockMs: null, revision: 0, stalledChecks: 0 },
  ]);
  return true;
}

/**
 * Stops a lost journal's charges from counting, once all that the queue had confirmed are in event files: the workers
 * then wait for none of its senders any more. Call it in a transaction. It answers whether it did.
 */
export async function fenceJournal(db: EntityManager, writer: string): Promise<boolean> {
  if (await db.existsBy(SenderRow, [{ id: writer }, { journal: writer }])) return false;
  const fencedIn = await lockCatalog(db);
  return (await db.update(JournalRow, { writer, fencedIn: IsNull() }, { fencedIn })).affected === 1;
}

/** Those of the journals whose charges count. Under the catalog's lock, the answer holds until the transaction ends. */
export async function unfencedJournals(db: EntityManager, writers: readonly string[]): Promise<Set<string>> {
  const rows = await findAllIn(db, JournalRow, 'writer', writers, { fencedIn: IsNull() });
  return new Set(rows.map(({ writer }) => writer));
}
