import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type FindOptionsWhere, IsNull, Not } from 'typeorm';
import { Catalogs } from '#catalog';
import { Clock } from '#core';
import { DuckDb, type Session } from '#duckdb';
import { pause } from '#runtime';
import { Sql } from '#sql';
import { FileCache } from '#storage';
import {
  type ErasedUsers,
  type Erasure,
  ErasureGate,
  PersonalDataRegistry,
  UNENDED,
  countErasedEvents,
} from '../../privacy/index.js';
import { ActivityEraser } from '../activity/activity-eraser.js';
import { scanEvents } from '../fields/index.js';
import { lockCatalog } from '../files/catalog.js';
import { EventCatalog } from '../files/event-catalog.js';
import { FileRewriter, rewriteOf } from '../files/file-rewriter.js';
import { type EventFile, EventFileRow } from '../files/file-rows.js';
import { scanWholeEvents } from '../files/layout.js';
import { hasArrived, takeMark } from '../watermark/watermark.js';
import { anonymised, isErased, loadErased } from './anonymise.js';
import { EventExporter } from './event-exporter.js';
import { UserEvents } from './user-events.js';

const WATERMARK_POLL_MS = 200;

/** Takes users and their sessions out of the event files. The events stay. */
@Injectable()
export class EventEraser implements OnModuleInit {
  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly gate: ErasureGate,
    private readonly activity: ActivityEraser,
    private readonly exporter: EventExporter,
    private readonly rewriter: FileRewriter,
    private readonly catalog: EventCatalog,
    private readonly catalogs: Catalogs,
    private readonly duckDb: DuckDb,
    private readonly cache: FileCache,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.registry.register({
      name: 'events',
      holdsSessions: true,
      erase: (erasure) =>
        this.duckDb.run('import', erasure.signal, (session) => this.erase(session, erasure)),
      eraseLateWrites: (users) => this.deleteLateFiles(users),
      awaitArrivals: (waitMs, signal) => this.awaitArrivals(waitMs, signal),
      export: (userId, signal) => this.exporter.read(userId, signal),
    });
    this.registry.register({
      name: 'retired-events',
      holdsSessions: true,
      erase: () => this.catalog.deleteRetired(),
    });
    // Last, since activity is copied from files until they are deleted.
    this.registry.register(this.activity);
  }

  private async erase(session: Session, erasure: Erasure): Promise<boolean> {
    const { userIds, erasedUntil, sessionHashes } = erasure;
    await this.awaitCommits();
    const damaged = await this.sql.run((db) => this.catalog.findDamaged(db));
    const events = await UserEvents.search(session, this.catalogs, await this.intactFiles({}), userIds, {
      hashes: sessionHashes,
      salt: await this.gate.salt(),
    });
    await this.gate.addSessions(erasure, events.sessionOwners);
    await this.awaitCommits();
    await loadErased(session, erasedUntil, events.sessionIds);
    await this.rewriteLiveFiles(session, erasure, events);

    const retired = await events.holding(session, await this.intactFiles({ retiredIn: Not(IsNull()) }));
    await this.deleteHolding(session, await this.unlistedKeys());
    // One that was put back meanwhile has not been searched, and the next attempt must learn its sessions.
    const unsearched = new Set(damaged.filter(({ retiredIn }) => retiredIn === null).map(({ id }) => id));
    damaged.push(...(await this.sql.run((db) => this.catalog.findDamaged(db))));
    // Those that name the users go last, since an attempt that starts again learns the sessions from them.
    await this.catalog.endGrace(
      [...damaged, ...retired].filter(({ id }) => !unsearched.has(id) && !events.namingFileIds.has(id)),
    );
    await this.catalog.endGrace(retired.filter(({ id }) => events.namingFileIds.has(id)));
    return damaged.every(({ retiredIn }) => retiredIn !== null);
  }

  private async awaitArrivals(waitMs: number, signal: AbortSignal): Promise<boolean> {
    const givenUp = AbortSignal.any([signal, AbortSignal.timeout(waitMs)]);
    const mark = await this.sql.transaction(takeMark);
    while (!givenUp.aborted) {
      if (await this.sql.run((db) => hasArrived(db, mark))) return true;
      await pause(WATERMARK_POLL_MS, givenUp);
    }
    return false;
  }

  private async rewriteLiveFiles(session: Session, erasure: Erasure, events: UserEvents): Promise<void> {
    const select = anonymised(scanWholeEvents('$inputs'));
    const parameters = { salt: await this.gate.salt() };
    await this.rewriter.replace(
      session,
      async () => {
        const files = await events.holding(session, await this.intactFiles({ retiredIn: IsNull() }));
        const counts = await events.countIn(session, files);
        return {
          rewrites: files.map((file) => rewriteOf(file, select, parameters)),
          erased: counts.map((count) => ({
            erasureIds: erasure.erasureIdsOf(count.owners),
            events: count.events,
          })),
        };
      },
      (change, { erased }) =>
        this.sql.transaction(async (db) => {
          await change(db);
          await countErasedEvents(db, erased);
        }),
    );
  }

  /** Waits for a batch that is committing, and has not heard of the latest tombstones. Later batches have. */
  private async awaitCommits(): Promise<void> {
    await this.sql.transaction(lockCatalog);
  }

  /** The retired ones first, so that they are read before they are deleted. */
  private intactFiles(where: FindOptionsWhere<EventFileRow>): Promise<EventFile[]> {
    return this.sql.run((db) =>
      db.find(EventFileRow, { where: { ...where, damagedAt: IsNull() }, order: { retiredIn: 'DESC' } }),
    );
  }

  /** A worker that stalled before the erasure may store its file afterwards, and be killed before it can take it back. */
  private async deleteLateFiles({ erasedUntil, signal }: ErasedUsers): Promise<void> {
    const keys = await this.unlistedKeys();
    const ended = new Map([...erasedUntil].filter(([, until]) => until !== UNENDED));
    if (keys.length === 0 || ended.size === 0) return;
    await this.duckDb.run('import', signal, async (session) => {
      await loadErased(session, ended);
      await this.deleteHolding(session, keys);
    });
  }

  private async unlistedKeys(): Promise<string[]> {
    return (await this.catalog.unlistedFiles())
      .map(({ key }) => key)
      .filter((key) => key.endsWith('.parquet'));
  }

  /** Deletes those of the unlisted files that hold erased events. */
  private async deleteHolding(session: Session, keys: readonly string[]): Promise<void> {
    for (const key of keys) {
      using copies = this.cache.pin();
      try {
        const [found] = await session.query(
          `SELECT 1 FROM ${scanEvents('$path')} SEMI JOIN erased_subjects ON ${isErased('at_ms')} WHERE at_ms <= $now LIMIT 1`,
          { path: await copies.path({ key, checksum: null }), now: this.clock.now() },
        );
        if (found !== undefined) await this.catalog.deleteUnlisted(key);
      } catch (error) {
        // Its writer may have deleted it meanwhile.
        if ((await this.unlistedKeys()).includes(key)) throw error;
      }
    }
  }
}
