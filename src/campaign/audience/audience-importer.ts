import { Injectable, type OnModuleInit } from '@nestjs/common';
import { ConsumerRunner, QueueClient } from '#aws';
import { DamagedFileError } from '#catalog';
import { Clock, DAY_MS, MINUTE_MS } from '#core';
import type { Job, JobKind } from '#jobs';
import { Settings, pause } from '#runtime';
import { Sql, insertIfAbsent } from '#sql';
import { InvalidFileError } from '#tabular';
import { ImportService, type ImportTarget, type Importer } from '../../imports/index.js';
import { findCampaign } from '../campaigns/campaign-queries.js';
import { CampaignSnapshot } from '../campaigns/campaign-snapshot.js';
import { chunkCount } from './audience-files.js';
import {
  AUDIENCE_CHUNKS,
  AUDIENCE_IMPORTS,
  type AudienceCopy,
  type AudienceImport,
  type AudienceImportInput,
  type AudienceImportState,
  type AudienceJob,
  type AudienceRevert,
  PLANNING_SHARE,
  type Sending,
  type WritePlan,
} from './audience-import.js';
import { AudienceChunkRow, AudienceVersionRow } from './audience-rows.js';
import { isGivenUp, needsRestoring } from './clearing.js';
import { ImportPlanner } from './import-planner.js';
import { LOCK_RETRY_MS, lockForJob } from './list-locks.js';
import { listKeyOf, readList, reviseList } from './stored-list.js';
import { VersionStore } from './version-store.js';

const REVERTIBLE_DAYS = 90;
/** How long an import rests between two looks at its chunks. */
const REST_MS = { least: 1000, most: 10 * MINUTE_MS };
/** The feed's half-price reads are eventually consistent, which DynamoDB usually is within a second. */
const REPLICATION_MS = 1000;

/** Takes an import or a revert from its plan, through chunks that all workers write, to the commit of its version. */
@Injectable()
export class AudienceImporter implements Importer<AudienceImportInput, AudienceImportState>, OnModuleInit {
  readonly name = AUDIENCE_IMPORTS;
  readonly slots = 4;
  readonly formatVersion = 2;
  readonly revertsExpire = true;
  readonly revertsLater = true;
  kind!: JobKind;

  constructor(
    private readonly imports: ImportService,
    private readonly planner: ImportPlanner,
    private readonly versions: VersionStore,
    private readonly snapshot: CampaignSnapshot,
    private readonly queues: QueueClient,
    private readonly consumers: ConsumerRunner,
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.kind = this.imports.start(this);
  }

  catchUp(): Promise<void> {
    return this.snapshot.refresh();
  }

  async usersAfterFailure(target: ImportTarget): Promise<number> {
    return (await this.sql.run((db) => readList(db, listKeyOf(target)))).users;
  }

  async run(job: AudienceImport): Promise<void> {
    if (job.input.dryRun) return job.finish(await this.planner.planUpload(job).catch(failIfDamaged));
    return this.apply(job, () => this.planner.planUpload(job));
  }

  revert(job: AudienceRevert): Promise<void> {
    return this.apply(job, () => this.planner.planRevert(job));
  }

  copy(job: AudienceCopy): Promise<void> {
    return this.apply(job, () => this.planner.planCopy(job));
  }

  async whyNotRevertible({ id, lane: listKey }: Job): Promise<string | undefined> {
    const { whyClosed } = await this.sql.run((db) => readList(db, listKey));
    const made = await this.versions.madeBy(listKey, id);
    if (whyClosed !== undefined) return `${whyClosed}, and can no longer be changed.`;
    if (made === null) return 'The version that it made was given up with a damaged file.';
    if (this.clock.now() - made.committedAt <= REVERTIBLE_DAYS * DAY_MS) return undefined;
    return `It is over ${REVERTIBLE_DAYS} days old. Download the list with ?version=${made.version - 1}, and import that.`;
  }

  private async apply(job: AudienceJob, plan: () => Promise<AudienceImportState>): Promise<void> {
    if (job.state.plan !== undefined) return this.write(job, job.state);
    const listKey = listKeyOf(job.input);
    const isLocked = await this.sql.transaction((db) =>
      // Cleared rows come back first, so that the feed shows the whole list once the import is done.
      lockForJob(db, listKey, job.id, async () => {
        if (await isGivenUp(db, listKey)) return false;
        const campaign = await findCampaign(db, listKey);
        return campaign === undefined || !needsRestoring(campaign, this.clock.now());
      }),
    );
    return isLocked
      ? this.write(job, await plan().catch(failIfDamaged))
      : job.resumeIn(LOCK_RETRY_MS, job.state);
  }

