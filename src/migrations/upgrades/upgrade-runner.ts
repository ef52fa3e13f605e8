import { randomUUID } from 'node:crypto';
import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { Gauge } from 'prom-client';
import { Clock, MINUTE_MS } from '#core';
import {
  type Job,
  type JobKind,
  JobRunner,
  JobService,
  type RunningJob,
  deleteJob,
  unfinishedJobsOfKind,
} from '#jobs';
import { Log, Metrics, Settings, TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { PendingUpgradeRow, PendingUpgrades } from './pending-upgrades.js';
import type { Upgrade, UpgradeState } from './upgrade.js';

export const UPGRADE_QUEUE = 'upgrades';
export const ALL_UPGRADES = Symbol('all upgrades');

const RETRY_MS = 1000;
const REPORT_EVERY_MS = MINUTE_MS;

interface UpgradeInput {
  readonly name: string;
}

/** Runs each pending upgrade as a job. An instance that starts when none is pending does nothing here. */
@Injectable()
export class UpgradeRunner implements JobKind<UpgradeInput, UpgradeState>, OnApplicationBootstrap {
  readonly name = UPGRADE_QUEUE;
  readonly laneLimit = 1;
  readonly waitingLimit = 100;
  /** One for each upgrade, so that a long one does not keep a short one waiting. */
  readonly slots: number;
  readonly adviceOnFailure = 'It starts again by itself.';
  private readonly gauge: Gauge;
  private reportedAt = -Infinity;

  constructor(
    @Inject(ALL_UPGRADES) private readonly upgrades: readonly Upgrade[],
    private readonly pending: PendingUpgrades,
    private readonly jobs: JobService,
    private readonly runner: JobRunner,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    this.slots = pending.names.length;
    this.gauge = metrics.gauge('upgrades_pending', '1 while old data has yet to be rewritten.', ['upgrade']);
    for (const { name } of upgrades) this.gauge.set({ upgrade: name }, Number(pending.has(name)));
    // Here, since some kinds of job start before the application has.
    runner.holdBack((job) =>
      upgrades.some((upgrade) => pending.has(upgrade.name) && upgrade.holdsBack?.(job)),
    );
  }

  onApplicationBootstrap(): void {
    if (this.pending.names.length === 0) return;
    this.runner.start(this);
    this.tasks.every({ name: 'follow-upgrades', intervalMs: 1000 }, () => this.follow());
  }

  async run(job: RunningJob<UpgradeInput, UpgradeState>): Promise<void> {
    const { name } = job.input;
    if (!job.state.hasBegun) await job.checkpoint({ hasBegun: true }, { mustFinish: true });
    // Two workers may each have submitted a job. The lane runs them in turn, and the second finds nothing to do.
    const isPending = await this.sql.run((db) => db.existsBy(PendingUpgradeRow, { name }));
    if (isPending && !(await this.upgradeNamed(name).run(job))) return job.resumeIn(RETRY_MS, job.state);
    await job.finish(job.state, async (db) => {
      await db.delete(PendingUpgradeRow, { name });
      await deleteJob(db, job.id);
    });
  }

  private upgradeNamed(name: string): Upgrade {
    const upgrade = this.upgrades.find((some) => some.name === name);
    if (upgrade === undefined) throw new Error(`No upgrade is named ${name}.`);
    return upgrade;
  }

  /** Notices the upgrades that have ended, and gives a job to any that has none. */
  private async follow(): Promise<void> {
    const before = this.pending.names;
    if (before.length === 0) return;
    const jobs = await this.sql.run((db) => unfinishedJobsOfKind(db, this.name));
    await this.pending.refresh();
    for (const name of before) {
      this.gauge.set({ upgrade: name }, Number(this.pending.has(name)));
      if (!this.pending.has(name))
        this.log.info({ upgrade: name, pending: this.pending.names }, 'an upgrade of old data has ended');
      else if (this.settings.runsWorkers && !jobs.some(({ lane }) => lane === name))
        await this.jobs.submit(this, { id: randomUUID(), lane: name, input: { name }, state: {} });
    }
    this.reportProgress(jobs);
  }

  private reportProgress(jobs: readonly Job[]): void {
    if (this.pending.names.length === 0 || this.clock.monotonic() < this.reportedAt + REPORT_EVERY_MS) return;
    this.reportedAt = this.clock.monotonic();
    const progressOf = (name: string): number => jobs.find(({ lane }) => lane === name)?.progress ?? 0;
    const progress = Object.fromEntries(this.pending.names.map((name) => [name, progressOf(name)]));
    this.log.info({ progress }, 'old data is being upgraded');
  }
}
