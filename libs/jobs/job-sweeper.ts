import { Injectable } from '@nestjs/common';
import { LessThan } from 'typeorm';
import { Clock, HOUR_MS } from '#core';
import { TaskRunner } from '#runtime';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import type { JobKind, JobRetention } from './job-kind.js';
import { JobRow } from './job-row.js';
import { readableBy } from './job.service.js';

/** Deletes the rows of finished jobs, as each kind's `retention` allows. */
@Injectable()
export class JobSweeper {
  constructor(
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  start(kind: JobKind): void {
    const { name, retention } = kind;
    if (retention === undefined) return;
    this.tasks.onOneWorker({ name: `expire-${name}`, intervalMs: 6 * HOUR_MS }, ({ signal }) =>
      this.sweep(kind, retention, signal),
    );
  }

  private async sweep(kind: JobKind, retention: JobRetention, signal: AbortSignal): Promise<void> {
    const where = { ...readableBy(kind), finishedAt: LessThan(this.clock.now() - retention.keepMs) };
    for (let kept = 0, more = true; more && !signal.aborted;) {
      const jobs = await this.sql.run((db) =>
        db.find(JobRow, {
          where,
          order: { finishedAt: 'ASC', id: 'ASC' },
          skip: kept,
          take: ROWS_PER_STATEMENT,
        }),
      );
      const expired = jobs.filter((job) => !retention.isStillNeeded?.(job)).map(({ id }) => id);
      if (expired.length > 0) await this.sql.run((db) => db.delete(JobRow, expired));
      kept += jobs.length - expired.length;
      more = jobs.length === ROWS_PER_STATEMENT;
    }
  }
}
