import type { EntityManager } from 'typeorm';
import type { Clock } from '#core';
import { pause } from '#runtime';
import type { Sql } from '#sql';
import type { JobKind, RunningJob, TransactionHook } from './job-kind.js';
import { JobRow } from './job-row.js';
import type { Ending, JobService } from './job.service.js';

/** Often enough for a cancellation on another instance to stop the work within a second. */
const HEARTBEAT_MS = 500;

export interface LeaseTools {
  readonly sql: Sql;
  readonly jobs: JobService;
  readonly clock: Clock;
  readonly leaseMs: number;
  readonly shutdown: AbortSignal;
}

type Changes = Partial<Pick<JobRow, 'state' | 'attempts' | 'mustFinish' | 'leasedUntil' | 'dueAt' | 'error'>>;

/** One worker's fenced hold on one job, from acquiring it until it is disposed. */
export class JobLease implements RunningJob<object, object>, Disposable {
  readonly id: string;
  readonly input: object;
  readonly signal: AbortSignal;
  state: object;
  private readonly lost = new AbortController();
  private readonly heartbeats = new AbortController();
  private readonly heartbeating: Promise<void>;
  private attempts: number;
  private progress: number;

  constructor(
    private readonly kind: JobKind,
    private readonly row: JobRow,
    private readonly tools: LeaseTools,
  ) {
    ({ id: this.id, input: this.input, state: this.state, attempts: this.attempts } = row);
    this.progress = row.progress;
    this.signal = AbortSignal.any([this.lost.signal, tools.shutdown]);
    tools.jobs.endings.on(this.id, this.lose);
    this.heartbeating = this.keepAlive();
  }

  show(progress: number): void {
    this.progress = progress;
  }

  async checkpoint(
    state: object,
    { hook, mustFinish }: { hook?: TransactionHook; mustFinish?: boolean } = {},
  ): Promise<void> {
    await this.tools.sql.transaction(async (db) => {
      await this.write(db, { state, attempts: 1, error: null, ...(mustFinish && { mustFinish }) });
      await hook?.(db);
    });
    this.state = state;
    this.attempts = 1;
  }

  async finish(state: object, hook?: TransactionHook): Promise<void> {
    await this.end({ status: 'done', state, progress: 1, error: null }, hook);
  }

  resumeIn(delayMs: number, state: object): Promise<void> {
    return this.endLease(delayMs, { state, attempts: 0 });
  }

  /** Hands the job back after an error. An attempt that the job was not to blame for is not counted. */
  release(delayMs: number, fault: string | undefined): Promise<void> {
    return this.endLease(delayMs, fault === undefined ? { attempts: this.attempts - 1 } : { error: fault });
  }

  async end(ending: Ending, hook?: TransactionHook): Promise<void> {
    const { id, lane, fence } = this.row;
    if (!(await this.tools.jobs.end(this.kind, { id, lane, fence }, ending, hook))) throw this.lose();
    await this.kind.cleanUp?.(this.input);
  }

  [Symbol.dispose](): void {
    this.heartbeats.abort();
    this.tools.jobs.endings.off(this.id, this.lose);
  }

  private async endLease(delayMs: number, changes: Changes): Promise<void> {
    // A heartbeat that landed afterwards would take the lease again.
    this.heartbeats.abort();
    await this.heartbeating;
    const dueAt = Math.round(this.tools.clock.now() + delayMs);
    await this.tools.sql.run((db) => this.write(db, { ...changes, leasedUntil: 0, dueAt }));
  }

  private async keepAlive(): Promise<void> {
    const { sql, clock, leaseMs } = this.tools;
    let heldUntil = clock.monotonic() + leaseMs;
    for (;;) {
      await pause(HEARTBEAT_MS, this.heartbeats.signal);
      if (this.heartbeats.signal.aborted || this.lost.signal.aborted) return;
      const sentAt = clock.monotonic();
      const leasedUntil = clock.now() + leaseMs;
      try {
        await sql.run((db) => this.write(db, { leasedUntil, dueAt: leasedUntil }));
        heldUntil = sentAt + leaseMs;
      } catch {
        if (clock.monotonic() > heldUntil) this.lose();
      }
    }
  }

  private async write(db: EntityManager, changes: Changes): Promise<void> {
    const { affected } = await db.update(
      JobRow,
      { id: this.id, fence: this.row.fence, status: 'running' },
      { ...changes, progress: this.progress },
    );
    if (affected !== 1) throw this.lose();
  }

  private readonly lose = (): Error => {
    this.lost.abort(new Error('The job has ended, or another worker has taken it over.'));
    return this.lost.signal.reason as Error;
  };
}
