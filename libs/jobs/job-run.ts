import { type EntityManager, In } from 'typeorm';
import type { Clock } from '#core';
import type { Lease, Leases } from '#runtime';
import {
  type JobEnding,
  type JobKind,
  type RunningJob,
  type TransactionHook,
  formatVersionOf,
} from './job-kind.js';
import { JobRow, UNDER_WAY } from './job-row.js';
import { type JobService, readableBy } from './job.service.js';

/** Often enough for a cancellation on another instance to stop the work within a second. */
const RENEW_EVERY_MS = 500;

export interface RunTools {
  readonly leases: Leases;
  readonly jobs: JobService;
  readonly clock: Clock;
  readonly leaseMs: number;
  readonly shutdown: AbortSignal;
}

type Changes = Partial<Pick<JobRow, 'state' | 'attempts' | 'mustFinish' | 'dueAt' | 'error'>>;

/** One worker's run of one job, under a lease that ends when the run is disposed. */
export class JobRun implements RunningJob<object, object>, AsyncDisposable {
  readonly id: string;
  readonly input: object;
  readonly signal: AbortSignal;
  state: object;
  private readonly ended = new AbortController();
  private attempts: number;
  private progress: number;
  private isHandedBack = false;

  private constructor(
    private readonly kind: JobKind,
    /** The job as it was when this run began. */
    readonly row: Readonly<JobRow>,
    private readonly lease: Lease,
    private readonly tools: RunTools,
  ) {
    ({ id: this.id, input: this.input, state: this.state, attempts: this.attempts } = row);
    this.progress = row.progress;
    this.signal = AbortSignal.any([lease.signal, this.ended.signal]);
    tools.jobs.endings.on(this.id, this.stop);
  }

  /** Undefined if another worker has the job, or it has ended. */
  static async begin(kind: JobKind, id: string, tools: RunTools): Promise<JobRun | undefined> {
    let run: JobRun | undefined;
    const lease = await tools.leases.take(`job/${id}`, {
      durationMs: tools.leaseMs,
      renewEveryMs: RENEW_EVERY_MS,
      signal: tools.shutdown,
      onRenewal: async (db) => run?.showAlive(db),
    });
    try {
      const row = await lease?.commit((db) => markRunning(db, kind, id, tools.clock.now() + tools.leaseMs));
      return (run = lease && row && new JobRun(kind, row, lease, tools));
    } finally {
      if (run === undefined) await lease?.release();
    }
  }

  show(progress: number): void {
    this.progress = progress;
  }

  async checkpoint(
    state: object,
    { hook, mustFinish }: { hook?: TransactionHook; mustFinish?: boolean } = {},
  ): Promise<void> {
    await this.lease.commit(async (db) => {
      await this.write(db, { state, attempts: 1, error: null, ...(mustFinish && { mustFinish }) });
      await hook?.(db);
    });
    this.state = state;
    this.attempts = 1;
  }

  async finish(state: object, hook?: TransactionHook): Promise<void> {
    await this.end({ status: 'done', state, error: null }, hook);
  }

  resumeIn(delayMs: number, state: object): Promise<void> {
    return this.handBack(delayMs, { state, attempts: 0 });
  }

  /** Hands the job back after an error. An attempt that the job was not to blame for is not counted. */
  retryIn(delayMs: number, fault: string | undefined): Promise<void> {
    return this.handBack(delayMs, fault === undefined ? { attempts: this.attempts - 1 } : { error: fault });
  }

  async end(proposed: JobEnding, hook?: TransactionHook): Promise<void> {
    const amended = (await this.kind.amendEnding?.(this.input, proposed)) ?? proposed;
    const ending = { ...amended, ...(amended.status === 'done' && { progress: 1 }) };
    const { id, lane } = this.row;
    if (!(await this.tools.jobs.end(this.kind, { id, lane, lease: this.lease }, ending, hook)))
      throw this.stop();
    await this.kind.cleanUp?.(this.input);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.tools.jobs.endings.off(this.id, this.stop);
    await this.lease.release();
  }

  private async handBack(delayMs: number, changes: Changes): Promise<void> {
    this.isHandedBack = true;
    const dueAt = Math.round(this.tools.clock.now() + delayMs);
    await this.lease.commit((db) => this.write(db, { ...changes, dueAt }));
  }

  /** Puts off the resending of the job's message, and notices a cancellation. */
  async showAlive(db: EntityManager): Promise<void> {
    if (!this.isHandedBack) await this.write(db, { dueAt: this.tools.clock.now() + this.tools.leaseMs });
  }

  private async write(db: EntityManager, changes: Changes): Promise<void> {
    const running = { id: this.id, status: 'running' } as const;
    if ((await db.update(JobRow, running, { ...changes, progress: this.progress })).affected !== 1)
      throw this.stop();
  }

  private readonly stop = (): Error => {
    this.ended.abort(new Error('The job has ended.'));
    return this.ended.signal.reason as Error;
  };
}

async function markRunning(
  db: EntityManager,
  kind: JobKind,
  id: string,
  dueAt: number,
): Promise<JobRow | undefined> {
  const { affected } = await db.update(
    JobRow,
    { ...readableBy(kind), id, status: In(UNDER_WAY) },
    {
      status: 'running',
      formatVersion: formatVersionOf(kind),
      runs: () => 'runs + 1',
      attempts: () => 'attempts + 1',
      dueAt,
      isSent: false,
    },
  );
  return affected === 1 ? db.findOneByOrFail(JobRow, { id }) : undefined;
}
