import { Injectable } from '@nestjs/common';
import { IsNull, MoreThanOrEqual, Not } from 'typeorm';
import { Catalogs } from '#catalog';
import { Clock, DAY_MS } from '#core';
import { DuckDb, type Session } from '#duckdb';
import type { RunningJob } from '#jobs';
import { Sql } from '#sql';
import { ScratchSpace } from '#storage';
import type { ImportState, RevertInput } from '../imports/index.js';
import {
  ActivityWriter,
  type EventFile,
  EventFileRow,
  FileConsumers,
  FileRewriter,
  NO_EVENTS,
  PARQUET_OPTIONS,
  PinnedVersionRow,
  type Rewrite,
  activityCondition,
  activitySince,
  dayOf,
  liveFiles,
  queryFiles,
  rewriteOf,
  sameStoredEvent,
  scanEvents,
  scanParquet,
  unreadFiles,
} from '../events/index.js';
import { ErasureGate } from '../privacy/index.js';
import { daysOf, importsNear, requestConfirmation } from './earlier-imports.js';
import { type HistoryImport, HistoryImportRow, activeImports } from './history-rows.js';
import { HEIR, INHERITED, SharedEventCatalog, WITH_HEIRS } from './shared-events.js';

export interface RevertState extends ImportState {
  /** Set once analytics has lost the events: the first day whose activity still has them. */
  readonly nextDay?: number;
}

type RevertJob = RunningJob<RevertInput, RevertState>;

/** The share of the progress that rewriting the files stands for. */
const FILES_SHARE = 0.5;
const COPY_WAIT_MS = 500;

/**
 * Takes an import's events out of analytics in one catalog version, which leaves pinned versions as they were, and
 * then out of users' activity.
 */
