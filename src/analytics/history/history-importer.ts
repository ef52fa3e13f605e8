import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { Clock } from '#core';
import { DuckDb } from '#duckdb';
import {
  CSV_TYPES,
  type ImportAnswer,
  type ImportInput,
  type ImportState,
  type Importer,
  Imports,
  NOTHING_IMPORTED,
  Uploads,
} from '#imports';
import type { Alongside, JobKind, RunningJob } from '#jobs';
import { Scratch, Sql } from '#platform';
import { toMessages } from '../events/event-publisher.js';
import { Admission } from '../ingest/admission.js';
import { batchLine, loadBatch } from '../ingest/batch-sql.js';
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
    private readonly imports: Imports,
    private readonly uploads: Uploads,
    private readonly admission: Admission,
    private readonly duckDb: DuckDb,
    private readonly scratch: Scratch,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.kind = this.imports.start(this);
  }

  async upload(options: HistoryOptions, request: FastifyRequest): Promise<ImportAnswer> {
    return this.imports.submit(this.kind, 'events', {
      ...options,
      upload: await this.uploads.receive(request, HISTORY_FORMATS),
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
      const record: Alongside = async (db) => fingerprint && recordImport(db, fingerprint);
      if (fingerprint && (await this.sql.run((db) => wasImported(db, fingerprint))))
        return job.finish(state, record);
      return this.admission.admit(session, (changes, added) =>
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
    const reader = new HistoryReader(options, this.clock.now());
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
