import { randomUUID } from 'node:crypto';
import { Injectable, type StreamableFile } from '@nestjs/common';
import { TOO_LARGE } from '#core';
import { type Submitter, assertRepeat, hashRequest } from '#http';
import { JobService } from '#jobs';
import { Settings } from '#runtime';
import { Sql, isDuplicateKey } from '#sql';
import { type PanelName, PanelService, parsePanelParams } from '../analytics/index.js';
import { queryWithResults } from './query-answer.js';
import { type Endpoint, QueryRow } from './query-row.js';
import { type NewQuery, presentQuery } from './query-schemas.js';
import { QueryWorker } from './query-worker.js';
import { QueryService } from './query.service.js';

/** What a MySQL TEXT column holds, less a margin. */
const MAX_ENDPOINTS_BYTES = 60_000;

@Injectable()
export class SubmissionService {
  constructor(
    private readonly analytics: PanelService,
    private readonly queries: QueryService,
    private readonly worker: QueryWorker,
    private readonly jobs: JobService,
    private readonly sql: Sql,
    private readonly settings: Settings,
  ) {}

  async submit({ user, idempotencyKey }: Submitter, request: NewQuery): Promise<StreamableFile> {
    const endpoints = await this.resolve(request);
    const name = request.name ?? null;
    const requestHash = hashRequest([name, request.endpoints]);
    const id = randomUUID();
    const row = { id, user, name, isFavorite: false, idempotencyKey: idempotencyKey ?? null, requestHash };
    try {
      const input = { endpoints, pageQueryKeys: this.settings.pageQueryKeys };
      const submission = { id, lane: user, input, state: { finished: 0 } };
      const job = await this.jobs.submit(this.worker, submission, (db, { position, createdAt }) =>
        db.insert(QueryRow, { ...row, position, createdAt }),
      );
      return queryWithResults({ row: { ...row, position: job.position, createdAt: job.createdAt }, job }, []);
    } catch (error) {
      if (idempotencyKey === undefined || !isDuplicateKey(error)) throw error;
      const first = await this.sql.run((db) => db.findOneBy(QueryRow, { user, idempotencyKey }));
      assertRepeat(first, requestHash);
      return this.queries.open(user, first.id);
    }
  }

  /** Named periods are resolved afresh, so a rerun of `last7Days` covers the days up to now. */
  async rerun(submitter: Submitter, queryId: string): Promise<StreamableFile> {
    const { name, endpoints } = presentQuery(await this.queries.find(submitter.user, queryId));
    return this.submit(submitter, { name, endpoints });
  }

  private async resolve(request: NewQuery): Promise<Endpoint[]> {
    const endpoints: Endpoint[] = [];
    for (const [index, { path, params }] of request.endpoints.entries()) {
      const panel = path.slice(1) as PanelName;
      const place = `endpoints.${index}.params`;
      const { span } = await this.analytics.plan(panel, parsePanelParams(panel, params, place), place);
      endpoints.push({ panel, params: params as object, span });
    }
    if (Buffer.byteLength(JSON.stringify({ endpoints })) > MAX_ENDPOINTS_BYTES) {
      throw TOO_LARGE.because(
        `The endpoints may take ${MAX_ENDPOINTS_BYTES} bytes together. Shorten their filters.`,
      );
    }
    return endpoints;
  }
}
