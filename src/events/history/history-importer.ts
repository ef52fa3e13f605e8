import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Clock } from '#core';
import { DuckDb } from '#duckdb';
import type { BodyStream } from '#http';
import type { JobKind, RunningJob, TransactionHook } from '#jobs';
import { Settings } from '#runtime';
import { Sql } from '#sql';
import { ScratchSpace } from '#storage';
import {
  CSV_TYPES,
  type ImportAnswer,
  type ImportInput,
  ImportService,
  type ImportState,
  type Importer,
  NOTHING_IMPORTED,
  UploadStore,
} from '../../imports/index.js';
import { BatchIngestor } from '../ingest/batch-ingestor.js';
import { batchLine, loadBatch } from '../ingest/batch-sql.js';
import { toMessages } from '../intake/event-publisher.js';
import { fingerprintOf, recordImport, wasImported } from './earlier-imports.js';
import { type HistoryOptions, HistoryReader } from './history-reader.js';

export const HISTORY_IMPORTS = 'event-imports';

const JSON_LINES_TYPES = [
  'application/x-ndjson',
  'application/ndjson',
  'application/jsonl',
  'application/x-jsonlines',
  'application/json',
];
const HISTORY_FORMATS = {
  ...CSV_TYPES,
  ...Object.fromEntries(JSON_LINES_TYPES.map((type) => [type, 'jsonl'])),
};
/** The share of the progress that reading the file stands for. */
const READING_SHARE = 0.7;

type HistoryInput = ImportInput & HistoryOptions;
type HistoryImport = RunningJob<HistoryInput, ImportState>;

/** A file of past events enters as one batch, in the transaction that ends its job: whole or not at all. */
@Injectable()
export class HistoryImporter implements Importer<HistoryInput>, OnModuleInit {
  readonly name = HISTORY_IMPORTS;
  readonly slots = 1;
  private kind!: JobKind;

  constructor(
    private readonly imports: ImportService,
    private readonly uploads: UploadStore,
    private readonly ingestor: BatchIngestor,
    private readonly duckDb: DuckDb,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.kind = this.imports.start(this);
  }

  async upload(options: HistoryOptions, body: BodyStream): Promise<ImportAnswer> {
    return this.imports.submit(this.kind, 'events', {
      ...options,
      upload: await this.uploads.receive(body, HISTORY_FORMATS),
    });
  }

  async run(job: HistoryImport): Promise<void> {
    await using folder = await this.scratch.folder();
    const path = folder.path('batch');
    const reader = await this.saveEvents(job, job.input, path);
    const digest = reader.digestWithoutIds();
    await this.duckDb.run('import', job.signal, async (session) => {
      await loadBatch(session, path, digest && `${digest}:`);
      job.show(0.8);
      const [counted] = await session.query<{ users: bigint }>(
        'SELECT count(DISTINCT user_id) AS users FROM batch',
      );
      const state = { ...NOTHING_IMPORTED, rows: reader.rows, users: Number(counted?.users) };
      const fingerprint = digest === undefined ? undefined : await fingerprintOf(session, digest);
      const record: TransactionHook = async (db) => fingerprint && recordImport(db, fingerprint);
      if (fingerprint && (await this.sql.run((db) => wasImported(db, fingerprint))))
        return job.finish(state, record);
      return this.ingestor.admit(session, (changes, added) =>
        job.finish({ ...state, added }, async (db) => {
          await changes(db);
          await record(db);
        }),
      );
    });
  }

  private async saveEvents(
    job: HistoryImport,
    options: HistoryOptions,
    path: string,
  ): Promise<HistoryReader> {
    const { upload } = job.input;
    const reader = new HistoryReader(options, this.clock.now(), this.settings.pageQueryKeys);
    await using text = this.uploads.read(upload, job.signal, (share) => job.show(share * READING_SHARE));
    await pipeline(async function* () {
      let number = 0;
      for await (const events of reader.read(text, upload.format)) {
        for (const body of toMessages(events)) yield batchLine(number++, body);
      }
    }, createWriteStream(path));
    const revised = reader.conclude();
    return revised === undefined ? reader : await this.saveEvents(job, revised, path);
  }
}
