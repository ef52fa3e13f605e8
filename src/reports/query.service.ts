import { Injectable, type OnApplicationBootstrap, type StreamableFile } from '@nestjs/common';
import { type FindOptionsWhere, IsNull, LessThan, Or } from 'typeorm';
import { Clock, FORBIDDEN, HOUR_MS, NOT_FOUND, ProblemType } from '#core';
import { type Page, csvDownload, toPage } from '#http';
import { JobService, deleteJob } from '#jobs';
import { TaskRunner } from '#runtime';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import type { Caller } from '../access/index.js';
import { queryWithResults } from './query-answer.js';
import { cursorOf, listQueries, withJobs } from './query-listing.js';
import { type DeferredQuery, KEPT_MS, QueryRow, sharedWith } from './query-row.js';
import { type ListingQuery, type QueryAnswer, type QueryChanges, presentQuery } from './query-schemas.js';
import { QueryWorker } from './query-worker.js';
import { ResultStore } from './result-store.js';
import { tableOf } from './result-table.js';

export const ALREADY_ENDED = new ProblemType(409, 'already_ended', 'The query has ended');
export const NOT_READY = new ProblemType(409, 'not_ready', 'The panel has no result');

/** A user's past queries. To anyone else, a query does not exist until it is shared. */
@Injectable()
export class QueryService implements OnApplicationBootstrap {
  constructor(
    private readonly worker: QueryWorker,
    private readonly results: ResultStore,
    private readonly jobs: JobService,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.onOneWorker({ name: 'expire-queries', intervalMs: HOUR_MS }, ({ signal }) =>
      this.expire(signal),
    );
  }

  /** One of the user's own, or a shared one. */
  async find(caller: Caller, id: string): Promise<DeferredQuery> {
    const visible = [
      { id, principal: caller.principal },
      { id, ...sharedWith(caller) },
    ];
    const [query] = await this.sql.run(async (db) => withJobs(db, await db.findBy(QueryRow, visible)));
    if (query === undefined) throw NOT_FOUND.because('You have no such query.');
    return query;
  }

  async open(caller: Caller, id: string): Promise<StreamableFile> {
    return queryWithResults(await this.find(caller, id), this.results);
  }

  async list(caller: Caller, query: ListingQuery): Promise<Page<QueryAnswer>> {
    const queries = await this.sql.run((db) => listQueries(db, caller, query));
    return toPage(queries, query.limit, ({ row }) => cursorOf(query, row), presentQuery);
  }

  async change(caller: Caller, id: string, { shared, ...rest }: QueryChanges): Promise<StreamableFile> {
    const { row } = await this.findOwn(caller, id);
    const changes = {
      ...rest,
      ...(shared !== undefined && { isShared: shared }),
      ...(row.isFavorite && rest.isFavorite === false && { unstarredAt: this.clock.now() }),
    };
    if (Object.keys(changes).length > 0) await this.sql.run((db) => db.update(QueryRow, { id }, changes));
    return this.open(caller, id);
  }

  async cancel(caller: Caller, id: string): Promise<StreamableFile> {
    await this.jobs.end(this.worker, { id, lane: caller.principal }, { status: 'cancelled' });
    const query = await this.findOwn(caller, id);
    const { status } = presentQuery(query);
    if (status !== 'cancelled') throw ALREADY_ENDED.because(`It is ${status}.`);
    return queryWithResults(query, this.results);
  }

  async delete(caller: Caller, id: string): Promise<void> {
    await this.findOwn(caller, id);
    await this.remove({ id, principal: caller.principal });
  }

  async csv(caller: Caller, id: string, index: number): Promise<StreamableFile> {
    const { job } = await this.find(caller, id);
    const panel = job.input.endpoints[index]?.panel;
    if (panel === undefined)
      throw NOT_FOUND.because('The query has no such endpoint. They are counted from 0.');
    if (index >= job.state.finished) throw NOT_READY.because('It has not finished.');
    const result = await this.results.check(job, index);
    return csvDownload(`${panel}.csv`, tableOf(panel, await result.open()));
  }

  private async findOwn(caller: Caller, id: string): Promise<DeferredQuery> {
    const query = await this.find(caller, id);
    if (query.row.principal !== caller.principal)
      throw FORBIDDEN.because(
        'Only the user who shared a query can change it. Rerun it for one of your own.',
      );
    return query;
  }

  private async expire(signal: AbortSignal): Promise<void> {
    const longAgo = LessThan(this.clock.now() - KEPT_MS);
    const where = { isFavorite: false, createdAt: longAgo, unstarredAt: Or(IsNull(), longAgo) };
    while (!signal.aborted) {
      const expired = await this.sql.run((db) => db.find(QueryRow, { where, take: ROWS_PER_STATEMENT }));
      if (expired.length === 0) return;
      for (const { id, principal } of expired) await this.remove({ ...where, id, principal });
    }
  }

  private async remove(where: FindOptionsWhere<QueryRow> & { id: string; principal: string }): Promise<void> {
    const { id, principal } = where;
    await this.jobs.end(this.worker, { id, lane: principal }, { status: 'cancelled' });
    const removed = await this.sql.transaction(async (db) => {
      const { affected } = await db.delete(QueryRow, where);
      if (affected === 1) await deleteJob(db, id);
      return affected === 1;
    });
    if (removed) await this.results.discard(id);
  }
}
