import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LessThan } from 'typeorm';
import { z } from 'zod';
import { BulkWriter, ConsumerRunner, type WriteProgress, parseNotification } from '#aws';
import { Clock } from '#core';
import { type Job, JobService, findJobs } from '#jobs';
import { Settings } from '#runtime';
import { Sql } from '#sql';
import { FileStore } from '#storage';
import { changesKey, readChunk } from './audience-files.js';
import { AUDIENCE_CHUNKS, type AudienceImportInput, type AudienceImportState } from './audience-import.js';
import { AudienceImporter } from './audience-importer.js';
import { AudienceChunkRow } from './audience-rows.js';
import { listKeyOf } from './stored-list.js';
import { TARGETING_TABLE, targetingRow } from './targeting.js';

const notificationSchema = z.object({ importId: z.uuid(), number: z.int() });
type ChunkKey = z.infer<typeof notificationSchema>;

const REPORT_MS = 1000;
/** Shorter than a message stays hidden, so that a killed worker's chunk is free when its message returns. */
const ABANDONED_AFTER_MS = 3000;
/** A chunk has about 1,600 rows of UUIDs. Its round trips to SQS, SQL, S3 and DynamoDB are allowed a third of a second. */
const ROWS_PER_SLOT_SECOND = 5000;
/** Each slot has up to 16 calls under way, and DynamoDB's 256 sockets also serve the rest of the worker. */
const MAX_SLOTS = 12;

function slotsFor(writesPerSecond: number): number {
  return Math.min(MAX_SLOTS, Math.max(2, Math.ceil(writesPerSecond / ROWS_PER_SLOT_SECOND)));
}

/** Writes chunks. Rows are never rewritten with other content, so doing one twice only costs the writes. */
@Injectable()
export class ChunkWorker implements OnApplicationBootstrap {
  constructor(
    private readonly consumers: ConsumerRunner,
    private readonly writer: BulkWriter,
    private readonly importer: AudienceImporter,
    private readonly jobs: JobService,
    private readonly files: FileStore,
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.consumers.start({
      queue: AUDIENCE_CHUNKS,
      slots: slotsFor(this.settings.importWritesPerSecond),
      batchSize: 1,
      handle: async ([message], signal) => {
        const key = parseNotification(message, notificationSchema);
        if (key !== undefined) await this.work(key, signal);
      },
    });
  }

  private async work(key: ChunkKey, signal: AbortSignal): Promise<void> {
    const acquired = await this.acquire(key);
    if (acquired === undefined) return;
    const { listKey, version, progress } = acquired;
    const report = (done: boolean): Promise<unknown> =>
      this.sql.run((db) =>
        db.update(
          AudienceChunkRow,
          { ...key, done: false },
          { ...progress, done, touchedAt: this.clock.now() },
        ),
      );
    const reporting = setInterval(() => void report(false).catch(() => undefined), REPORT_MS);
    let done = false;
    try {
      const writes = (await readChunk(this.files, changesKey(key.importId), key.number)).map(
        ({ userId, member }) => ({
          PutRequest: { Item: targetingRow(userId, listKey, version, member) },
        }),
      );
      await this.writer.write(TARGETING_TABLE.name, writes, signal, progress);
      done = true;
    } finally {
      clearInterval(reporting);
      await report(done);
    }
    const othersLeft = await this.sql.run((db) =>
      db.existsBy(AudienceChunkRow, { importId: key.importId, done: false }),
    );
    if (!othersLeft) this.jobs.notify(this.importer.kind, [key.importId]);
  }

  /** Undefined if the chunk is finished, or another worker is at it. */
  private acquire(
    key: ChunkKey,
  ): Promise<{ listKey: string; version: number; progress: WriteProgress } | undefined> {
    return this.sql.transaction(async (db) => {
      const now = this.clock.now();
      const free = { ...key, done: false, touchedAt: LessThan(now - ABANDONED_AFTER_MS) };
      if ((await db.update(AudienceChunkRow, free, { touchedAt: now })).affected !== 1) return undefined;
      const { written, writeUnits } = await db.findOneByOrFail(AudienceChunkRow, key);
      const [job] = (await findJobs(db, [key.importId])) as Job<AudienceImportInput, AudienceImportState>[];
      return (
        job?.state.plan && {
          listKey: listKeyOf(job.input),
          version: job.state.plan.version,
          progress: { written, writeUnits },
        }
      );
    });
  }
}
