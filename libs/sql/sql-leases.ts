import { randomUUID } from 'node:crypto';
import { Entity, type EntityManager } from 'typeorm';
import { type Clock, DAY_MS } from '#core';
import { type Lease, LeaseLostError, type LeaseOptions, Leases, pause } from '#runtime';
import { IntegerColumn, TextColumn } from './columns.js';
import type { Sql, WriteOptions } from './sql.js';
import { hasRow, insertIfAbsent } from './statements.js';

@Entity('leases')
export class LeaseRow {
  @TextColumn(191, { primary: true }) name!: string;
  /** Random, and new each time that the lease is taken. A write counts only while the row has the writer's token. */
  @TextColumn(36) token!: string;
  @IntegerColumn() since!: number;
  @IntegerColumn() durationMs!: number;
}

/** The token of a lease that nobody holds, and that nobody may take yet. */
const RESTING = '';
/** A loss of power that undoes a lease on SQLite also ends its holder. */
const UNSYNCED: WriteOptions = { synced: false };

export class SqlLeases extends Leases {
  /** The leases whose start lies in this instance's future, with when each was first seen with that start. */
  private readonly futureDated = new Map<string, { readonly since: number; readonly seenAt: number }>();

  constructor(
    private readonly sql: Sql,
    private readonly clock: Clock,
    private readonly defaultDurationMs: number,
  ) {
    super();
  }

  async take(name: string, options: LeaseOptions = {}): Promise<Lease | undefined> {
    const { durationMs = this.defaultDurationMs } = options;
    const token = randomUUID();
    const isOurs = await this.sql.run(async (db) => {
      const found = await db.findOneBy(LeaseRow, { name });
      const taken = { name, token, since: this.clock.now(), durationMs };
      if (found === null) {
        await insertIfAbsent(db, LeaseRow, [taken]);
        return hasRow(db, 'leases WHERE name = ? AND token = ?', [name, token]);
      }
      if (this.isInForce(found)) return found.token === token;
      const unchanged = { name, token: found.token, since: found.since };
      return (await db.update(LeaseRow, unchanged, taken)).affected === 1;
    }, UNSYNCED);
    return isOurs
      ? new SqlLease(this.sql, this.clock, { name, token }, { ...options, durationMs })
      : undefined;
  }

  async isTaken(name: string): Promise<boolean> {
    const found = await this.sql.run((db) => db.findOneBy(LeaseRow, { name }));
    return found !== null && this.isInForce(found);
  }

  async sweep(): Promise<void> {
    await this.sql.run((db) =>
      db
        .createQueryBuilder()
        .delete()
        .from(LeaseRow)
        .where('since + durationMs < :before', { before: this.clock.now() - DAY_MS })
        .execute(),
    );
    this.futureDated.clear();
  }

  /**
   * A start that lies further ahead than the lease is long was written by a clock that runs ahead of this one, or did.
   * It must not stall the work, so such a lease counts only for as long as its holder is seen to renew it.
   */
  private isInForce({ name, token, since, durationMs }: LeaseRow): boolean {
    const ageMs = this.clock.now() - since;
    if (ageMs > -durationMs) return ageMs < durationMs;
    if (token === RESTING) return false;
    const seen = this.futureDated.get(name);
    if (seen?.since === since) return this.clock.monotonic() - seen.seenAt < durationMs;
    this.futureDated.set(name, { since, seenAt: this.clock.monotonic() });
    return true;
  }
}

class SqlLease implements Lease {
  readonly signal: AbortSignal;
  private readonly lost = new AbortController();
  private readonly released = new AbortController();
  /** Stops the work when the lease runs out, even if SQL is not there to say so. */
  private readonly expiry: NodeJS.Timeout;

  constructor(
    private readonly sql: Sql,
    private readonly clock: Clock,
    private readonly held: Pick<LeaseRow, 'name' | 'token'>,
    private readonly options: LeaseOptions & { readonly durationMs: number },
  ) {
    this.signal = options.signal ? AbortSignal.any([this.lost.signal, options.signal]) : this.lost.signal;
    this.expiry = setTimeout(() => this.lose(), options.durationMs).unref();
    void this.keepRenewing();
  }

  async commit<Result>(
    change: (db: EntityManager) => Promise<Result>,
    options?: WriteOptions,
  ): Promise<Result> {
    const result = await this.sql.transaction(async (db) => {
      // The row stays locked until the transaction ends, so nobody can take the lease in between.
      if ((await db.update(LeaseRow, this.held, { since: this.clock.now() })).affected !== 1)
        throw this.lose();
      return change(db);
    }, options);
    this.expiry.refresh();
    return result;
  }

  async release(restMs: number = 0): Promise<void> {
    if (this.released.signal.aborted) return;
    this.released.abort();
    clearTimeout(this.expiry);
    const rest = { token: RESTING, since: this.clock.now(), durationMs: Math.round(restMs) };
    await this.sql
      .run<unknown>(
        (db) => (restMs > 0 ? db.update(LeaseRow, this.held, rest) : db.delete(LeaseRow, this.held)),
        UNSYNCED,
      )
      .catch(() => undefined);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.release();
  }

  private async keepRenewing(): Promise<void> {
    const { durationMs, renewEveryMs = durationMs / 4, onRenewal } = this.options;
    for (;;) {
      await pause(renewEveryMs, this.released.signal);
      if (this.released.signal.aborted || this.lost.signal.aborted) return;
      // A renewal that fails is tried again, until the lease runs out.
      await this.commit(async (db) => onRenewal?.(db), UNSYNCED).catch(() => undefined);
    }
  }

  private lose(): LeaseLostError {
    const error = new LeaseLostError(this.held.name);
    if (!this.released.signal.aborted) this.lost.abort(error);
    return error;
  }
}
