import { setMaxListeners } from 'node:events';
import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { SchedulerRegistry } from '@nestjs/schedule';
import type { Counter, Histogram } from 'prom-client';
import { Clock, DAY_MS, MINUTE_MS } from '#core';
import { type Lease, LeaseLostError, Leases } from './leases.js';
import { Log } from './log.js';
import { Metrics } from './metrics.js';
import { Settings } from './settings.js';
import { waitAtMost } from './waiting.js';

const SHUTDOWN_WAIT_MS = 3000;
/** How often at least a worker checks whether a shared task is due, and how soon a failed one is due again. */
const MAX_CHECK_MS = MINUTE_MS;

export interface Schedule {
  readonly name: string;
  readonly intervalMs: number;
}

export interface SharedSchedule extends Schedule {
  /** A cheap look for a task that is frequent and mostly idle. While it finds nothing, the lease is not taken. */
  readonly hasWork?: () => Promise<boolean>;
}

export interface Run {
  readonly ended: Promise<void>;
}

/** Runs scheduled tasks and long-lived loops, and lets them end before the stores close. */
@Injectable()
export class TaskRunner implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly stopping = new AbortController();
  private readonly fatal = Promise.withResolvers<Error>();
  private readonly running = new Set<Promise<void>>();
  private readonly failing = new Set<string>();
  private readonly seconds: Histogram;
  private readonly failures: Counter;

  constructor(
    private readonly scheduler: SchedulerRegistry,
    private readonly leases: Leases,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    setMaxListeners(0, this.stopping.signal);
    this.seconds = metrics.histogram(
      'task_seconds',
      'Run time of background tasks.',
      [0.01, 0.1, 1, 10, 100],
      ['task'],
    );
    this.failures = metrics.counter('task_failures_total', 'Failed runs of background tasks.', ['task']);
  }

  onApplicationBootstrap(): void {
    this.onOneWorker({ name: 'sweep-leases', intervalMs: DAY_MS }, () => this.leases.sweep());
  }

  /** Aborts when shutdown begins. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** Resolves with the reason, if a task finds that this instance must not go on. */
  get fatalError(): Promise<Error> {
    return this.fatal.promise;
  }

  stopService(reason: Error): void {
    this.log.error({ err: reason }, 'this instance has to stop');
    this.fatal.resolve(reason);
  }

  /**
   * Runs the task now and at each interval, skipping a tick while the last run is under way.
   * The answer is for callers that need the first run to have ended. It never rejects.
   */
  every({ name, intervalMs }: Schedule, task: (signal: AbortSignal) => Promise<unknown>): Run {
    return this.repeat(name, intervalMs, () => this.timed(name, () => task(this.signal)));
  }

  /** As `every`, on instances whose role includes `worker`. */
  onWorkers(schedule: Schedule, task: (signal: AbortSignal) => Promise<unknown>): void {
    if (this.settings.runsWorkers) this.every(schedule, task);
  }

  /** Runs the task once in each interval, under a lease, on whichever of the instances that call this comes first. */
  onOneInstance(
    { name, intervalMs, hasWork }: SharedSchedule,
    task: (lease: Lease) => Promise<unknown>,
  ): void {
    let lastRun = { at: 0, dueAfterMs: 0 };
    // Checked more often than it is due, so that timer drift or a restart does not skip a run.
    this.repeat(name, Math.min(intervalMs / 4, MAX_CHECK_MS), async () => {
      // SQL need not be asked about a rest that this instance has set.
      if (Math.abs(this.clock.now() - lastRun.at) < lastRun.dueAfterMs) return;
      const stopTimer = this.seconds.startTimer({ task: name });
      if (hasWork !== undefined && !(await hasWork())) {
        lastRun = { at: this.clock.now(), dueAfterMs: Math.min(intervalMs, MAX_CHECK_MS) };
        stopTimer();
        return;
      }
      const lease = await this.leases.take(name, { signal: this.signal });
      if (lease === undefined) return;
      const startedAt = this.clock.monotonic();
      lastRun = { at: this.clock.now(), dueAfterMs: Math.min(intervalMs, MAX_CHECK_MS) };
      try {
        await task(lease).finally(stopTimer);
        if (!lease.signal.aborted) lastRun.dueAfterMs = intervalMs;
      } finally {
        await lease.release(startedAt + lastRun.dueAfterMs - this.clock.monotonic());
      }
    });
  }

  /** As `onOneInstance`, among the instances whose role includes `worker`. */
  onOneWorker(schedule: SharedSchedule, task: (lease: Lease) => Promise<unknown>): void {
    if (this.settings.runsWorkers) this.onOneInstance(schedule, task);
  }

  /** As `onOneWorker`, for merging and deleting what is stored: once in so many `rounds` of ENDCAP_UPKEEP_SECONDS. */
  upkeep({ name, rounds }: { name: string; rounds: number }, task: (lease: Lease) => Promise<unknown>): void {
    this.onOneWorker({ name, intervalMs: rounds * this.settings.upkeepMs }, task);
  }

  /** Makes shutdown wait for work that ends on `signal` and never rejects. */
  keep(work: Promise<void>): void {
    this.running.add(work);
    void work.then(() => this.running.delete(work));
  }

  /** Runs a step that will be repeated. An outage is logged where it starts and ends, not at each try. */
  async attempt(name: string, step: () => Promise<unknown>): Promise<boolean> {
    // Prometheus sees no rise in a series' first sample.
    this.failures.inc({ task: name }, 0);
    try {
      await step();
      if (this.failing.delete(name)) this.log.info({ task: name }, 'task recovered');
      return true;
    } catch (err) {
      if (this.signal.aborted || err instanceof LeaseLostError) return false;
      this.failures.inc({ task: name });
      if (!this.failing.has(name)) this.log.warn({ task: name, err }, 'task failed, and will be tried again');
      this.failing.add(name);
      return false;
    }
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    await waitAtMost(Promise.all(this.running), SHUTDOWN_WAIT_MS);
  }

  private repeat(name: string, tickMs: number, step: () => Promise<unknown>): Run {
    let busy = false;
    let ended: Promise<void> = Promise.resolve();
    const tick = (): void => {
      if (busy || this.signal.aborted) return;
      busy = true;
      this.keep((ended = this.attempt(name, step).then(() => void (busy = false))));
    };
    this.scheduler.addInterval(name, setInterval(tick, tickMs));
    tick();
    return { ended };
  }

  private timed(name: string, task: () => Promise<unknown>): Promise<unknown> {
    const stopTimer = this.seconds.startTimer({ task: name });
    return task().finally(stopTimer);
  }
}
