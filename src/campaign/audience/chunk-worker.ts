import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import { ConsumerRunner, type WriteProgress, parseNotification } from '#aws';
import { Clock } from '#core';
import { type Job, JobService, findJobs } from '#jobs';
import { Leases, Settings } from '#runtime';
import { Sql } from '#sql';
import { readChunk } from './audience-files.js';
import {
  AUDIENCE_CHUNKS,
  type AudienceImportInput,
  type AudienceImportState,
  type WritePlan,
} from './audience-import.js';
import { AudienceImporter } from './audience-importer.js';
import { AudienceChunkRow } from './audience-rows.js';
import { isGivenUp } from './clearing.js';
import { changesLayer } from './layers.js';
import { ListFiles } from './list-files.js';
import { listKeyOf } from './stored-list.js';
import { TargetingWriter } from './targeting-writer.js';

const notificationSchema = z.object({ importId: z.uuid(), number: z.int() });
type ChunkKey = z.infer<typeof notificationSchema>;

/** Shorter than a message stays hidden, so that a killed worker's chunk is free when its message returns. */
const LEASE_MS = 3000;
/** A chunk has about 1,600 rows of UUIDs. Its round trips to SQS, SQL, S3 and DynamoDB are allowed a third of a second. */
const ROWS_PER_SLOT_SECOND = 5000;
/** Each slot has up to 16 calls under way, and DynamoDB's 256 sockets also serve the rest of the worker. */
const MAX_SLOTS = 12;

function slotsFor(writesPerSecond: number): number {
  return Math.min(MAX_SLOTS, Math.max(2, Math.ceil(writesPerSecond / ROWS_PER_SLOT_SECOND)));
}

/**
 * Writes an import's changes to the targeting table, a chunk for each message. A row always gets the same content, so
 * writing a chunk twice only costs the writes.
 */
@Injectable()
export class ChunkWorker implements OnApplicationBootstrap {
  constructor(
    private readonly consumers: ConsumerRunner,
    private readonly leases: Leases,
    private readonly writer: TargetingWriter,
    private readonly importer: AudienceImporter,
    private readonly jobs: JobService,
    private readonly files: ListFiles,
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
        if (key !== undefined && (await this.write(key, signal))) await this.wakeImport(key);
      },
    });
  }

  /** False if the chunk was finished before, or another worker is at it. */
  private async write(key: ChunkKey, signal: AbortSignal): Promise<boolean> {
    const progress: Partial<WriteProgress> = {};
    const report = (db: EntityManager, done: boolean = false): Promise<unknown> =>
      db.update(
        AudienceChunkRow,
        { ...key, done: false },
        { ...progress, done, touchedAt: this.clock.now() },
      );
    const options = { durationMs: LEASE_MS, signal, onRenewal: report };
    await using lease = await this.leases.take(`chunk/${key.importId}/${key.number}`, options);
    if (lease === undefined) return false;
    const chunk = await this.sql.run((db) => findUnfinishedChunk(db, key));
    if (chunk === undefined) return false;

    const { listKey, version, written, writeUnits } = chunk;
    const readAt = this.clock.now();
    const changes = await readChunk(this.files, changesLayer({ ...chunk, ...key }), key.number).catch(
      async (error: unknown) => {
        // The import then fails, in place of its commit.
        if (await this.sql.run((db) => isGivenUp(db, listKey))) return [];
        throw error;
      },
    );
    const lines = changes.map(({ member, userId }) => ({ member, version, userId }));
    const resumed = Object.assign(progress, { written, writeUnits });
    try {
      await this.writer.put({ listKey, lines, readAt }, lease.signal, resumed);
    } finally {
      const done = resumed.written >= lines.length;
      await lease.commit((db) => report(db, done));
    }
    return true;
  }

  /** An import whose chunks stand in a backlog rests. It shows progress from its first chunk on, and commits after the last. */
  private async wakeImport({ importId, number }: ChunkKey): Promise<void> {
    const isAnyLeft = await this.sql.run((db) => db.existsBy(AudienceChunkRow, { importId, done: false }));
    if (number === 0 || !isAnyLeft) await this.jobs.wake(this.importer.kind, importId);
  }
}

async function findUnfinishedChunk(
  db: EntityManager,
  key: ChunkKey,
): Promise<(WriteProgress & WritePlan & { listKey: string }) | undefined> {
  const chunk = await db.findOneBy(AudienceChunkRow, { ...key, done: false });
  if (chunk === null) return undefined;
  const [job] = (await findJobs(db, [key.importId])) as Job<AudienceImportInput, AudienceImportState>[];
  const { written, writeUnits } = chunk;
  return job?.state.plan && { written, writeUnits, ...job.state.plan, listKey: listKeyOf(job.input) };
}
