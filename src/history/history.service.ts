import { Injectable, type OnModuleInit } from '@nestjs/common';
import { DamagedFileError } from '#catalog';
import type { BodyStream, Page } from '#http';
import { type Job, JobFailure, type JobKind, type RunningJob } from '#jobs';
import { Settings } from '#runtime';
import { Sql } from '#sql';
import { ADDED_FIELDS } from '../events/index.js';
import {
  type ImportAnswer,
  type ImportListQuery,
  ImportService,
  type ImportState,
  type Importer,
  type RevertInput,
  TABLE_TYPES,
  UploadStore,
  isRevert,
} from '../imports/index.js';
import { deploymentCurrency } from './earlier-imports.js';
import { HistoryImporter } from './history-importer.js';
import type { HistoryInput, HistoryJob } from './history-loader.js';
import type { HistoryQuery } from './history-options.js';
import { HistoryReverter, type RevertState } from './history-reverter.js';
import { HistoryImportRow } from './history-rows.js';

export const HISTORY_IMPORTS = 'event-imports';

/** One for the deployment: each import is checked against all before it. */
const LANE = 'events';
const DAMAGE_RETRY_MS = 3000;
const JSON_LINES_TYPES = [
  'application/x-ndjson',
  'application/ndjson',
  'application/jsonl',
  'application/x-jsonlines',
  'application/json',
];
const HISTORY_FORMATS = {
  ...TABLE_TYPES,
  ...Object.fromEntries(JSON_LINES_TYPES.map((type) => [type, 'jsonl'])),
};
const UNTRACEABLE =
  'The events of this import carry no mark of it, and can no longer be told apart from others. Nothing was taken out.';

/** What people do with files of past events: import them, list the imports, and revert one. */
@Injectable()
export class HistoryService implements Importer<HistoryInput>, OnModuleInit {
  readonly name = HISTORY_IMPORTS;
  readonly slots = 1;
  /** Version 2 added dry runs, mappings and reverts. */
  readonly formatVersion = 2 + ADDED_FIELDS;
  private kind!: JobKind;

  constructor(
    private readonly imports: ImportService,
    private readonly uploads: UploadStore,
    private readonly importer: HistoryImporter,
    private readonly reverter: HistoryReverter,
    private readonly sql: Sql,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): void {
    this.kind = this.imports.start(this);
  }

  async upload(
    actor: string,
    { sheet, hiddenRows, timeZone = this.settings.timeZone, ...options }: HistoryQuery,
    body: BodyStream,
  ): Promise<ImportAnswer> {
    const input: HistoryInput = {
      ...options,
      timeZone,
      upload: await this.uploads.receive(body, HISTORY_FORMATS, { sheet, hiddenRows }),
    };
    return this.imports.submit(actor, this.kind, LANE, input);
  }

  list(query: ImportListQuery): Promise<Page<ImportAnswer>> {
    return this.imports.list(HISTORY_IMPORTS, LANE, query);
  }

  currency(): Promise<string | null> {
    return this.sql.run((db) => deploymentCurrency(db, this.settings.currency));
  }

  run(job: HistoryJob): Promise<void> {
    return this.importer.run(job).catch((error: unknown) => waitIfDamaged(job, error));
  }

  async revert(job: RunningJob<RevertInput, RevertState>): Promise<void> {
    const id = job.input.revertOf;
    const target = await this.sql.run((db) => db.findOneBy(HistoryImportRow, { id }));
    if (target !== null)
      return this.reverter.run(job, target).catch((error: unknown) => waitIfDamaged(job, error));
    if ((await this.imports.get(id)).added > 0) throw new JobFailure(UNTRACEABLE);
    return job.finish(job.state);
  }

  async whyNotRevertible({
    id,
    input,
    state,
  }: Job<HistoryInput | RevertInput, ImportState>): Promise<string | undefined> {
    if (isRevert(input)) return 'It is a revert. To have the events back, import their file again.';
    const isKnown = await this.sql.run((db) => db.existsBy(HistoryImportRow, { id }));
    return isKnown || state.added === 0 ? undefined : UNTRACEABLE;
  }
}

/** A job that needs a damaged file goes on once that has been put back or given up. */
function waitIfDamaged<State extends object>(job: RunningJob<object, State>, error: unknown): Promise<void> {
  if (!(error instanceof DamagedFileError)) throw error;
  return job.resumeIn(DAMAGE_RETRY_MS, job.state);
}
