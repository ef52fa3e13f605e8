import { Injectable } from '@nestjs/common';
import { NOT_FOUND, Problem, UNAVAILABLE } from '#core';
import { JobFailure, type JobKind, JobRunner, JobService, type RunningJob, findJobs } from '#jobs';
import { Sql } from '#sql';
import { InvalidFileError } from '#tabular';
import {
  type ImportAnswer,
  type ImportInput,
  type ImportState,
  NOTHING_IMPORTED,
  presentImport,
} from './import-record.js';
import { UploadStore } from './upload-store.js';

export interface Importer<Input extends ImportInput = ImportInput, State extends ImportState = ImportState> {
  readonly name: string;
  readonly slots: number;
  /** Throws InvalidFileError to fail the import with the file's faults. */
  run(job: RunningJob<Input, State>): Promise<void>;
  usersAfterFailure?(input: Input): Promise<number>;
  /** Runs before this instance says that an import is done, to make its own answers show it. */
  catchUp?(): Promise<void>;
}

const MAX_WAITING_IMPORTS = 100;

/** What every import has in common: it is a job over an upload, and a lane's imports run one by one. */
@Injectable()
export class ImportService {
  private readonly importers = new Map<string, { readonly importer: Importer; readonly kind: JobKind }>();

  constructor(
    private readonly jobs: JobService,
    private readonly runner: JobRunner,
    private readonly uploads: UploadStore,
    private readonly sql: Sql,
  ) {}

  start(importer: Importer): JobKind {
    const kind: JobKind<ImportInput, ImportState> = {
      name: importer.name,
      slots: importer.slots,
      laneLimit: 1,
      waitingLimit: MAX_WAITING_IMPORTS,
      adviceOnFailure:
        'Nothing was imported. Split the file, or raise ENDCAP_ANALYTICS_MEMORY_MB on the workers.',
      run: (job) => this.run(importer, job),
      stateOnFailure: async (input, state) => ({
        ...state,
        users: (await importer.usersAfterFailure?.(input)) ?? 0,
      }),
      cleanUp: ({ upload }) => this.uploads.discard(upload),
    };
    this.importers.set(importer.name, { importer, kind });
    this.runner.start(kind);
    return kind;
  }

  async submit(kind: JobKind, lane: string, input: ImportInput): Promise<ImportAnswer> {
    try {
      return presentImport(
        await this.jobs.submit(kind, { id: input.upload.id, lane, input, state: NOTHING_IMPORTED }),
      );
    } catch (error) {
      // After an outage the row may be there all the same, and it would need its upload.
      if (error instanceof Problem && error.type !== UNAVAILABLE) await this.uploads.discard(input.upload);
      throw error;
    }
  }

  async get(id: string): Promise<ImportAnswer> {
    const [job] = await this.sql.run((db) => findJobs(db, [id]));
    if (job === undefined || !this.importers.has(job.kind))
      throw NOT_FOUND.because('There is no such import.');
    if (job.status === 'done') await this.importers.get(job.kind)?.importer.catchUp?.();
    return presentImport(job);
  }

  private async run(importer: Importer, job: RunningJob<ImportInput, ImportState>): Promise<void> {
    try {
      await importer.run(job);
    } catch (error) {
      if (!(error instanceof InvalidFileError)) throw error;
      throw new JobFailure(error.message, { ...NOTHING_IMPORTED, errors: error.errors });
    }
  }
}
