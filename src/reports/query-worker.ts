import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { IsNull } from 'typeorm';
import { DamagedFileError } from '#catalog';
import { Clock } from '#core';
import { JobFailure, type JobKind, JobRunner, type RunningJob } from '#jobs';
import { Settings } from '#runtime';
import { Sql } from '#sql';
import {
  ADDED_FIELDS,
  PanelService,
  parsePanelParams,
  pinVersion,
  toPanelQuery,
} from '../analytics/index.js';
import { type QueryInput, QueryRow, type QueryState, REPORT_QUERIES } from './query-row.js';
import { ResultStore } from './result-store.js';

const MAX_RESULTS_MB = 100;

/** Runs a query's panels in order, on one version of the data, with a checkpoint after each. A user's queries share a lane. */
@Injectable()
export class QueryWorker implements JobKind<QueryInput, QueryState>, OnApplicationBootstrap {
  readonly name = REPORT_QUERIES;
  readonly formatVersion = 2 + ADDED_FIELDS;
  readonly laneLimit: number;
  readonly waitingLimit = 50;
  /** One more than a user may fill, so that the panels of two users take turns even on one worker. */
  readonly slots: number;
  readonly adviceOnFailure =
    'Try a shorter period or a lower limit, or ask for ENDCAP_ANALYTICS_MEMORY_MB to be checked against the memory that the workers have.';

  constructor(
    private readonly analytics: PanelService,
    private readonly results: ResultStore,
    private readonly runner: JobRunner,
    private readonly sql: Sql,
    private readonly clock: Clock,
    settings: Settings,
  ) {
    this.laneLimit = settings.reportsPerUser;
    this.slots = Math.min(settings.reportsPerUser + 1, 8);
  }

  onApplicationBootstrap(): void {
    this.runner.start(this);
  }

  async run(job: RunningJob<QueryInput, QueryState>): Promise<void> {
    const { endpoints, pageQueryKeys } = job.input;
    const scope = await this.scopeOf(job.id);
    let { results } = job.state;
    for (const [index, { panel, params, span, nowMs = this.clock.now() }] of endpoints.entries()) {
      if (index < job.state.finished) continue;
      const onProgress = (share: number): void => job.show((index + share * 0.99) / endpoints.length);
      const query = toPanelQuery(panel, parsePanelParams(panel, params), span, nowMs, pageQueryKeys);
      const { result, engine } = await this.analytics
        .answerDeferred(query, scope, job.signal, onProgress)
        .catch((error: unknown) => {
          throw error instanceof DamagedFileError ? new JobFailure(error.message) : error;
        });
      const json = JSON.stringify(result);
      results = { ...results, [index]: { bytes: Buffer.byteLength(json), engine } };
      if (Object.values(results).reduce((sum, { bytes }) => sum + bytes, 0) > MAX_RESULTS_MB * 1e6)
        throw new JobFailure(
          `Endpoint ${index} takes the results past ${MAX_RESULTS_MB} MB. Lower its limit, or split the query.`,
        );
      await this.results.save(job.id, index, json);
      onProgress(1);
      const state = { finished: index + 1, results };
      await (state.finished === endpoints.length ? job.finish(state) : job.checkpoint(state));
    }
  }

  /** Whose events it reads, and at which version: the one given at submission or taken by an earlier attempt, or else the current one. */
  private scopeOf(id: string): Promise<{ advertiserId: string | null; version: number }> {
    return this.sql.transaction(async (db) => {
      await db.update(QueryRow, { id, asOf: IsNull() }, { asOf: this.clock.now() });
      const { advertiserId } = await db.findOneByOrFail(QueryRow, { id });
      return { advertiserId, version: await pinVersion(db, id) };
    });
  }
}
