import { setMaxListeners } from 'node:events';
import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { SchedulerRegistry } from '@nestjs/schedule';
import type { Counter, Histogram } from 'prom-client';
import { Clock } from '#core';
import { FleetSchedule } from './fleet-schedule.js';
import { Log } from './log.js';
import { Metrics } from './metrics.js';
import { Settings } from './settings.js';
import { waitAtMost } from './waiting.js';

const SHUTDOWN_WAIT_MS = 3000;
const MAX_FLEET_CHECK_MS = 60_000;

export interface Schedule {
  readonly name: string;
  readonly intervalMs: number;
  /** One instance runs it in each interval. That saves work and is no lock: the task must be safe to race. */
  readonly oncePerFleet?: boolean;
}

export interface Run {
  readonly ended: Promise<void>;
}

/** Runs scheduled tasks and long-lived loops, and lets them end before the stores close. */
@Injectable()
export class TaskRunner implements BeforeApplicationShutdown {
  private readonly stopping = new AbortController();
  private readonly fatal = Promise.withResolvers<Error>();
  private readonly running = new Set<Promise<void>>();
  private readonly failing = new Set<string>();
  private readonly seconds: Histogram;
  private readonly failures: Counter;

  constructor(
    private readonly scheduler: SchedulerRegistry,
    private readonly fleet: FleetSchedule,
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
  every({ name, intervalMs, oncePerFleet }: Schedule, task: (signal: AbortSignal) => Promise<unknown>): Run {
    let busy = false;
    let ended: Promise<void> = Promise.resolve();
    const tick = (): void => {
      if (busy || this.signal.aborted) return;
      busy = true;
      const run = this.attempt(name, async () => {
        if (oncePerFleet && !(await this.fleet.acquireRun(name, this.clock.now(), intervalMs))) return;
        const stopTimer = this.seconds.startTimer({ task: name });
        await task(this.signal).finally(stopTimer);
      });
      this.keep((ended = run.then(() => void (busy = false))));
    };
    // Checked more often than it is due, so that timer drift or a restart does not skip a run.
    const tickMs = oncePerFleet ? Math.min(intervalMs / 4, MAX_FLEET_CHECK_MS) : intervalMs;
    this.scheduler.addInterval(name, setInterval(tick, tickMs));
    tick();
    return { ended };
  }

  /** As `every`, on instances whose role includes `worker`. */
  onWorkers(schedule: Schedule, task: (signal: AbortSignal) => Promise<unknown>): void {
    if (this.settings.runsWorkers) this.every(schedule, task);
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
      if (this.signal.aborted) return false;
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
}
