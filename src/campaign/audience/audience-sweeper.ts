import { randomUUID } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Clock, DAY_MS, HOUR_MS } from '#core';
import { type JobKind, JobRunner, JobService, type RunningJob } from '#jobs';
import { TaskRunner } from '#runtime';
import { Sql, believedTime } from '#sql';
import { FileStore, OrphanSweeper } from '#storage';
import { findCampaign } from '../campaigns/campaign-queries.js';
import { CampaignRow } from '../campaigns/campaign-row.js';
import { SegmentRow } from '../segments/segment-row.js';
import { AUDIENCE_FOLDER, chunkCount, folderOf, readChunk } from './audience-files.js';
import { AUDIENCE_SWEEPS } from './audience-import.js';
import { AudienceVersionRow } from './audience-rows.js';
import { isGivenUp, listsBeingCleared } from './clearing.js';
import { type Sweep, listsUsing, sweptLayer } from './files-in-use.js';
import { ListFiles } from './list-files.js';
import { GRACE_MS } from './stored-list.js';
import { TargetingWriter } from './targeting-writer.js';

interface SweepState {
  readonly nextChunk: number;
}

/**
 * Deletes the rows of the targeting table that no longer decide whether a user is on a list. A version's file names
 * them, so the table needs no index.
 */
@Injectable()
export class AudienceSweeper implements JobKind<Sweep, SweepState>, OnApplicationBootstrap {
  readonly name = AUDIENCE_SWEEPS;
  readonly laneLimit = 1;
  readonly waitingLimit = Infinity;
  readonly slots = 1;
  readonly formatVersion = 2;
  readonly retention = { keepMs: 7 * DAY_MS };
  readonly adviceOnFailure = 'The rows stay in the table, where they cost storage.';

  constructor(
    private readonly jobs: JobService,
    private readonly runner: JobRunner,
    private readonly writer: TargetingWriter,
    private readonly files: ListFiles,
    private readonly store: FileStore,
    private readonly orphans: OrphanSweeper,
    private readonly tasks: TaskRunner,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.runner.start(this);
    this.tasks.onOneWorker({ name: 'plan-audience-sweeps', intervalMs: HOUR_MS }, () => this.submitDue());
    this.orphans.sweep(AUDIENCE_FOLDER, async (db, keys) => [...(await listsUsing(db, keys)).keys()]);
  }

  async run(job: RunningJob<Sweep, SweepState>): Promise<void> {
    const { campaignId: listKey, importId, rows } = job.input;
    const layer = sweptLayer(job.input);
    // The list's rebuilding deletes its obsolete rows.
    if (await this.sql.run((db) => isGivenUp(db, listKey))) return job.finish(job.state);
    // A sweep must not fail. If it left a user's old row, a later sweep of their removal would put them back on the list.
    await job.checkpoint(job.state, { mustFinish: true });
    for (let number = job.state.nextChunk; rows !== 'none' && number < chunkCount(layer.bytes); number++) {
      const lines = await readChunk(this.files, layer, number);
      if (rows === 'superseded')
        await this.writer.delete(
          listKey,
          lines.filter((line) => line.version > 0),
          job.signal,
        );
      // The removals go after the rows that they override, so that a removed user is at no moment back on the list.
      const own = lines.filter(({ member }) => rows === 'own' || !member);
      await this.writer.delete(
        listKey,
        own.map((line) => ({ ...line, version: layer.version ?? line.version })),
        job.signal,
      );
      await job.checkpoint({ nextChunk: number + 1 });
    }
    await job.finish(job.state);
    if (rows !== 'superseded') await this.store.deleteFolder(folderOf(importId));
  }

  private async submitDue(): Promise<void> {
    const before = (await this.sql.run((db) => believedTime(db, this.clock.now()))) - GRACE_MS;
    const busy = await this.sql.run(listsBeingCleared);
    const closed = await this.sql.run((db) => versionsOfClosedLists(db, before));
    for (const [listKey, versions] of Map.groupBy(closed, (version) => version.listKey)) {
      if (busy.has(listKey)) continue;
      const campaign = await this.sql.run((db) => findCampaign(db, listKey));
      const isCleared = versions.every(
        ({ swept, version }) => swept && version <= (campaign?.clearedVersion ?? 0),
      );
      for (const version of versions) await this.submit(version, isCleared ? 'none' : 'own');
    }
    const unswept = await this.sql.run((db) =>
      db.find(AudienceVersionRow, { where: { swept: false }, order: { version: 'ASC' } }),
    );
    for (const version of dueForSweep(unswept, before)) await this.submit(version, 'superseded');
  }

  private async submit(
    { listKey, version, importId, filePrefix, changesBytes, mergedBytes, isRebuilt }: AudienceVersionRow,
    rows: Sweep['rows'],
  ): Promise<void> {
    const input = {
      campaignId: listKey,
      version,
      importId,
      filePrefix,
      changesBytes,
      rows,
      ...(isRebuilt && { rebuiltBytes: mergedBytes ?? 0 }),
    };
    await this.jobs.submit(
      this,
      { id: randomUUID(), lane: listKey, input, state: { nextChunk: 0 } },
      async (db) => {
        const { affected } = await (rows === 'superseded'
          ? db.update(AudienceVersionRow, { listKey, version, swept: false }, { swept: true })
          : db.delete(AudienceVersionRow, { listKey, version }));
        if (affected !== 1) throw new Error('Another worker has planned this sweep.');
      },
    );
  }
}

/**
 * Each list's versions, in order, up to its newest that was committed before a time. None is left out, whatever a wrong
 * clock wrote on it: a sweep that went before its turn could delete a removal, and leave the row that it overrides.
 */
function dueForSweep(unswept: readonly AudienceVersionRow[], before: number): AudienceVersionRow[] {
  return [...Map.groupBy(unswept, ({ listKey }) => listKey).values()].flatMap((versions) =>
    versions.slice(0, versions.findLastIndex(({ committedAt }) => committedAt < before) + 1),
  );
}

/** The versions of campaigns that were archived before a time, and of segments that were deleted before it. */
function versionsOfClosedLists(db: EntityManager, before: number): Promise<AudienceVersionRow[]> {
  return db
    .createQueryBuilder(AudienceVersionRow, 'v')
    .leftJoin(CampaignRow, 'c', 'c.id = v.listKey')
    .leftJoin(SegmentRow, 's', 's.listKey = v.listKey')
    .where('c.archivedAt < :before OR s.deletedAt < :before', { before })
    .orderBy('v.version')
    .getMany();
}
