import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Clock, DAY_MS, MINUTE_MS, chunk } from '#core';
import { type JobKind, JobRunner, JobService, type RunningJob, type TransactionHook } from '#jobs';
import { TaskRunner } from '#runtime';
import { Sql, believedTime } from '#sql';
import { type CampaignEdit, type CampaignHook, CampaignHooks } from '../campaigns/campaign-hooks.js';
import { type Campaign, CampaignRow } from '../campaigns/campaign-row.js';
import { CampaignService } from '../campaigns/campaign.service.js';
import type { AudienceLine } from './audience-files.js';
import { AUDIENCE_CLEARINGS } from './audience-import.js';
import { AudienceVersionRow } from './audience-rows.js';
import { type Clearing, isGivenUp, listsBeingCleared, needsClearing, needsRestoring } from './clearing.js';
import { unfinishedSweeps } from './files-in-use.js';
import { mergeLayers } from './layer-reader.js';
import { ListFiles } from './list-files.js';
import { LOCK_RETRY_MS, lockForJob } from './list-locks.js';
import { ListRebuilder } from './list-rebuilder.js';
import { GRACE_MS, reviseStoredCampaign } from './stored-list.js';
import { TargetingWriter } from './targeting-writer.js';
import { VersionStore } from './version-store.js';

const ROWS_PER_CHECKPOINT = 2000;
/** All clearings share a lane, so that a restoring never queues behind them. No campaign has this id. */
const CLEARING_LANE = '*';

interface ClearingState {
  /** The job deletes or writes the members' rows whose version is above `after`, and at most `upTo`. */
  readonly versions?: { readonly after: number; readonly upTo: number };
  /** How many of those rows are done. The list cannot change meanwhile, as the job holds its lock. */
  readonly done: number;
}

type ClearingJob = RunningJob<Clearing, ClearingState>;

/**
 * Takes an ended campaign's rows out of its users' partitions, and puts them back if the campaign is extended. It also
 * runs the rebuilding of a list whose damaged file has been given up.
 */
@Injectable()
export class ListClearer implements JobKind<Clearing, ClearingState>, CampaignHook, OnApplicationBootstrap {
  readonly name = AUDIENCE_CLEARINGS;
  readonly laneLimit = 1;
  readonly waitingLimit = Infinity;
  readonly slots = 4;
  readonly retention = { keepMs: 7 * DAY_MS };
  readonly adviceOnFailure = 'It is planned again within a minute.';

  constructor(
    private readonly jobs: JobService,
    private readonly runner: JobRunner,
    private readonly hooks: CampaignHooks,
    private readonly campaigns: CampaignService,
    private readonly versions: VersionStore,
    private readonly writer: TargetingWriter,
    private readonly rebuilder: ListRebuilder,
    private readonly files: ListFiles,
    private readonly tasks: TaskRunner,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.runner.start(this);
    this.hooks.register(this);
    this.tasks.onOneWorker({ name: 'plan-audience-clearings', intervalMs: MINUTE_MS }, () =>
      this.submitDue(),
    );
  }

  /** If the job cannot be submitted now, `submitDue` submits it within a minute. */
  async afterEdit({ campaign, changes }: CampaignEdit): Promise<void> {
    if (changes.endAt !== undefined && needsRestoring(campaign, this.clock.now()))
      await this.submit({ campaignId: campaign.id, action: 'restore' }).catch(() => undefined);
  }

  async run(job: ClearingJob): Promise<void> {
    const { campaignId, action } = job.input;
    if (action === 'rebuild') return this.rebuild(job);
    if (await this.sql.run((db) => isGivenUp(db, campaignId))) return job.finish(job.state);
    if (!(await this.sql.transaction((db) => lockForJob(db, campaignId, job.id))))
      return action === 'clear' ? job.finish(job.state) : job.resumeIn(LOCK_RETRY_MS, job.state);
    const campaign = await this.campaigns.get(campaignId);
    return action === 'clear' ? this.clear(job, campaign) : this.restore(job, campaign);
  }