  private async write(job: AudienceJob, state: AudienceImportState): Promise<void> {
    if (state.plan === undefined) throw new Error('Only a dry run has no plan.');
    if (job.state.plan === undefined) await this.createChunks(job, state, state.plan);

    const chunks = await this.sql.run((db) => db.findBy(AudienceChunkRow, { importId: job.id }));
    const sum = (field: 'written' | 'writeUnits'): number =>
      chunks.reduce((total, chunk) => total + chunk[field], 0);
    const touchedAt = chunks.reduce((latest, chunk) => Math.max(latest, chunk.touchedAt), 0);
    const unfinished = chunks.filter(({ done }) => !done);
    const current = { ...state, writeUnits: sum('writeUnits') };
    if (unfinished.length === 0) {
      await pause(Math.min(REPLICATION_MS, Math.max(0, touchedAt + REPLICATION_MS - this.clock.now())));
      return this.commit(job, current, state.plan);
    }
    job.show(PLANNING_SHARE + ((0.99 - PLANNING_SHARE) * sum('written')) / (state.added + state.removed));
    const sent = await this.sendIfStalled(job, unfinished, touchedAt);
    // The longer that no worker has touched a chunk, the longer the rest. The workers wake the import when they do.
    const quietMs = this.clock.now() - Math.max(sent.at, touchedAt);
    await job.resumeIn(Math.min(REST_MS.most, Math.max(REST_MS.least, quietMs)), { ...current, sent });
  }

  private createChunks(job: AudienceJob, state: AudienceImportState, plan: WritePlan): Promise<void> {
    const chunks = Array.from({ length: chunkCount(plan.changesBytes) }, (_, number) => ({
      importId: job.id,
      number,
      written: 0,
      writeUnits: 0,
      done: false,
      touchedAt: 0,
    }));
    return job.checkpoint(state, {
      mustFinish: true,
      hook: (db) => insertIfAbsent(db, AudienceChunkRow, chunks),
    });
  }

  /** Sends the chunks for the first time, or again if they seem lost. Behind a backlog, they are most likely not. */
  private async sendIfStalled(
    job: AudienceJob,
    chunks: AudienceChunkRow[],
    touchedAt: number,
  ): Promise<Sending> {
    const { sent = { at: 0, times: 0 } } = job.state;
    const backoffMs = (this.settings.jobLeaseMs / 2) * 2 ** sent.times;
    const waitMs = Math.min(REST_MS.most, this.consumers.isIdle(AUDIENCE_CHUNKS) ? backoffMs : Infinity);
    // A time that lies ahead was written by a wrong clock.
    if (Math.abs(this.clock.now() - Math.max(sent.at, touchedAt)) < waitMs) return sent;
    await this.queues.send(
      AUDIENCE_CHUNKS,
      chunks.map(({ importId, number }) => ({ importId, number })),
    );
    return { at: this.clock.now(), times: sent.times + 1 };
  }

  private async commit(
    job: AudienceJob,
    state: AudienceImportState,
    { version, filePrefix = '', changesBytes, snapshot: merged }: WritePlan,
  ): Promise<void> {
    const listKey = listKeyOf(job.input);
    if (await this.sql.run((db) => isGivenUp(db, listKey))) {
      await this.sql.run((db) => db.delete(AudienceChunkRow, { importId: job.id }));
      throw InvalidFileError.at(0, 'A damaged file of the list was given up meanwhile. Import this again.');
    }
    await job.finish(state, async (db) => {
      await reviseList(db, listKey, { audienceVersion: version, audienceUsers: state.users });
      const committedAt = this.clock.now();
      await db.insert(AudienceVersionRow, {
        listKey,
        version,
        importId: job.id,
        filePrefix,
        changesBytes,
        mergedBase: merged?.base ?? null,
        mergedBytes: merged?.bytes ?? null,
        committedAt,
        swept: false,
        isRebuilt: false,
      });
      await db.delete(AudienceChunkRow, { importId: job.id });
    });
    await this.catchUp();
  }
}

/** Trying again would not mend a stored file, so the import fails at once, and says which file it is. */
function failIfDamaged(error: unknown): never {
  throw error instanceof DamagedFileError ? InvalidFileError.at(0, error.message) : error;
}