@Injectable()
export class HistoryReverter {
  constructor(
    private readonly rewriter: FileRewriter,
    private readonly shared: SharedEventCatalog,
    private readonly activity: ActivityWriter,
    private readonly consumers: FileConsumers,
    private readonly gate: ErasureGate,
    private readonly duckDb: DuckDb,
    private readonly catalogs: Catalogs,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  async run(job: RevertJob, target: HistoryImport): Promise<void> {
    if (job.state.nextDay === undefined) await this.removeEvents(job, target);
    // A copy that is under way would bring deleted items back.
    if (!(await this.stopCopying(target))) return job.resumeIn(COPY_WAIT_MS, job.state);
    await this.removeActivity(job, target.id);
    await job.finish(job.state);
  }

  private async removeEvents(job: RevertJob, target: HistoryImport): Promise<void> {
    if (!job.input.isConfirmed) await this.refuseIfInferred(target);
    const others = (await this.sql.run(activeImports)).filter(({ id }) => id !== target.id);
    await this.duckDb.run('import', job.signal, async (session) => {
      await this.shared.loadHeirs(
        session,
        importsNear(others, target).map(({ id }) => id),
      );
      await this.rewriter.replace(
        session,
        () => this.plan(session, target),
        (change, { removed }) =>
          job.checkpoint(
            { ...job.state, removed, nextDay: dayOf(activitySince(this.clock.now())) },
            {
              mustFinish: true,
              hook: async (db) => {
                const revertedIn = await change(db);
                await db.update(HistoryImportRow, { id: target.id }, { revertedIn });
                await this.shared.retire(db, await this.shared.filesOf(db, [target.id]));
                // The retired files say what to take out of activity.
                await db.insert(PinnedVersionRow, { jobId: job.id, version: revertedIn - 1 });
              },
            },
          ),
      );
    });
  }

  /** The events of a reverted import have passed to those that shared them, and any doubt about them too. */
  private async refuseIfInferred(target: HistoryImport): Promise<void> {
    if (target.isInferred) throw requestConfirmation(target);
    const reverted = await this.sql.run((db) =>
      db.findBy(HistoryImportRow, { isInferred: true, revertedIn: Not(IsNull()) }),
    );
    const [formerOwner] = importsNear(reverted, target);
    if (formerOwner && (await this.sql.run((db) => this.shared.filesOf(db, [target.id]))).length > 0)
      throw requestConfirmation(formerOwner);
  }

  private async plan(
    session: Session,
    target: HistoryImport,
  ): Promise<{ rewrites: Rewrite[]; removed: number }> {
    const parameters = { importId: target.id, salt: await this.gate.salt() };
    const files = await this.sql.run((db) => liveFiles(db, daysOf(target, DAY_MS)));
    const counts = await queryFiles<{ removed: bigint }>(
      session,
      this.catalogs,
      files,
      `SELECT filename, count(*) FILTER (${HEIR} IS NULL) AS removed
       FROM ${scanEvents('$paths')} ${WITH_HEIRS} WHERE import_id = $importId GROUP BY filename`,
      parameters,
    );
    const inherited = Object.entries(INHERITED).map(
      ([column, value]) => `if(import_id = $importId, ${value}, stored.${column}) AS ${column}`,
    );
    const select = `SELECT stored.* REPLACE (${inherited.join(', ')})
      FROM ${scanParquet('$inputs')} ${WITH_HEIRS}
      WHERE import_id IS DISTINCT FROM $importId OR ${HEIR} IS NOT NULL`;
    return {
      rewrites: counts.map(({ file, removed }) => ({
        ...rewriteOf(file, select, parameters),
        events: file.events - Number(removed),
      })),
      removed: counts.reduce((sum, { removed }) => sum + Number(removed), 0),
    };
  }

  private async removeActivity(job: RevertJob, importId: string): Promise<void> {
    const { revertedIn } = await this.sql.run((db) => db.findOneByOrFail(HistoryImportRow, { id: importId }));
    const retired = await this.sql.run((db) =>
      db.find(EventFileRow, {
        where: { retiredIn: revertedIn ?? 0, day: MoreThanOrEqual(job.state.nextDay ?? 0) },
        order: { day: 'ASC' },
      }),
    );
    const days = [...Map.groupBy(retired, ({ day }) => day)];
    for (const [index, [day, files]] of days.entries()) {
      job.show(FILES_SHARE + ((1 - FILES_SHARE) * index) / days.length);
      await using folder = await this.scratch.folder();
      const outputs = { kept: folder.path('kept'), removed: folder.path('removed') };
      const readAt = this.clock.now();
      await this.sortOut(job, importId, day, files, outputs);
      // What is kept is written, since its copying may have been cancelled.
      await this.activity.revise(outputs.kept, 'write', readAt, job.signal);
      await this.activity.revise(outputs.removed, 'delete', readAt, job.signal);
      await job.checkpoint({ ...job.state, nextDay: day + 1 });
    }
  }

  /** Saves the import's activity of one day as two files. An event is kept if it has passed to another import, or has been sent live since. */
  private async sortOut(
    job: RevertJob,
    importId: string,
    day: number,
    retired: readonly EventFile[],
    outputs: { kept: string; removed: string },
  ): Promise<void> {
    using pinned = this.catalogs.pin();
    const live = await this.sql.run((db) => liveFiles(db, { first: day, last: day }));
    const parameters = {
      ...outputs,
      retired: await pinned.paths(retired),
      live: await pinned.paths(live),
      importId,
    };
    const imported = `(FROM ${scanParquet('$retired')} WHERE import_id = $importId AND ${activityCondition(this.clock.now())}) imported`;
    const stored = `${live.length === 0 ? NO_EVENTS : scanParquet('$live')} stored`;
    const isSame = `${sameStoredEvent('stored', 'imported')} AND stored.user_id = imported.user_id`;
    // An order that has taken its heir's campaign is written under that one, and removed under the former.
    const isAlike = ['id', 'type', 'at_ms', 'user_id']
      .map((column) => `stored.${column} = imported.${column}`)
      .join(' AND ');
    await this.duckDb.run('import', job.signal, async (session) => {
      await session.query(
        `COPY (FROM ${stored} SEMI JOIN ${imported} ON ${isAlike}) TO $kept (${PARQUET_OPTIONS})`,
        parameters,
      );
      await session.query(
        `COPY (FROM ${imported} ANTI JOIN ${stored} ON ${isSame}) TO $removed (${PARQUET_OPTIONS})`,
        parameters,
      );
    });
  }

  /** Cancels the copying of the import's files to activity. False while a worker is still at one of them. */
  private async stopCopying(target: HistoryImport): Promise<boolean> {
    const unread = await this.sql.run((db) =>
      unreadFiles(db, this.activity.name)
        .andWhere('f.day BETWEEN :first AND :last', daysOf(target))
        .getMany(),
    );
    const own = unread.filter(({ file }) => file.addedIn === target.addedIn);
    return this.consumers.withdraw(this.activity, own);
  }
}
