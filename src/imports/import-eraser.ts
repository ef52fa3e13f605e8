import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnApplicationBootstrap, type OnModuleInit } from '@nestjs/common';
import { amendJob, finishedJobsOfKind, unfinishedJobsOfKind } from '#jobs';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import { type Erasure, ErasureGate, PersonalDataRegistry } from '../privacy/index.js';
import type { ImportState } from './import-record.js';
import { ImportService } from './import.service.js';
import { redactRecords } from './redaction.js';
import { UploadStore } from './upload-store.js';

/** The instance that took an upload may have a clock that is ahead. */
const CLOCK_MARGIN_MS = 5000;

/** Takes users out of uploads and of imports' records. */
@Injectable()
export class ImportEraser implements OnModuleInit, OnApplicationBootstrap {
  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly imports: ImportService,
    private readonly uploads: UploadStore,
    private readonly gate: ErasureGate,
    private readonly sql: Sql,
  ) {}

  /** The modules that imports write to import this one, so they register after it and erase what those have written. */
  onModuleInit(): void {
    this.registry.register({
      name: 'imports',
      holdsSessions: true,
      erase: (erasure) => this.eraseUploads(erasure),
    });
  }

  /** After the events, where the users' sessions are found. */
  onApplicationBootstrap(): void {
    this.registry.register({
      name: 'import-records',
      holdsSessions: true,
      erase: (erasure) => this.eraseRecords(erasure),
    });
  }

  /** An upload cannot be rewritten, so the imports that are waiting run first. */
  private async eraseUploads({ startedAt }: Erasure): Promise<boolean> {
    for (const kind of this.imports.kindNames) {
      const unfinished = await this.sql.run((db) => unfinishedJobsOfKind(db, kind));
      if (unfinished.some(({ createdAt }) => createdAt <= startedAt + CLOCK_MARGIN_MS)) return false;
    }
    return this.uploads.discardLeftovers(startedAt);
  }

  private async eraseRecords({ userIds, signal }: Erasure): Promise<boolean> {
    for (const kind of this.imports.kindNames) {
      for (let afterId: string | undefined = ''; afterId !== undefined;) {
        signal.throwIfAborted();
        const after: string = afterId;
        const jobs = await this.sql.run((db) => finishedJobsOfKind(db, kind, after, ROWS_PER_STATEMENT));
        const stored = jobs.map(({ id, input, state, error }) => ({
          id,
          input,
          state: state as ImportState,
          error,
        }));
        for (const [index, record] of (await redactRecords(this.gate, stored, userIds)).entries())
          if (!isDeepStrictEqual(record, stored[index])) await this.sql.run((db) => amendJob(db, record));
        afterId = jobs.at(-1)?.id;
      }
    }
    return true;
  }
}
