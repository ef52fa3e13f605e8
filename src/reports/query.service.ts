import { Injectable, type OnApplicationBootstrap, type StreamableFile } from '@nestjs/common';
import { LessThan } from 'typeorm';
import { Clock, DAY_MS, HOUR_MS, NOT_FOUND, ProblemType } from '#core';
import { type CsvCell, type Page, toPage } from '#http';
import { JobService, deleteJob } from '#jobs';
import { TaskRunner } from '#runtime';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import { toTable } from '../analytics/index.js';
import { queryWithResults } from './query-answer.js';
import { readHistory, withJobs } from './query-history.js';
import { type DeferredQuery, QueryRow } from './query-row.js';
import { type HistoryQuery, type QueryAnswer, type QueryChanges, presentQuery } from './query-schemas.js';
import { QueryWorker } from './query-worker.js';
import { ResultStore } from './result-store.js';

export const ALREADY_ENDED = new ProblemType(409, 'already_ended', 'The query has ended');
export const NOT_READY = new ProblemType(409, 'not_ready', 'The panel has no result');

const HISTORY_MS = 90 * DAY_MS;

/** A user's history of queries. To anyone else, a query does not exist. */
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
    this.tasks.onWorkers({ name: 'expire-queries', intervalMs: HOUR_MS, oncePerFleet: true }, (signal) =>
      this.expire(signal),
    );
  }

  async find(user: string, id: string): Promise<DeferredQuery> {
    const [query] = await this.sql.run(async (db) => withJobs(db, await db.findBy(QueryRow, { id, user })));
    if (query === undefined) throw NOT_FOUND.because('You have no such query.');
    return query;
  }

  async open(user: string, id: string): Promise<StreamableFile> {
    return this.withResults(await this.find(user, id));
  }

  async history(user: string, query: HistoryQuery): Promise<Page<QueryAnswer>> {
    const queries = await this.sql.run((db) => readHistory(db, user, query));
    return toPage(queries, query.limit, ({ row }) => row.position, presentQuery);
  }

  async change(user: string, id: string, changes: QueryChanges): Promise<StreamableFile> {
    if (Object.keys(changes).length > 0)
      await this.sql.run((db) => db.update(QueryRow, { id, user }, changes));
    return this.open(user, id);
  }

  async cancel(user: string, id: string): Promise<StreamableFile> {
    await this.jobs.end(this.worker, { id, lane: user }, { status: 'cancelled' });
    const query = await this.find(user, id);
    const { status } = presentQuery(query);
    if (status !== 'cancelled') throw ALREADY_ENDED.because(`It is ${status}.`);
    return this.withResults(query);
  }

  async delete(user: string, id: string): Promise<void> {
    await this.find(user, id);
    await this.remove({ id, user });
  }

  async table(user: string, id: string, index: number): Promise<{ panel: string; rows: CsvCell[][] }> {
    const { job } = await this.find(user, id);
    const endpoint = job.input.endpoints[index];
    if (endpoint === undefined)
      throw NOT_FOUND.because('The query has no such endpoint. They are counted from 0.');
    if (index >= job.state.finished) throw NOT_READY.because('It has not finished.');
    const json = await this.results.read(id, index, endpoint);
    return { panel: endpoint.panel, rows: toTable(endpoint.panel, JSON.parse(json.toString()) as object) };
  }

  private async withResults(query: DeferredQuery): Promise<StreamableFile> {
    return queryWithResults(query, await this.results.readAll(query.job));
  }

  private async expire(signal: AbortSignal): Promise<void> {
    const where = { isFavorite: false, createdAt: LessThan(this.clock.now() - HISTORY_MS) };
    while (!signal.aborted) {
      const expired = await this.sql.run((db) => db.find(QueryRow, { where, take: ROWS_PER_STATEMENT }));
      if (expired.length === 0) return;
      for (const { id, user } of expired) await this.remove({ id, user, isFavorite: false });
    }
  }

  private async remove(where: { id: string; user: string; isFavorite?: false }): Promise<void> {
    const { id, user } = where;
    await this.jobs.end(this.worker, { id, lane: user }, { status: 'cancelled' });
    const removed = await this.sql.transaction(async (db) => {
      const { affected } = await db.delete(QueryRow, where);
      if (affected === 1) await deleteJob(db, id);
      return affected === 1;
    });
    if (removed) await this.results.discard(id);
  }
}
