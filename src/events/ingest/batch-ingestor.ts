import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import type { Counter } from 'prom-client';
import { Clock } from '#core';
import type { Session } from '#duckdb';
import type { TransactionHook } from '#jobs';
import { type Lease, Leases, Metrics } from '#runtime';
import { Sql } from '#sql';
import { FileCache, FileStore, ScratchSpace } from '#storage';
import { erasurePasses } from '../../privacy/index.js';
import { activitySince } from '../activity/activity-table.js';
import {
  CommitConflictError,
  type NewFile,
  addFiles,
  catalogVersion,
  filesAt,
  liveFiles,
  markDays,
  nextCatalogVersion,
} from '../files/catalog.js';
import { type EventFile, countEvents } from '../files/file-rows.js';
import { eventsKey } from '../files/layout.js';
import { anonymiseBatch } from '../privacy/anonymise.js';
import { type DaySpan, checkAgainst, daySpans, dropRepeats, writeBatch } from './batch-sql.js';
import { awaitTurn } from './ingest-turn.js';
import { daysAround, overlappingFiles } from './overlapping-files.js';

const UPLOADS_AT_ONCE = 8;

/** Runs `changes` in a transaction. `added` is how many events are new. */
export type Commit = (changes: TransactionHook, added: number) => Promise<void>;

interface Staged {
  readonly files: readonly Omit<NewFile, 'newestBatch'>[];
}

/** Removes repeats once, on write, so that no query has to. */
@Injectable()
export class BatchIngestor {
  private readonly differingRepeats: Counter;

  constructor(
    private readonly cache: FileCache,
    private readonly files: FileStore,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
    private readonly leases: Leases,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    this.differingRepeats = metrics.counter(
      'events_conflicting_total',
      'Events that were dropped as repeats of an id, although their contents differed.',
    );
  }

  /**
   * Stores what is new in the session's batch. It commits only if no batch that it has not checked against has
   * entered its days. Otherwise it checks against just those, so that a long import is not starved by live events.
   */
  async admit(session: Session, commit: Commit): Promise<void> {
    const spans = await daySpans(session);
    if (spans.length === 0) return commit(() => Promise.resolve(), 0);
    const days = daysAround(spans);
    let staged: Staged | undefined;
    let differing = 0;
    await using held = new AsyncDisposableStack();
    let turn: Lease | undefined;
    for (let conflicts = 0, checkedThrough = 0; ; conflicts++) {
      turn ??= held.use(await awaitTurn(this.leases, conflicts));
      const erasures = await this.sql.run(erasurePasses);
      const version = await this.sql.run(catalogVersion);
      const stored = await this.sql.run((db) => filesAt(db, version, days));
      const overlapping = overlappingFiles(spans, stored, checkedThrough);
      using pinned = this.cache.pin();
      const dropped = await checkAgainst(session, await pinned.paths(overlapping.map(eventsKey)));
      differing += dropped?.differing ?? 0;
      const anonymised = erasures > 0 && (await this.anonymise(session, spans, stored));
      // After the files, so that a repeat of a stored event hides no new one.
      if (staged === undefined) differing += await dropRepeats(session);
      else if (dropped || anonymised) await this.files.delete(staged.files.map(eventsKey));
      if (dropped || anonymised || staged === undefined) staged = await this.stage(session);
      checkedThrough = version;

      const { files } = staged;
      const changes: TransactionHook = async (db) => {
        if (files.length === 0) return;
        const batch = await nextCatalogVersion(db);
        if (
          overlappingFiles(spans, await filesAt(db, batch, days), version).length > 0 ||
          (await erasurePasses(db)) !== erasures
        )
          throw new CommitConflictError();
        await addFiles(
          db,
          batch,
          files.map((file) => ({ ...file, newestBatch: batch })),
        );
        await markDays(db, files, { changedIn: batch, lastBatchAt: this.clock.now() });
      };
      try {
        await commit(changes, countEvents(files));
        return this.differingRepeats.inc(differing);
      } catch (error) {
        // After any other error the commit may have landed, so the files are left for the sweep to judge.
        if (!(error instanceof CommitConflictError)) throw error;
      }
    }
  }

  /** How many events `admit` would store now. It stores none. */
  async countNew(session: Session): Promise<number> {
    const spans = await daySpans(session);
    if (spans.length === 0) return 0;
    const files = await this.sql.run((db) => liveFiles(db, daysAround(spans)));
    using pinned = this.cache.pin();
    await checkAgainst(session, await pinned.paths(overlappingFiles(spans, files, 0).map(eventsKey)));
    await dropRepeats(session);
    const [left] = await session.query<{ events: bigint }>('SELECT count(*) AS events FROM batch');
    return Number(left?.events);
  }

  /** An erased user's stored events may have new ids by now, so the batch is checked under those too. */
  private async anonymise(
    session: Session,
    spans: readonly DaySpan[],
    stored: readonly EventFile[],
  ): Promise<boolean> {
    if (!(await anonymiseBatch(session, this.sql))) return false;
    using pinned = this.cache.pin();
    await checkAgainst(session, await pinned.paths(overlappingFiles(spans, stored, 0).map(eventsKey)));
    return true;
  }

  private async stage(session: Session): Promise<Staged> {
    await using folder = await this.scratch.folder();
    const written = await writeBatch(session, folder.path('days'), activitySince(this.clock.now()));
    const files = await pLimit(UPLOADS_AT_ONCE).map(
      written,
      async ({ path, day, events, firstAt, lastAt, hasActivity, spendsFrom }) => {
        const file = {
          id: randomUUID(),
          day,
          events: Number(events),
          firstAt: Number(firstAt),
          lastAt: Number(lastAt),
        };
        await this.cache.store(eventsKey(file), path);
        return { ...file, activityFrom: hasActivity ? 0 : null, spendsFrom };
      },
    );
    return { files };
  }
}
