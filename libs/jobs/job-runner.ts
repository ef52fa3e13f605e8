import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Histogram } from 'prom-client';
import { In } from 'typeorm';
import { z } from 'zod';
import { ConsumerRunner, parseNotification } from '#aws';
import { Clock, errorMessage } from '#core';
import { Log, Metrics, Settings, TaskRunner, backoffMs, isOutage, pause } from '#runtime';
import { Sql } from '#sql';
import { DiskReserve, isDiskFull } from '#storage';
import { JobFailure, type JobKind, formatVersionOf } from './job-kind.js';
import { JobLease } from './job-lease.js';
import { JobRow, UNDER_WAY } from './job-row.js';
import { JobSweeper } from './job-sweeper.js';
import { JobService, readableBy } from './job.service.js';

const MAX_ATTEMPTS = 3;
const MAX_ERROR_LENGTH = 600;
const OUTAGE_RETRY_MS = 2000;
/** For DuckDB to delete what an interrupted statement has spilled. */
const CLEAN_UP_MS = 1000;
const notificationSchema = z.object({ id: z.uuid() });

/** Acquires and runs jobs, so that each one that was accepted ends once. */
@Injectable()
export class JobRunner implements OnApplicationBootstrap {
  private readonly kinds: JobKind[] = [];
  private readonly seconds: Histogram;

  constructor(
    private readonly jobs: JobService,
    private readonly sweeper: JobSweeper,
    private readonly sql: Sql,
    private readonly consumers: ConsumerRunner,
    private readonly tasks: TaskRunner,
    private readonly reserve: DiskReserve,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    this.seconds = metrics.histogram(
      'job_seconds',
      'Time of one run of a job.',
      [0.1, 1, 10, 60, 600],
      ['kind', 'outcome'],
    );
  }

  onApplicationBootstrap(): void {
    this.tasks.onWorkers({ name: 'resend-jobs', intervalMs: 1000 }, () => this.jobs.resendDue(this.kinds));
  }

  /** Makes this instance work on jobs of a kind, if it is a worker. */
  start(kind: JobKind): void {
    this.kinds.push(kind);
    this.sweeper.start(kind);
    this.consumers.start({
      queue: kind.name,
      slots: kind.slots,
      batchSize: 1,
      handle: async ([message]) => {
        const notification = parseNotification(message, notificationSchema);
        const row = notification && (await this.acquire(kind, notification.id));
        if (row) await this.run(kind, row);
      },
    });
  }

  private async acquire(kind: JobKind, id: string): Promise<JobRow | undefined> {
    return this.sql.transaction(async (db) => {
      const now = this.clock.now();
      const where = { ...readableBy(kind), id, status: In(UNDER_WAY) };
      const row = await db.findOneBy(JobRow, where);
      if (row === null || row.leasedUntil > now) return undefined;
      const leasedUntil = now + this.settings.jobLeaseMs;
      const acquired = {
        formatVersion: formatVersionOf(kind),
        fence: row.fence + 1,
        attempts: row.attempts + 1,
        leasedUntil,
        dueAt: leasedUntil,
      };
      const unchanged = { ...where, fence: row.fence, leasedUntil: row.leasedUntil };
      const { affected } = await db.update(JobRow, unchanged, { ...acquired, status: 'running' });
      // Read again: the last holder may have stored a checkpoint between the read and the write.
      return affected === 1 ? db.findOneByOrFail(JobRow, { id }) : undefined;
    });
  }

  private async run(kind: JobKind, row: JobRow): Promise<void> {
    const { sql, jobs, clock } = this;
    using lease = new JobLease(kind, row, {
      sql,
      jobs,
      clock,
      leaseMs: this.settings.jobLeaseMs,
      shutdown: this.tasks.signal,
    });
    const stopTimer = this.seconds.startTimer({ kind: kind.name });
    try {
      if (row.attempts > MAX_ATTEMPTS && !row.mustFinish) {
        const cause = row.error ?? 'its worker died, perhaps for lack of memory';
        throw new JobFailure(
          `It stopped ${MAX_ATTEMPTS} times without progress: ${cause}. ${kind.adviceOnFailure}`,
        );
      }
      await kind.run(lease);
      stopTimer({ outcome: 'ok' });
    } catch (error) {
      stopTimer({ outcome: error instanceof JobFailure ? 'failed' : 'interrupted' });
      // If this fails too, the lease runs out and the sweeper brings the job back.
      await this.handleError(kind, lease, row, error).catch(() => undefined);
    }
  }

  private async handleError(kind: JobKind, lease: JobLease, row: JobRow, error: unknown): Promise<void> {
    if (lease.signal.aborted) return lease.release(0, undefined);
    if (error instanceof JobFailure) {
      const state = error.state ?? lease.state;
      return lease.end({
        status: 'failed',
        error: error.message.slice(0, 1000),
        state: (await kind.stateOnFailure?.(lease.input, state)) ?? state,
      });
    }
    this.log.warn({ job: row.id, kind: row.kind, err: error }, 'job interrupted, and will be tried again');
    const fault = errorMessage(error).slice(0, MAX_ERROR_LENGTH);
    if (isDiskFull(error)) {
      await pause(CLEAN_UP_MS, lease.signal);
      // If there is room once the job's files have gone, it filled the disk itself, and would do so for ever.
      if (await this.reserve.hasRoom()) return lease.release(backoffMs(row.attempts, 500, 60_000), fault);
    }
    if (isOutage(error)) return lease.release(OUTAGE_RETRY_MS, undefined);
    return lease.release(backoffMs(row.attempts, 250, 30_000), fault);
  }
}
