import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { QueueClient } from '#aws';
import { Clock, chunk } from '#core';
import { TaskRunner, backoffMs, pause } from '#runtime';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import type { Erasure } from '../personal-data.js';
import { scheduleSweep } from './sweep-messages.js';
import {
  type SubjectKind,
  addTombstones,
  findTombstones,
  hashSubject,
  latestErasedUntil,
  latestErasureIds,
  tombstoneRevision,
  tombstoneSalt,
} from './tombstones.js';

/** For more hashes than this, it is quicker to read all the tombstones of the period than to look each one up. */
export const MAX_LOOKUPS = 5 * ROWS_PER_STATEMENT;

/** Data that is younger than this when it has been written needs no check: the sweeps after an erasure cover it. */
const PROMPT_WRITE_MS = 1000;

/** The tombstones as they stood at one moment, for work that ends in a SQL commit. */
export interface GateCheck {
  /** The latest instant that any tombstone covers. Undefined if there is none. */
  readonly erasedUntil: number | undefined;
  /** Whether no tombstone has been added since. Ask in the committing transaction, and start again if one has. */
  isCurrent(db: EntityManager): Promise<boolean>;
}

/**
 * Keeps erased users from being stored again. Whatever stores user ids goes through it:
 *
 * - Data that may be older than an erasure is first compared with the tombstones, by `erasedAmong` or `tombstones`.
 * - A file or a row that is committed in SQL is guarded by a `check`. So either the erasure finds it, or it is made
 *   again without the user.
 * - A write to DynamoDB is in no transaction, and may land after the erasure has ended. It runs under a `watch`, and
 *   `LateWriteSweeper` deletes it even if its writer is killed.
 */
@Injectable()
export class ErasureGate {
  private knownSalt: string | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly queues: QueueClient,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  /** What ids are hashed with. It is the same for the life of the deployment. */
  async salt(): Promise<string> {
    return (this.knownSalt ??= await this.sql.run(tombstoneSalt));
  }

  async check(): Promise<GateCheck> {
    const revision = await this.sql.run(tombstoneRevision);
    return {
      erasedUntil: revision === 0 ? undefined : await this.sql.run(latestErasedUntil),
      isCurrent: async (db) => (await tombstoneRevision(db)) === revision,
    };
  }

  /** The tombstones that cover `sinceMs`, each with the last instant that it covers. It may give more than `hashes`. */
  async tombstones(hashes: readonly string[], sinceMs: number): Promise<Map<string, number>> {
    const found: [string, number][][] = [];
    for (const some of hashes.length > MAX_LOOKUPS ? [undefined] : chunk(hashes, ROWS_PER_STATEMENT))
      found.push(await this.sql.run((db) => findTombstones(db, sinceMs, some)));
    return new Map(found.flat());
  }

  /** For each of the tombstones' hashes, the erasures that count what it anonymises now. */
  erasureIds(hashes: readonly string[]): Promise<Map<string, string[]>> {
    return this.sql.run((db) => latestErasureIds(db, hashes));
  }

  /** Those of the ids that have been erased since `sinceMs`, each with the last instant that its erasure covers. */
  async erasedAmong(
    kind: SubjectKind,
    ids: Iterable<string>,
    sinceMs: number = 0,
  ): Promise<Map<string, number>> {
    const latest = await this.sql.run(latestErasedUntil);
    if (latest === undefined || latest < sinceMs) return new Map();
    const salt = await this.salt();
    const idsByHash = new Map(Array.from(ids, (id) => [hashSubject(salt, kind, id), id]));
    const erased = new Map<string, number>();
    for (const [hash, erasedUntil] of await this.tombstones([...idsByHash.keys()], sinceMs)) {
      const id = idsByHash.get(hash);
      if (id !== undefined) erased.set(id, erasedUntil);
    }
    return erased;
  }

  /**
   * Wraps a write of users' items to DynamoDB: `using _watch = gate.watch(userIds)`. If any of them has been erased
   * since `knownAt` by the time that the write ends or fails, their items are swept. The writer never waits for this.
   */
  watch(userIds: readonly string[], knownAt: number = this.clock.now()): Disposable {
    return {
      [Symbol.dispose]: () => {
        if (Math.abs(this.clock.now() - knownAt) >= PROMPT_WRITE_MS)
          this.tasks.keep(this.sweepIfErased(userIds, knownAt));
      },
    };
  }

  /** Adds sessions to the tombstones of a pass. Commits that have not heard of them then fail their `check`. */
  async addSessions(
    erasure: Erasure,
    sessionOwners: ReadonlyMap<string, ReadonlySet<string>>,
  ): Promise<void> {
    const salt = await this.salt();
    for (const some of chunk([...sessionOwners], MAX_LOOKUPS)) {
      const tombstones = some.map(([sessionId, owners]) => ({
        hash: hashSubject(salt, 'session', sessionId),
        erasureIds: erasure.erasureIdsOf(owners),
      }));
      await this.sql.transaction((db) => addTombstones(db, erasure.passId, tombstones));
    }
  }

  private async sweepIfErased(userIds: readonly string[], knownAt: number): Promise<void> {
    const { signal } = this.tasks;
    const ask = async (): Promise<void> =>
      scheduleSweep(this.queues, [...(await this.erasedAmong('user', userIds, knownAt)).keys()], 0);
    for (let failures = 0; !(await this.tasks.attempt('check-slow-write', ask)) && !signal.aborted;)
      await pause(backoffMs(failures++, 1000, 60_000), signal);
  }
}
