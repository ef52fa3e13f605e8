import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { IsNull, Not } from 'typeorm';
import { Clock, MINUTE_MS, chunk } from '#core';
import { DuckDb, isOutOfMemory } from '#duckdb';
import { TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { CommitConflictError, liveFiles, replaceFiles } from './catalog.js';
import { planMerges } from './compaction-plan.js';
import { FileRewriter } from './file-rewriter.js';
import { EventDayRow, type EventFile, countEvents } from './file-rows.js';
import { scanParquet } from './layout.js';

const QUIET_AFTER_MS = 10 * MINUTE_MS;
/** The next pass starts from the newest day again, so that today does not wait behind years of imported days. */
const PASS_MS = 15_000;

/** Merges small files. A merge commits only if its inputs are still live, so it is safe beside anything. */
@Injectable()
export class Compactor implements OnApplicationBootstrap {
  /** For each day, the change at which it last had nothing to merge. */
  private readonly compactedAt = new Map<number, number>();
  /** Files that are as large as memory allows, as with very long URLs. */
  private readonly oversized = new Set<string>();

  constructor(
    private readonly duckDb: DuckDb,
    private readonly rewriter: FileRewriter,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.onOneWorker({ name: 'compact-events', intervalMs: 5000 }, ({ signal }) =>
      this.compactAll(signal),
    );
  }

  private async compactAll(signal: AbortSignal): Promise<void> {
    const days = await this.sql.run((db) =>
      db.find(EventDayRow, { where: { lastBatchAt: Not(IsNull()) }, order: { day: 'DESC' } }),
    );
    const failures: unknown[] = [];
    const endsAt = this.clock.monotonic() + PASS_MS;
    for (const day of days) {
      if (signal.aborted || this.clock.monotonic() > endsAt) break;
      // One damaged day must not hold up the others.
      await this.compactDay(day, signal).catch((error: unknown) => failures.push(error));
    }
    const failure = failures.find((error) => !(error instanceof CommitConflictError));
    if (failure !== undefined) throw failure;
  }

  private async compactDay({ day, changedIn, lastBatchAt }: EventDayRow, signal: AbortSignal): Promise<void> {
    const quiet = this.clock.now() - (lastBatchAt ?? 0) >= QUIET_AFTER_MS;
    if (!quiet && this.compactedAt.get(day) === changedIn) return;
    const files = await this.sql.run((db) => liveFiles(db, { first: day, last: day }));
    const merges = planMerges(
      files.filter(({ id }) => !this.oversized.has(id)),
      quiet,
    );
    for (const inputs of merges) await this.mergeWhatFits(inputs, (some) => this.merge(day, some, signal));
    if (merges.length > 0) return;
    this.compactedAt.set(day, changedIn);
    if (quiet) await this.sql.run((db) => db.update(EventDayRow, { day, changedIn }, { lastBatchAt: null }));
  }

  /** Answers the ids of the files that now hold the inputs' events. */
  private async mergeWhatFits(
    inputs: readonly EventFile[],
    merge: (some: readonly EventFile[]) => Promise<string>,
  ): Promise<string[]> {
    try {
      return [await merge(inputs)];
    } catch (error) {
      if (!isOutOfMemory(error)) throw error;
    }
    const ids: string[] = [];
    if (inputs.length === 1) {
      ids.push(...inputs.map(({ id }) => id));
    } else {
      for (const half of chunk(inputs, Math.ceil(inputs.length / 2)))
        ids.push(...(await this.mergeWhatFits(half, merge)));
    }
    for (const id of ids) this.oversized.add(id);
    return ids;
  }

  private async merge(day: number, inputs: readonly EventFile[], signal: AbortSignal): Promise<string> {
    const events = countEvents(inputs);
    const select = `FROM ${scanParquet('$inputs')}`;
    const merged = await this.duckDb.run('compaction', signal, (session) =>
      this.rewriter.write(session, { day, inputs, select, events }),
    );
    try {
      await this.sql.transaction((db) => replaceFiles(db, inputs, [merged], this.clock.now()));
      return merged.id;
    } catch (error) {
      // After any other error the commit may have landed, so the files are left for the sweep to judge.
      if (error instanceof CommitConflictError) await this.rewriter.discard([merged]);
      throw error;
    }
  }
}
