import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { type JobKind, JobRunner, type RunningJob } from '#jobs';
import { Settings } from '#runtime';
import { Sql } from '#sql';
import { PanelService, parsePanelParams, toPanelQuery } from '../analytics/index.js';
import { type QueryInput, type QueryState, REPORT_QUERIES } from './query-row.js';
import { ResultStore } from './result-store.js';

/** Runs a query's panels in order, on one version of the data, with a checkpoint after each. A user's queries share a lane. */
@Injectable()
export class QueryWorker implements JobKind<QueryInput, QueryState>, OnApplicationBootstrap {
  readonly name = REPORT_QUERIES;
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
    settings: Settings,
  ) {
    this.laneLimit = settings.reportsPerUser;
    this.slots = Math.min(settings.reportsPerUser + 1, 8);
  }

  onApplicationBootstrap(): void {
    this.runner.start(this);
  }

  async run(job: RunningJob<QueryInput, QueryState>): Promise<void> {
    const { endpoints, pageQueryKeys = [] } = job.input;
    const version = await this.sql.transaction((db) => this.analytics.pinVersion(db, job.id));
    for (const [index, { panel, params, span }] of endpoints.entries()) {
      if (index < job.state.finished) continue;
      const onProgress = (share: number): void => job.show((index + share * 0.99) / endpoints.length);
      const query = toPanelQuery(panel, parsePanelParams(panel, params), span, pageQueryKeys);
      const { result } = await this.analytics.answerDeferred(query, version, job.signal, onProgress);
      await this.results.save(job.id, index, result);
      onProgress(1);
      const state = { finished: index + 1 };
      await (state.finished === endpoints.length ? job.finish(state) : job.checkpoint(state));
    }
  }
}
