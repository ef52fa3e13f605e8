import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { CommitConflictError } from '#catalog';
import { Clock, MINUTE_MS, splitOnFailure } from '#core';
import { DuckDb, isOutOfMemory } from '#duckdb';
import { type Lease, TaskRunner, forEachDespiteFailures } from '#runtime';
import { Sql } from '#sql';
import { liveFiles } from './catalog.js';
import { planMerges } from './compaction-plan.js';
import { EventCatalog } from './event-catalog.js';
import { FileRewriter } from './file-rewriter.js';
import { type EventFile, UncompactedDayRow, countEvents } from './file-rows.js';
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
    private readonly catalog: EventCatalog,
    private readonly rewriter: FileRewriter,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.upkeep({ name: 'compact-events', rounds: 1 }, (lease) => this.compactAll(lease));
  }

  private async compactAll(lease: Lease): Promise<void> {
    const days = await this.sql.run((db) => db.find(UncompactedDayRow, { order: { day: 'DESC' } }));
    const endsAt = this.clock.monotonic() + PASS_MS;
    await forEachDespiteFailures(days, async (day) => {
      if (lease.signal.aborted || this.clock.monotonic() > endsAt) return;
      await this.compactDay(day, lease).catch((error: unknown) => {
        if (!(error instanceof CommitConflictError)) throw error;
      });
    });
  }

  private async compactDay({ day, changedIn, lastBatchAt }: UncompactedDayRow, lease: Lease): Promise<void> {
    const quiet = Math.abs(this.clock.now() - lastBatchAt) >= QUIET_AFTER_MS;
    if (!quiet && this.compactedAt.get(day) === changedIn) return;
    const files = await this.sql.run((db) => liveFiles(db, { first: day, last: day }));
    const merges = planMerges(
      files.filter(({ id, damagedAt }) => damagedAt === null && !this.oversized.has(id)),
      quiet,
    );
    for (const inputs of merges) await this.mergeWhatFits(inputs, lease);
    if (merges.length > 0) return;
    this.compactedAt.set(day, changedIn);
    if (quiet) await lease.commit((db) => db.delete(UncompactedDayRow, { day, changedIn }));
  }

  /** If the whole does not fit in memory, it is merged in halves, and those are not merged any further. */
  private mergeWhatFits(inputs: readonly EventFile[], lease: Lease): Promise<void> {
    const merge = async (some: readonly EventFile[]): Promise<void> => {
      const id = await this.merge(some, lease);
      if (some.length < inputs.length) this.oversized.add(id);
    };
    return splitOnFailure(inputs, merge, {
      isCausedByItems: isOutOfMemory,
      onFailure: ({ id }) => this.oversized.add(id),
    });
  }

  private async merge(inputs: readonly EventFile[], lease: Lease): Promise<string> {
    const select = `FROM ${scanParquet('$inputs')}`;
    const merged = await this.duckDb.run('compaction', lease.signal, (session) =>
      this.rewriter.write(session, { inputs, select, events: countEvents(inputs) }),
    );
    await this.catalog.commitOrDiscard([merged], () =>
      lease.commit((db) => this.catalog.rewrite(db, inputs, [merged])),
    );
    return merged.id;
  }
}
