import { hash } from 'node:crypto';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Clock, ProblemType, UNAVAILABLE, errorMessage, formatInstant, invalidFields } from '#core';
import { DuckDb, EngineExitError, type Workload, isOutOfMemory } from '#duckdb';
import { OVERLOADED } from '#http';
import { Settings, packageVersion } from '#runtime';
import { Sql, insertIfAbsent } from '#sql';
import { FileCache, FileStore, OrphanSweeper, isMissingFile } from '#storage';
import {
  type EventFile,
  PinnedVersionRow,
  catalogVersion,
  countEvents,
  dayOf,
  eventBounds,
  filesAt,
} from '../../events/index.js';
import { filters, summary } from './overview-panels.js';
import {
  type PanelName,
  type PanelParams,
  type PanelQuery,
  findWidenedFilters,
  toPanelQuery,
} from './panel-query.js';
import type { Figures } from './panel-results.js';
import { MAX_BUCKETS, datesOf, hasTooManyBuckets, spanOf } from './period.js';
import { articles, campaigns, categories } from './ranked-panels.js';
import { Scan, overlapping } from './scan.js';
import { timeseries } from './timeseries-panel.js';

export const USE_DEFERRED_QUERY = new ProblemType(
  422,
  'use_deferred_query',
  'The period holds too many events to answer at once',
);

const PANELS: { [Panel in PanelName]: (scan: Scan) => Promise<Figures<Panel>> } = {
  summary,
  filters,
  articles,
  categories,
  campaigns,
  timeseries,
};

const MAX_WAITING_DIRECT = 64;
const DIRECT_DEADLINE_MS = 30_000;
const CACHE_FOLDER = 'panel-cache';
/** Raised when the same query and files give another result, so that none is taken from an earlier build. */
const RESULT_FORMAT = 2;

/** Answers panels: at once where that is quick, and for deferred queries at a catalog version that they pin. */
@Injectable()
export class PanelService implements OnApplicationBootstrap {
  private readonly release = packageVersion();

  constructor(
    private readonly duckDb: DuckDb,
    private readonly cache: FileCache,
    private readonly store: FileStore,
    private readonly orphans: OrphanSweeper,
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.orphans.sweep(CACHE_FOLDER, () => Promise.resolve([]));
  }

  /** Resolves the period against the clock. `pathPrefix` is where the parameters stand in the request. */
  async plan(panel: PanelName, params: PanelParams, pathPrefix: string = ''): Promise<PanelQuery> {
    const { period, timeZone = this.settings.timeZone } = params;
    const { name, from = '', to = '' } = period;
    const bounds = name === 'all' ? await this.sql.run(eventBounds) : undefined;
    const dates = name === undefined ? { from, to } : datesOf(name, this.clock.now(), timeZone, bounds);
    const { pageQueryKeys } = this.settings;
    const query = toPanelQuery(panel, params, spanOf(dates, timeZone), pageQueryKeys);
    const faults = findWidenedFilters(params, pageQueryKeys);
    if (panel === 'timeseries' && hasTooManyBuckets(query.span, query.interval)) {
      const message = `gives more than ${MAX_BUCKETS} buckets: take a longer one, or a shorter period`;
      faults.push({ path: 'interval', message });
    }
    if (faults.length > 0)
      throw invalidFields(
        faults.map(({ path, message }) => ({ path: `${pathPrefix}${pathPrefix && '.'}${path}`, message })),
      );
    return query;
  }

  async answerNow(panel: PanelName, params: PanelParams): Promise<object> {
    const query = await this.plan(panel, params);
    const files = await this.filesOf(query, await this.sql.run(catalogVersion));
    if (!this.isQuick(query, files))
      throw USE_DEFERRED_QUERY.because('Send the same parameters to POST /v1/reports/queries.');
    if (this.duckDb.waiting('direct') >= MAX_WAITING_DIRECT)
      throw OVERLOADED.because('Too many analytics queries are waiting.');
    const deadline = AbortSignal.timeout(DIRECT_DEADLINE_MS);
    try {
      return await this.compute('direct', query, files, deadline, () => undefined);
    } catch (error) {
      // An erasure deletes files at once, without waiting for direct queries.
      const lostFile = isMissingFile(error) || errorMessage(error).startsWith('IO Error');
      if (!lostFile && !(error instanceof EngineExitError) && !deadline.aborted && !isOutOfMemory(error))
        throw error;
      throw UNAVAILABLE.because(
        'The analytics process stopped or is too busy. Repeat the request, or defer it.',
      );
    }
  }

  /** The catalog version whose files are kept until the job has ended. A job that asks again gets the same one. */
  pinVersion(jobId: string): Promise<number> {
    return this.sql.run(async (db) => {
      await insertIfAbsent(db, PinnedVersionRow, [{ jobId, version: await catalogVersion(db) }]);
      return (await db.findOneByOrFail(PinnedVersionRow, { jobId })).version;
    });
  }

  /** A costly result is kept for a day, for any worker to reuse while its days have the same files. */
  async answerDeferred(
    query: PanelQuery,
    version: number,
    signal: AbortSignal,
    onProgress: (share: number) => void,
  ): Promise<object> {
    const files = await this.filesOf(query, version);
    if (this.isQuick(query, files)) return this.compute('report', query, files, signal, onProgress);
    const ids = files.map(({ id }) => id).sort();
    const key = `${CACHE_FOLDER}/${hash('sha256', JSON.stringify([this.release, RESULT_FORMAT, query, ids]))}.json`;
    try {
      return JSON.parse(await this.store.readText(key)) as object;
    } catch (error) {
      if (!isMissingFile(error)) throw error;
    }
    const result = await this.compute('report', query, files, signal, onProgress);
    await this.store.writeText(key, JSON.stringify(result));
    return result;
  }

  private filesOf({ span }: PanelQuery, version: number): Promise<EventFile[]> {
    return this.sql.run((db) =>
      filesAt(db, version, { first: dayOf(span.fromMs), last: dayOf(span.toMs - 1) }),
    );
  }

  private isQuick({ span }: PanelQuery, files: readonly EventFile[]): boolean {
    return countEvents(overlapping(files, span)) <= this.settings.directQueryRows;
  }

  private async compute(
    workload: Workload,
    query: PanelQuery,
    files: readonly EventFile[],
    signal: AbortSignal,
    onProgress: (share: number) => void,
  ): Promise<object> {
    using pinned = this.cache.pin();
    const figures = await this.duckDb.run<object>(workload, signal, (session) =>
      PANELS[query.panel](new Scan(query, files, pinned, session, onProgress)),
    );
    const { fromMs, toMs, timeZone } = query.span;
    return {
      ...figures,
      period: { from: formatInstant(fromMs, timeZone), to: formatInstant(toMs, timeZone) },
    };
  }
}
