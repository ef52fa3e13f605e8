import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { LessThan } from 'typeorm';
import { DAMAGED_FILE } from '#catalog';
import { Clock, HOUR_MS, MINUTE_MS, UNAVAILABLE } from '#core';
import { JobService, findJobs, unfinishedJobIds } from '#jobs';
import { TaskRunner, pause } from '#runtime';
import { Sql, findAllIn, isDuplicateKey } from '#sql';
import { FileStore, checksumOf, isMissingFile } from '#storage';
import { type Erasure, type PersonalDataStore, PersonalDataRegistry } from '../personal-data.js';
import { EXPORT_FOLDER, ExportRow, type ExportState, ExportWorker, exportKey } from './export-worker.js';

const WAIT_MS = 10_000;
const POLL_MS = 100;
/** An export that was not fetched in this time is made afresh. */
const KEPT_MS = HOUR_MS;

/** Starts and hands out exports of users. Each is given once, so that the next request gets what is held by then. */
@Injectable()
export class ExportService implements PersonalDataStore, OnApplicationBootstrap {
  readonly name = 'exports';

  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly worker: ExportWorker,
    private readonly jobs: JobService,
    private readonly files: FileStore,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    // After every module's own store, so that an export made during the pass goes too.
    this.registry.register(this);
    this.tasks.onOneWorker({ name: 'expire-exports', intervalMs: MINUTE_MS }, async () =>
      this.discardEnded(
        await this.sql.run((db) => db.findBy(ExportRow, { createdAt: LessThan(this.clock.now() - KEPT_MS) })),
      ),
    );
  }

  /** The export's JSON, or undefined while it is still being made. */
  async fetch(userId: string): Promise<Readable | undefined> {
    const givesUpAt = this.clock.monotonic() + WAIT_MS;
    while (this.clock.monotonic() < givesUpAt) {
      const row = await this.sql.run((db) => db.findOneBy(ExportRow, { userId }));
      const content = await (row === null ? this.submit(userId) : this.take(row));
      if (content !== undefined) return content;
      await pause(POLL_MS);
    }
    return undefined;
  }

  async erase({ userIds }: Erasure): Promise<boolean> {
    return this.discardEnded(await this.sql.run((db) => findAllIn(db, ExportRow, 'userId', userIds)));
  }

  /** A worker that stalled may write its file after the export was discarded. A row is made before its file. */
  async eraseLateWrites(): Promise<void> {
    const keys = await Array.fromAsync(this.files.list(`${EXPORT_FOLDER}/`), ({ key }) => key);
    const wanted = (await this.sql.run((db) => db.find(ExportRow))).map(({ id }) => exportKey(id));
    await this.files.delete(keys.filter((key) => key.endsWith('.json') && !wanted.includes(key)));
  }

  private async submit(userId: string): Promise<undefined> {
    const id = randomUUID();
    await this.jobs
      .submit(this.worker, { id, lane: 'all', input: {}, state: {} }, (db, { createdAt }) =>
        db.insert(ExportRow, { id, userId, createdAt }),
      )
      .catch((error: unknown) => {
        if (!isDuplicateKey(error)) throw error;
      });
    return undefined;
  }

  private async take(row: ExportRow): Promise<Readable | undefined> {
    const [job] = await this.sql.run((db) => findJobs(db, [row.id]));
    if (job?.finishedAt === null) return undefined;
    const content = await this.readIfWhole(exportKey(row.id), job?.state ?? {}).catch((error: unknown) => {
      // Another request has taken it, or its job has failed.
      if (!isMissingFile(error)) throw error;
      return undefined;
    });
    // A file that is open can be read to its end, in a folder and on S3.
    await this.discardEnded([row]);
    if (job?.status === 'failed')
      throw ((job.state as ExportState).metDamage ? DAMAGED_FILE : UNAVAILABLE).because(job.error ?? '');
    return content;
  }

  /** Undefined for a file that is damaged. The export is then made again. */
  private async readIfWhole(key: string, { checksum }: ExportState): Promise<Readable | undefined> {
    return (await checksumOf(await this.files.read(key))) === checksum ? this.files.read(key) : undefined;
  }

  /** Deletes the exports whose jobs have ended, and answers whether that was all. A running job would write its file again. */
  private async discardEnded(rows: readonly ExportRow[]): Promise<boolean> {
    const running = await this.sql.run((db) =>
      unfinishedJobIds(
        db,
        rows.map(({ id }) => id),
      ),
    );
    const ended = rows.map(({ id }) => id).filter((id) => !running.includes(id));
    if (ended.length > 0) {
      await this.files.delete(ended.map(exportKey));
      await this.sql.run((db) => db.delete(ExportRow, ended));
    }
    return running.length === 0;
  }
}
