import { randomUUID } from 'node:crypto';
import { Injectable, type StreamableFile } from '@nestjs/common';
import { TOO_LARGE, invalidField } from '#core';
import { type Submitter, assertRepeat, hashRequest } from '#http';
import { JobService } from '#jobs';
import { Settings } from '#runtime';
import { Sql, isDuplicateKey } from '#sql';
import type { Caller } from '../access/index.js';
import { type PanelName, PanelService, parsePanelParams, pinVersion } from '../analytics/index.js';
import { queryWithResults } from './query-answer.js';
import { type Endpoint, QueryRow } from './query-row.js';
import { type NewQuery, presentQuery } from './query-schemas.js';
import { QueryWorker } from './query-worker.js';
import { QueryService } from './query.service.js';
import { ResultStore } from './result-store.js';

/** What a MySQL TEXT column holds, less a margin. */
const MAX_ENDPOINTS_BYTES = 60_000;

@Injectable()
export class SubmissionService {
  constructor(
    private readonly analytics: PanelService,
    private readonly queries: QueryService,
    private readonly results: ResultStore,
    private readonly worker: QueryWorker,
    private readonly jobs: JobService,
    private readonly sql: Sql,
    private readonly settings: Settings,
  ) {}

  async submit(submitter: Submitter<Caller>, request: NewQuery): Promise<StreamableFile> {
    const { user, principal, advertiserId, idempotencyKey } = submitter;
    const { name = null, endpoints: asked, ...options } = request;
    const { isFavorite = false, version, asOf = null } = options;
    const endpoints = await this.resolve(request);
    const id = randomUUID();
    const fields = {
      id,
      principal,
      user,
      advertiserId,
      name,
      isFavorite,
      unstarredAt: null,
      isShared: false,
      asOf,
      idempotencyKey: idempotencyKey ?? null,
      // Options are hashed only where given, so that adding one to the API changes no stored hash.
      requestHash: hashRequest(Object.keys(options).length === 0 ? [name, asked] : [name, asked, options]),
    };
    try {
      const input = { endpoints, pageQueryKeys: this.settings.pageQueryKeys };
      const submission = { id, lane: principal, input, state: { finished: 0 } };
      const job = await this.jobs.submit(this.worker, submission, async (db, { position, createdAt }) => {
        // First, so that a repeat is known as one even after its version has gone.
        await db.insert(QueryRow, { ...fields, position, createdAt });
        if (version !== undefined) await pinVersion(db, id, version);
      });
      const row = { ...fields, position: job.position, createdAt: job.createdAt };
      return await queryWithResults({ row, job }, this.results);
    } catch (error) {
      if (idempotencyKey === undefined || !isDuplicateKey(error)) throw error;
      const first = await this.sql.run((db) => db.findOneBy(QueryRow, { principal, idempotencyKey }));
      assertRepeat(first, fields.requestHash);
      return this.queries.open(submitter, first.id);
    }
  }

  /** Named periods are resolved afresh, so a rerun of `last7Days` covers the days up to now. */
  async rerun(submitter: Submitter<Caller>, queryId: string): Promise<StreamableFile> {
    const { name, endpoints } = presentQuery(await this.queries.find(submitter, queryId));
    return this.submit(submitter, {
      name,
      endpoints: endpoints.map(({ path, params }) => ({ path, params })),
    });
  }

  private async resolve({ endpoints: asked, version, asOf }: NewQuery): Promise<Endpoint[]> {
    // Taken once, so that neither midnight nor a new event can give two endpoints different periods.
    const moment = version === undefined ? await this.analytics.currentVersion() : { version, asOf };
    const endpoints: Endpoint[] = [];
    for (const [index, { path, params }] of asked.entries()) {
      const panel = path.slice(1) as PanelName;
      const place = `endpoints.${index}.params`;
      const parsed = parsePanelParams(panel, params, place);
      if ('version' in parsed || 'asOf' in parsed)
        throw invalidField(place, 'must leave version and asOf to the query, which has one of each');
      const { span } = await this.analytics.plan(panel, { ...parsed, ...moment }, place);
      endpoints.push({ panel, params: params as object, span, nowMs: moment.asOf });
    }
    if (Buffer.byteLength(JSON.stringify({ endpoints })) > MAX_ENDPOINTS_BYTES) {
      throw TOO_LARGE.because(
        `The endpoints may take ${MAX_ENDPOINTS_BYTES} bytes together. Shorten their filters.`,
      );
    }
    return endpoints;
  }
}
