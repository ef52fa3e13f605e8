import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { type EntityManager, In, LessThan } from 'typeorm';
import { BulkWriter } from '#aws';
import { Clock, DAY_MS, HOUR_MS } from '#core';
import {
  type JobKind,
  JobRunner,
  JobService,
  type RunningJob,
  unfinishedJobIds,
  unfinishedJobsOfKind,
} from '#jobs';
import { TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { FileStore, OrphanSweeper } from '#storage';
import { CampaignRow } from '../catalog/campaign-row.js';
import {
  AUDIENCE_FOLDER,
  changesKey,
  chunkCount,
  folderOf,
  readChunk,
  snapshotKey,
} from './audience-files.js';
import { AUDIENCE_SWEEPS } from './audience-import.js';
import { AudienceVersionRow } from './audience-rows.js';
import { TARGETING_TABLE, targetingKey } from './targeting.js';

/** Long enough for an instance that has been cut off from SQL, and still serves the version before. */
const GRACE_MS = DAY_MS;

interface Sweep extends Pick<AudienceVersionRow, 'campaignId' | 'version' | 'importId' | 'changesBytes'> {
  /** `superseded` deletes the rows that this version replaced, and `own` the rows that it wrote. */
  readonly rows: 'superseded' | 'own';
}

interface SweepState {
  readonly nextChunk: number;
}

/** Deletes rows that no longer decide anything. The stored changes name them, so the table needs no index. */
@Injectable()
export class AudienceSweeper implements JobKind<Sweep, SweepState>, OnApplicationBootstrap {
  readonly name = AUDIENCE_SWEEPS;
  readonly laneLimit = 1;
  readonly waitingLimit = Infinity;
  readonly slots = 1;
  readonly retention = { keepMs: 7 * DAY_MS };
  readonly adviceOnFailure = 'The rows stay in the table, where they cost storage but change no feed.';

  constructor(
    private readonly jobs: JobService,
    private readonly runner: JobRunner,
    private readonly writer: BulkWriter,
    private readonly files: FileStore,
    private readonly orphans: OrphanSweeper,
    private readonly tasks: TaskRunner,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.runner.start(this);
    this.tasks.onWorkers({ name: 'plan-audience-sweeps', intervalMs: HOUR_MS, oncePerFleet: true }, () =>
      this.submitDue(),
    );
    this.orphans.sweep(AUDIENCE_FOLDER, filesInUse);
  }

  async run(job: RunningJob<Sweep, SweepState>): Promise<void> {
    const { campaignId, version, importId, changesBytes, rows } = job.input;
    for (let number = job.state.nextChunk; number < chunkCount(changesBytes); number++) {
      const deletes = (await readChunk(this.files, changesKey(importId), number))
        .map(({ userId, version: superseded }) => ({
          userId,
          obsolete: rows === 'own' ? version : superseded,
        }))
        .filter(({ obsolete }) => obsolete > 0)
        .map(({ userId, obsolete }) => ({
          DeleteRequest: { Key: targetingKey(userId, campaignId, obsolete) },
        }));
      await this.writer.write(TARGETING_TABLE.name, deletes, job.signal);
      await job.checkpoint({ nextChunk: number + 1 });
    }
    await job.finish(job.state);
    if (rows === 'own') await this.files.deleteFolder(folderOf(importId));
  }

  private async submitDue(): Promise<void> {
    const before = this.clock.now() - GRACE_MS;
    const archived = await this.sql.run((db) =>
      db
        .createQueryBuilder(AudienceVersionRow, 'v')
        .innerJoin(CampaignRow, 'c', 'c.id = v.campaignId AND c.archivedAt < :before', { before })
        .orderBy('v.version')
        .getMany(),
    );
    for (const version of archived) await this.submit(version, 'own');
    const due = await this.sql.run((db) =>
      db.find(AudienceVersionRow, {
        where: { swept: false, committedAt: LessThan(before) },
        order: { version: 'ASC' },
      }),
    );
    for (const version of due) await this.submit(version, 'superseded');
  }

  private async submit(
    { campaignId, version, importId, changesBytes }: AudienceVersionRow,
    rows: Sweep['rows'],
  ): Promise<void> {
    const input = { campaignId, version, importId, changesBytes, rows };
    await this.jobs.submit(
      this,
      { id: randomUUID(), lane: campaignId, input, state: { nextChunk: 0 } },
      async (db) => {
        const { affected } = await (rows === 'own'
          ? db.delete(AudienceVersionRow, { campaignId, version })
          : db.update(AudienceVersionRow, { campaignId, version, swept: false }, { swept: true }));
        if (affected !== 1) throw new Error('Another worker has planned this sweep.');
      },
    );
  }
}

/** Jobs are read before versions, since an import becomes a version, and again after, since a version becomes a sweep. */
async function filesInUse(db: EntityManager, keys: string[]): Promise<string[]> {
  const importIds = keys.map((key) => key.split('/')[1] ?? '');
  const running = await unfinishedJobIds(db, importIds);
  const committed = await db.findBy(AudienceVersionRow, { importId: In(importIds) });
  const sweeping = await unfinishedJobsOfKind(db, AUDIENCE_SWEEPS);
  return [
    ...running,
    ...committed.map(({ importId }) => importId),
    ...sweeping.map(({ input }) => (input as Sweep).importId),
  ].flatMap((importId) => [snapshotKey(importId), changesKey(importId)]);
}
