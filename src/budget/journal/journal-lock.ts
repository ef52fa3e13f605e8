import type { Clock } from '#core';
import type { Heartbeat } from '../../events/index.js';
import type { Durability } from '../lease/budget.js';
import type { HeartbeatStore, JournalRecord, JournalRegistry } from './journal-stores.js';

/** After this long without a renewal in SQL, the lock is kept by heartbeats in DynamoDB. */
const UNRENEWED_MS = 3000;

interface VersionedJournal {
  readonly writer: string;
  readonly generation: number;
  readonly lastSequence: number;
  readonly sentThrough: number;
  readonly mayBeWrittenOff: boolean;
  nextGeneration(mayBeWrittenOff: boolean): Promise<number>;
}

export interface LockContext {
  readonly registry: JournalRegistry;
  readonly heartbeats: HeartbeatStore;
  readonly clock: Clock;
  /** Random, and names this process. */
  readonly owner: string;
  /** How long the lock lasts after a renewal was sent. Null with `disk`, under which it never lapses. */
  readonly lockMs: number | null;
}

/**
 * Whether workers have written a journal off. In the end they delete its record. A record is also missing if SQL has been
 * restored from before the journal's first start, so that counts only for a journal whose accepted spend is all in the queue.
 */
export function isJournalLost(
  { mayBeWrittenOff }: Pick<VersionedJournal, 'mayBeWrittenOff'>,
  record: Pick<JournalRecord, 'isLost'> | undefined,
): boolean {
  return record?.isLost ?? mayBeWrittenOff;
}

/**
 * Lets one process spend for a data folder, however many copies of it there are. The owner keeps raising a generation,
 * first in the journal and then in the registry. So a folder that is behind the registry is a copy, or an old backup.
 *
 * With `queue` the lock also lapses. Workers that have seen no renewal and no heartbeat for longer than it lasts
 * therefore know that the folder accepts nothing, and can take the lock away for good.
 */
export class JournalLock {
  /** `queue` once the registry knows that all of the folder's accepted spend is in the queue, so that workers may write it off. */
  durability: Durability = 'disk';
  /** Spends up to this sequence may have been accepted with `disk`. */
  private acceptedOnDiskThrough: number;
  private renewedAt = -Infinity;
  private lapsesAt = -Infinity;
  private heartbeat: Heartbeat | undefined;
  private tokens = 0;

  constructor(
    private readonly journal: VersionedJournal,
    private readonly context: LockContext,
  ) {
    this.acceptedOnDiskThrough = journal.lastSequence;
  }

  /** Spend may be accepted, and budgets written, only while this is true. */
  get isHeld(): boolean {
    return this.context.lockMs === null || this.context.clock.monotonic() < this.lapsesAt;
  }

  /** A live owner must have had time to renew since this folder was last written. */
  async acquire(): Promise<'acquired' | 'copy' | 'lost'> {
    const { journal } = this;
    const { registry, owner } = this.context;
    if (!journal.mayBeWrittenOff) await registry.add(journal.writer, this.lockMsToRecord());
    const record = await registry.read(journal.writer);
    if (record === undefined || record.isLost) return 'lost';
    if (record.generation > journal.generation) return 'copy';
    if (record.lockMs !== null) this.acceptedOnDiskThrough = 0;
    const expected = { generation: record.generation, owner: record.owner };
    const lockMs = this.lockMsToRecord();
    // A change to `disk` is noted by the renewal below, once the registry has it.
    const generation = await journal.nextGeneration(lockMs !== null || record.lockMs !== null);
    const next = { generation, owner, lockMs };
    if ((await registry.replace(journal.writer, expected, next)) && (await this.renew())) return 'acquired';
    return (await this.isLost()) ? 'lost' : 'copy';
  }

  async isLost(): Promise<boolean> {
    return isJournalLost(this.journal, await this.context.registry.read(this.journal.writer));
  }

  /** False if a copy has taken over or the folder has been written off, as can happen to a paused or cut-off process. */
  async renew(): Promise<boolean> {
    const { registry, clock, owner } = this.context;
    const [sentAt, lockMs] = [clock.monotonic(), this.lockMsToRecord()];
    const next = { generation: await this.journal.nextGeneration(lockMs !== null), owner, lockMs };
    if (!(await registry.replace(this.journal.writer, { owner }, next))) return false;
    // A worker may have revoked the heartbeat while the lock had lapsed.
    if (!this.isHeld) this.heartbeat = undefined;
    this.durability = lockMs === null ? 'disk' : 'queue';
    this.renewedAt = sentAt;
    this.extendFrom(sentAt);
    return true;
  }

  /** Keeps the lock while SQL or the disk fails. Call it as often as `renew`. Normally it writes only once. */
  async keepAlive(): Promise<void> {
    const { heartbeats, clock, owner, lockMs } = this.context;
    if (lockMs === null) return;
    const sentAt = clock.monotonic();
    const isRenewed = sentAt - this.renewedAt < UNRENEWED_MS;
    if (this.heartbeat === undefined && isRenewed) {
      const token = `${owner}/${++this.tokens}`;
      await heartbeats.begin(this.journal.writer, token);
      // Otherwise the write may have landed after workers had found no heartbeat to revoke.
      if (this.isHeld) this.heartbeat = { token, count: 0 };
    } else if (this.heartbeat !== undefined && !isRenewed) {
      this.heartbeat = { ...this.heartbeat, count: this.heartbeat.count + 1 };
      if (await heartbeats.raise(this.journal.writer, this.heartbeat)) this.extendFrom(sentAt);
      else this.heartbeat = undefined;
    }
  }

  private extendFrom(sentAt: number): void {
    this.lapsesAt = Math.max(this.lapsesAt, sentAt + (this.context.lockMs ?? 0));
  }

  private lockMsToRecord(): number | null {
    return this.journal.sentThrough >= this.acceptedOnDiskThrough ? this.context.lockMs : null;
  }
}
