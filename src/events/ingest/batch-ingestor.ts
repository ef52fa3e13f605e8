import { Injectable } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Catalogs, CommitConflictError, DamagedFileError } from '#catalog';
import { Clock } from '#core';
import type { Session } from '#duckdb';
import type { TransactionHook } from '#jobs';
import { type Lease, Leases, Metrics } from '#runtime';
import { Sql } from '#sql';
import { ScratchSpace } from '#storage';
import {
  ErasureGate,
  type GateCheck,
  countErasedEvents,
  requestSessionErasures,
} from '../../privacy/index.js';
import { catalogVersion, filesAt, liveFiles, lockCatalog } from '../files/catalog.js';
import { EventCatalog, type NewFile } from '../files/event-catalog.js';
import { type EventFile, countEvents } from '../files/file-rows.js';
import { anonymiseBatch, erasedInBatch } from '../privacy/anonymise.js';
import { type DaySpan, daySpans, writeBatch } from './batch-sql.js';
import { awaitTurn } from './ingest-turn.js';
import { OrderConflicts } from './order-conflicts.js';
import { daysAround, mayHoldSpendsOf, overlappingFiles } from './overlapping-files.js';
import { Dropped, checkAgainst, dropRepeats } from './repeats.js';

/** The batch holds what cannot be stored as it is, as opposed to failing for some cause outside it. */
export class InvalidBatchError extends Error {}

/** Runs `changes` in a transaction. `added` is how many events are new. */
export type Commit = (changes: TransactionHook, added: number) => Promise<unknown>;

/** Removes repeats once, on write, so that no query has to. */
@Injectable()
export class BatchIngestor {
  private readonly differingRepeats: Counter;

  constructor(
    private readonly gate: ErasureGate,
    private readonly conflicts: OrderConflicts,
    private readonly catalog: EventCatalog,
    private readonly catalogs: Catalogs,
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
   * `readmitted` is the file that the batch was read from, and will replace.
   */
  async admit(session: Session, commit: Commit, readmitted?: EventFile): Promise<void> {
    const spans = await daySpans(session);
    if (spans.length === 0) {
      await commit(() => Promise.resolve(), 0);
      return;
    }
    const days = daysAround(spans);
    let staged: NewFile[] | undefined;
    const dropped = new Dropped();
    let hasErasedUsers = false;
    await using held = new AsyncDisposableStack();
    let turn: Lease | undefined;
    for (let lostRaces = 0, checkedThrough = 0; ; lostRaces++) {
      turn ??= held.use(await awaitTurn(this.leases, lostRaces));
      const check = await this.gate.check();
      const version = await this.sql.run(catalogVersion);
      const listed = await this.sql.run((db) => filesAt(db, version, days));
      const stored = listed.filter(({ id }) => id !== readmitted?.id);
      // Retention has retired it meanwhile.
      if (readmitted && stored.length === listed.length) return await this.catalog.discard(staged ?? []);
      const hadRepeats = await this.dropStored(session, spans, stored, dropped, checkedThrough);
      const isAnonymised = await this.anonymise(session, check, spans, stored, dropped);
      hasErasedUsers ||= isAnonymised;
      const isChanged = isAnonymised || hadRepeats;
      // After the files, so that a repeat of a stored event hides no new one.
      if (staged === undefined) await dropRepeats(session, dropped);
      else if (isChanged) await this.catalog.discard(staged);
      if (isChanged || staged === undefined) staged = await this.stage(session);
      checkedThrough = version;

      const files = staged;
      const erased = hasErasedUsers ? await erasedInBatch(session, this.gate) : undefined;
      const changes: TransactionHook = async (db) => {
        await this.conflicts.record(db, dropped.conflicts);
        if (files.length === 0 && readmitted === undefined) return;
        const latest = await filesAt(db, await lockCatalog(db), days);
        if (overlappingFiles(spans, latest, version).length > 0 || !(await check.isCurrent(db)))
          throw new CommitConflictError();
        await this.catalog.addBatch(db, files, readmitted);
        if (erased === undefined) return;
        await countErasedEvents(db, erased.events);
        await requestSessionErasures(db, erased.lateSessions, this.clock.now());
      };
      try {
        await commit(changes, countEvents(files));
        this.conflicts.found.inc(dropped.conflicts.length);
        return this.differingRepeats.inc(dropped.differing);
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
    const stored = await this.sql.run((db) => liveFiles(db, daysAround(spans)));
    const dropped = new Dropped();
    await this.dropStored(session, spans, stored, dropped);
    await this.anonymise(session, await this.gate.check(), spans, stored, dropped);
    await dropRepeats(session, dropped);
    const [left] = await session.query<{ events: bigint }>('SELECT count(*) AS events FROM batch');
    return Number(left?.events);
  }

  /** Answers whether the batch had erased users. Their stored events may have new ids by now, so it is checked under those too. */
  private async anonymise(
    session: Session,
    { erasedUntil }: GateCheck,
    spans: readonly DaySpan[],
    stored: readonly EventFile[],
    dropped: Dropped,
  ): Promise<boolean> {
    if (!(await anonymiseBatch(session, this.gate, erasedUntil))) return false;
    await this.dropStored(session, spans, stored, dropped);
    return true;
  }

  /**
   * Drops the batch's events that the files hold. A damaged file is passed over, and is checked against the newer ones
   * when it is back. That would be too late for a spend, which the ledger would have booked twice.
   */
  private async dropStored(
    session: Session,
    spans: readonly DaySpan[],
    stored: readonly EventFile[],
    dropped: Dropped,
    checkedThrough: number = 0,
  ): Promise<boolean> {
    const { intact = [], damaged = [] } = Object.groupBy(
      overlappingFiles(spans, stored, checkedThrough),
      (file) => (file.damagedAt === null ? 'intact' : 'damaged'),
    );
    const needed = damaged.find((file) => mayHoldSpendsOf(spans, file));
    if (needed)
      throw new InvalidBatchError(`Its spends cannot be checked against the damaged file ${needed.key}.`, {
        cause: new DamagedFileError(needed),
      });
    using pinned = this.catalogs.pin();
    return await checkAgainst(session, spans, await pinned.paths(intact), await this.gate.salt(), dropped);
  }

  private async stage(session: Session): Promise<NewFile[]> {
    await using folder = await this.scratch.folder();
    return await this.catalog.storeAll(session, await writeBatch(session, folder.path('days')));
  }
}