  /** Sweeps take no lock, so it waits for them. */
  private async rebuild(job: ClearingJob): Promise<void> {
    const { campaignId: listKey } = job.input;
    await job.checkpoint(job.state, { mustFinish: true });
    const isLocked = await this.sql.transaction((db) =>
      lockForJob(db, listKey, job.id, async () =>
        (await unfinishedSweeps(db)).every(({ campaignId }) => campaignId !== listKey),
      ),
    );
    return isLocked ? this.rebuilder.rebuild(job, listKey) : job.resumeIn(LOCK_RETRY_MS, job.state);
  }

  private async clear(job: ClearingJob, campaign: Campaign): Promise<void> {
    const { id, clearedVersion: after, audienceVersion: upTo } = campaign;
    if (job.state.versions === undefined) {
      if (!needsClearing(campaign, this.clock.now())) return job.finish(job.state);
      const hook: TransactionHook = (db) =>
        reviseStoredCampaign(db, id, (current) =>
          needsClearing(current, this.clock.now()) ? { clearedVersion: upTo } : {},
        );
      await job.checkpoint({ versions: { after, upTo }, done: 0 }, { mustFinish: true, hook });
    }
    for await (const lines of this.remainingLines(job, campaign)) {
      const current = await this.campaigns.get(id);
      if (current.clearedVersion !== upTo || needsRestoring(current, this.clock.now())) {
        await this.submit({ campaignId: id, action: 'restore' });
        break;
      }
      await this.writer.delete(id, lines, job.signal);
    }
    await job.finish(job.state);
  }

  private async restore(job: ClearingJob, campaign: Campaign): Promise<void> {
    const { id, clearedVersion: upTo } = campaign;
    if (upTo === 0) return job.finish(job.state);
    await job.checkpoint({ ...job.state, versions: { after: 0, upTo } }, { mustFinish: true });
    const readAt = this.clock.now();
    for await (const lines of this.remainingLines(job, campaign))
      await this.writer.put({ listKey: id, lines, readAt }, job.signal);
    await job.finish(job.state, (db) => reviseStoredCampaign(db, id, () => ({ clearedVersion: 0 })));
  }

  /** The lines whose rows the job has yet to write or delete. A batch is checkpointed when the caller asks for the next. */
  private async *remainingLines(
    job: ClearingJob,
    { id, audienceVersion }: Campaign,
  ): AsyncGenerator<AudienceLine[]> {
    const { after = 0, upTo = 0 } = job.state.versions ?? {};
    let passed = 0;
    for await (const merged of mergeLayers(
      this.files,
      (await this.versions.layers(id, audienceVersion)) ?? [],
    )) {
      const lines = merged.filter(({ member, version }) => member && version > after && version <= upTo);
      for (const batch of chunk(lines.slice(Math.max(0, job.state.done - passed)), ROWS_PER_CHECKPOINT)) {
        yield batch;
        await job.checkpoint({ ...job.state, done: job.state.done + batch.length });
      }
      passed += lines.length;
    }
  }

  private async submitDue(): Promise<void> {
    const now = this.clock.now();
    const before = (await this.sql.run((db) => believedTime(db, now))) - GRACE_MS;
    const planned = await this.sql.run(listsBeingCleared);
    const due = await this.sql.run((db) =>
      db
        .createQueryBuilder(CampaignRow, 'c')
        .select(['c.id', 'c.endAt', 'c.archivedAt', 'c.audienceVersion', 'c.clearedVersion'])
        .innerJoin(AudienceVersionRow, 'v', 'v.listKey = c.id AND v.version = c.audienceVersion')
        .where(
          // Whoever has just given an ended campaign a list is about to extend it.
          `c.archivedAt IS NULL AND (
             (c.clearedVersion < c.audienceVersion AND c.endAt < :before AND v.committedAt < :before)
             OR (c.clearedVersion > 0 AND (c.endAt IS NULL OR c.endAt > :now)))`,
          { before, now },
        )
        .getMany(),
    );
    for (const campaign of due.filter(({ id }) => !planned.has(id)))
      await this.submit({
        campaignId: campaign.id,
        action: needsRestoring(campaign, now) ? 'restore' : 'clear',
      });
  }

  async submit(input: Clearing, hook?: TransactionHook): Promise<void> {
    const lane = input.action === 'clear' ? CLEARING_LANE : input.campaignId;
    await this.jobs.submit(this, { id: randomUUID(), lane, input, state: { done: 0 } }, hook);
  }
}
