import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { amendJob, finishedJobsOfKind, unfinishedJobsOfKind } from '#jobs';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import { type Erasure, type PersonalDataStore, PersonalDataRegistry } from '../privacy/index.js';
import type { ImportState } from './import-record.js';
import { ImportService } from './import.service.js';
import { Redaction } from './redaction.js';
import { UploadStore } from './upload-store.js';

/** The instance that took an upload may have a clock that is ahead. */
const CLOCK_MARGIN_MS = 5000;
/** The width of its column. */
const MAX_ERROR_LENGTH = 1000;

/**
 * Takes users out of uploads and of imports' records. An upload cannot be rewritten, so the imports that are waiting
 * run first. The modules that they write to import this one, and so erase after it.
 */
@Injectable()
export class ImportEraser implements PersonalDataStore, OnModuleInit {
  readonly name = 'imports';

  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly imports: ImportService,
    private readonly uploads: UploadStore,
    private readonly sql: Sql,
  ) {}

  onModuleInit(): void {
    this.registry.register(this);
  }

  async erase({ userIds, startedAt, signal }: Erasure): Promise<boolean> {
    for (const kind of this.imports.kindNames) {
      const unfinished = await this.sql.run((db) => unfinishedJobsOfKind(db, kind));
      if (unfinished.some(({ createdAt }) => createdAt <= startedAt + CLOCK_MARGIN_MS)) return false;
    }
    if (!(await this.uploads.discardLeftovers(startedAt))) return false;
    const redaction = new Redaction(userIds);
    for (const kind of this.imports.kindNames) await this.redactRecords(kind, redaction, signal);
    return true;
  }

  private async redactRecords(kind: string, redaction: Redaction, signal: AbortSignal): Promise<void> {
    for (let afterId: string | undefined = ''; afterId !== undefined;) {
      signal.throwIfAborted();
      const after: string = afterId;
      const jobs = await this.sql.run((db) => finishedJobsOfKind(db, kind, after, ROWS_PER_STATEMENT));
      for (const { id, state, error } of jobs) {
        const redacted = {
          id,
          state: redaction.ofState(state as ImportState),
          error: error && redaction.ofText(error).slice(0, MAX_ERROR_LENGTH),
        };
        if (!isDeepStrictEqual(redacted, { id, state, error }))
          await this.sql.run((db) => amendJob(db, redacted));
      }
      afterId = jobs.at(-1)?.id;
    }
  }
}
