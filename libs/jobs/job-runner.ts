import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Histogram } from 'prom-client';
import { z } from 'zod';
import { ConsumerRunner, parseNotification } from '#aws';
import { Clock, errorMessage } from '#core';
import { Leases, Log, Metrics, Settings, TaskRunner, backoffMs, isOutage, pause } from '#runtime';
import { DiskReserve, isDiskFull } from '#storage';
import { JobFailure, type JobKind } from './job-kind.js';
import type { Job } from './job-queries.js';
import { JobRun } from './job-run.js';
import { JobSweeper } from './job-sweeper.js';
import { JobService } from './job.service.js';

const MAX_ATTEMPTS = 3;
const MAX_ERROR_LENGTH = 600;
const OUTAGE_RETRY_MS = 2000;
const HELD_BACK_RETRY_MS = 1000;
/** For DuckDB to delete what an interrupted statement has spilled. */
const CLEAN_UP_MS = 1000;
const notificationSchema = z.object({ id: z.uuid() });

/** Runs jobs as their messages arrive, so that each one that was accepted ends once. */
@Injectable()
export class JobRunner implements OnApplicationBootstrap {
  private readonly kinds: JobKind[] = [];
  private readonly holds: ((job: Job) => boolean)[] = [];
  private readonly seconds: Histogram;

  constructor(
    private readonly jobs: JobService,
    private readonly sweeper: JobSweeper,
    private readonly leases: Leases,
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
        if (notification !== undefined) await this.run(kind, notification.id);
      },
    });
  }

  /** Keeps a job from beginning or going on, for as long as `mustWait` is true of it. */
  holdBack(mustWait: (job: Job) => boolean): void {
    this.holds.push(mustWait);
  }

  private async run(kind: JobKind, id: string): Promise<void> {
    const { leases, jobs, clock } = this;
    const tools = { leases, jobs, clock, leaseMs: this.settings.jobLeaseMs, shutdown: this.tasks.signal };
    await using run = await JobRun.begin(kind, id, tools);
    if (run === undefined) return;
    const { row } = run;
    if (this.holds.some((mustWait) => mustWait(row)))
      return await run.resumeIn(HELD_BACK_RETRY_MS, run.state);
    const stopTimer = this.seconds.startTimer({ kind: kind.name });
    try {
      if (row.attempts > MAX_ATTEMPTS && !row.mustFinish) {
        const cause = row.error?.replace(/\.$/, '') ?? 'its worker died, perhaps for lack of memory';
        throw new JobFailure(
          `It stopped ${MAX_ATTEMPTS} times without progress: ${cause}. ${kind.adviceOnFailure}`,
        );
      }
      await kind.run(run);
      stopTimer({ outcome: 'ok' });
    } catch (error) {
      stopTimer({ outcome: error instanceof JobFailure ? 'failed' : 'interrupted' });
      // If this fails too, the lease runs out and the sweeper brings the job back.
      await this.handleError(run, error).catch(() => undefined);
    }
  }

  private async handleError(run: JobRun, error: unknown): Promise<void> {
    const { row } = run;
    if (run.signal.aborted) return run.retryIn(0, undefined);
    if (error instanceof JobFailure) {
      return run.end({
        status: 'failed',
        error: error.message.slice(0, 1000),
        state: error.state ?? run.state,
      });
    }
    this.log.warn({ job: row.id, kind: row.kind, err: error }, 'job interrupted, and will be tried again');
    const fault = errorMessage(error).slice(0, MAX_ERROR_LENGTH);
    if (isDiskFull(error)) {
      await pause(CLEAN_UP_MS, run.signal);
      // If there is room once the job's files have gone, it filled the disk itself, and would do so for ever.
      if (await this.reserve.hasRoom()) return run.retryIn(backoffMs(row.attempts, 500, 60_000), fault);
    }
    if (isOutage(error)) return run.retryIn(OUTAGE_RETRY_MS, undefined);
    return run.retryIn(backoffMs(row.attempts, 250, 30_000), fault);
  }
}
