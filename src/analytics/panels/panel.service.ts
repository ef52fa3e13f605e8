import { setImmediate } from 'node:timers/promises';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { z } from 'zod';
import { assertIntact } from '#catalog';
import { Clock, UNAVAILABLE, errorMessage, formatInstant, invalidFields } from '#core';
import { EngineExitError, isOutOfMemory } from '#duckdb';
import { Settings } from '#runtime';
import { Sql } from '#sql';
import { FileStore, OrphanSweeper, isMissingFile } from '#storage';
import type { Caller } from '../../access/index.js';
import { approvedCampaignIdsOf, campaignNames } from '../../campaign/index.js';
import {
  type EventFile,
  assertReadable,
  catalogVersion,
  dayOf,
  eventBounds,
  filesAt,
} from '../../events/index.js';
import { type EngineName, type PanelRun, tooMuchWork } from '../engines/panel-engine.js';
import { QUERY_MANIFEST_FOLDER } from '../engines/remote/athena-table.js';
import { openRemoteEngine } from '../engines/remote/open-remote-engine.js';
import type { RemoteEngine } from '../engines/remote/remote-engine.js';
import { type ReadingPlan, SqlEngine } from '../engines/sql/sql-engine.js';
import { CallerQueue } from './caller-queue.js';
import { findWidenedFilters, withinCampaigns } from './filters.js';
import { PANEL_CACHE_FOLDER, PanelCache } from './panel-cache.js';
import type { PanelParams } from './panel-params.js';
import {
  type PanelQuery,
  type PlannedPanel,
  figuresOf,
  findPeriodFaults,
  narrowedTo,
  toPanelQuery,
} from './panel-query.js';
import { PANELS, type PanelName } from './panels.js';
import { datesOf, overlapping, spanOf } from './period.js';

const DIRECT_DEADLINE_MS = 30_000;

/** A panel has one of these, or two with a comparison. */
interface PlannedPeriod {
  readonly query: PanelQuery;
  readonly files: readonly EventFile[];
  /** How the embedded engine would answer it. */
  readonly plan: ReadingPlan;
}

export interface DeferredAnswer {
  readonly result: object;
  readonly engine: EngineName;
}

/** Answers panels: at once where that is quick, and for deferred queries at a catalog version that they pin. */
@Injectable()
export class PanelService implements OnApplicationBootstrap {
  private readonly remoteEngine: RemoteEngine | undefined;
  private readonly cache: PanelCache;
  private readonly callers = new CallerQueue();
  private readonly turns = pLimit(1);

  constructor(
    private readonly sqlEngine: SqlEngine,
    store: FileStore,
    private readonly orphans: OrphanSweeper,
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {
    if (settings.queryEngineUrl !== undefined)
      this.remoteEngine = openRemoteEngine(settings.queryEngineUrl, store);
    this.cache = new PanelCache(store);
  }

  onApplicationBootstrap(): void {
    for (const folder of [PANEL_CACHE_FOLDER, QUERY_MANIFEST_FOLDER])
      this.orphans.sweep(folder, () => Promise.resolve([]));
  }

  /** Panels that are given both of these read the same events, and resolve a named period alike. */
  async currentVersion(): Promise<{ version: number; asOf: number }> {
    return { version: await this.sql.run(catalogVersion), asOf: this.clock.now() };
  }

  /** Resolves the period against the clock. `pathPrefix` is where the parameters stand in the request. */
  async plan(panel: PanelName, params: PanelParams, pathPrefix: string = ''): Promise<PlannedPanel> {
    const { period, timeZone = this.settings.timeZone, asOf = this.clock.now(), version } = params;
    const { name, from = '', to = '' } = period;
    const bounds = name === 'all' ? await this.sql.run((db) => eventBounds(db, version)) : undefined;
    const dates = name === undefined ? { from, to } : datesOf(name, asOf, timeZone, bounds);
    const { pageQueryKeys } = this.settings;
    const planned = toPanelQuery(panel, params, spanOf(dates, timeZone), asOf, pageQueryKeys);
    const faults = [...findWidenedFilters(params.filters ?? {}, pageQueryKeys), ...findPeriodFaults(planned)];
    if (faults.length > 0)
      throw invalidFields(
        faults.map(({ path, message }) => ({ path: `${pathPrefix}${pathPrefix && '.'}${path}`, message })),
      );
    return planned;
  }

  /** The work stops when `callerGone` aborts. */
  async answerNow(
    panel: PanelName,
    params: PanelParams,
    { principal, advertiserId }: Caller,
    callerGone: AbortSignal,
  ): Promise<object> {
    const planned = await this.plan(panel, params);
    const version = params.version ?? (await this.sql.run(catalogVersion));
    const periods = await this.planPeriods(planned, advertiserId, version);
    // After the files are listed, since a file's row goes when it does.
    if (params.version !== undefined) await this.sql.run((db) => assertReadable(db, version));
    if (!isQuick(periods)) throw tooMuchWork();
    const signal = AbortSignal.any([callerGone, AbortSignal.timeout(DIRECT_DEADLINE_MS)]);
    try {
      const result = await this.callers.run(principal, signal, () =>
        this.compute(periods, { workload: 'direct', signal, onProgress: () => undefined }),
      );
      return await this.withNames(panel, result);
    } catch (error) {
      // An erasure deletes files at once, without waiting for direct queries.
      const lostFile = isMissingFile(error) || errorMessage(error).startsWith('IO Error');
      if (!lostFile && !(error instanceof EngineExitError) && !signal.aborted && !isOutOfMemory(error))
        throw error;
      throw UNAVAILABLE.because(
        'The analytics process stopped or is too busy. Repeat the request, or defer it.',
      );
    }
  }

  /** A costly result is kept for a day, for any worker to reuse while its days have the same files. */
  async answerDeferred(
    planned: PlannedPanel,
    { advertiserId, version }: { readonly advertiserId: string | null; readonly version: number },
    signal: AbortSignal,
    onProgress: (share: number) => void,
  ): Promise<DeferredAnswer> {
    const periods = await this.planPeriods(planned, advertiserId, version);
    const run = { workload: 'report', signal, onProgress } as const;
    if (isQuick(periods))
      return {
        result: await this.withNames(planned.panel, await this.compute(periods, run)),
        engine: this.sqlEngine.name,
      };
    const isReadable = periods.every(({ files }) => this.remoteEngine?.canRead(files));
    const remote = isReadable ? this.remoteEngine : undefined;
    const engine = (remote ?? this.sqlEngine).name;
    const { measurement, result: schema } = PANELS[planned.panel];
    const inputs = periods.map(({ query, files }) => [
      query,
      measurement(query),
      files.map(({ id }) => id).sort(),
    ]);
    const result = await this.cache.resultFor([engine, z.toJSONSchema(schema), inputs], () =>
      this.compute(periods, run, remote),
    );
    return { result: await this.withNames(planned.panel, result), engine };
  }

  /** After the cache, since names change while events do not. */
  private async withNames(panel: PanelName, result: object): Promise<object> {
    if (!PANELS[panel].namesCampaigns) return result;
    const { list } = result as { list: { campaignId: string }[] };
    const names = await this.sql.run((db) =>
      campaignNames(
        db,
        list.map(({ campaignId }) => campaignId),
      ),
    );
    return { ...result, list: list.map((row) => ({ ...row, name: names.get(row.campaignId) ?? null })) };
  }

  /** The period, and then the one that it is compared with, if any. Every panel that an advertiser asks for is narrowed here. */
  private async planPeriods(
    planned: PlannedPanel,
    askedBy: string | null,
    version: number,
  ): Promise<PlannedPeriod[]> {
    const { advertiserIds, comparison, ...asked } = narrowedTo(askedBy, planned);
    const filters =
      advertiserIds === undefined
        ? asked.filters
        : withinCampaigns(
            asked.filters,
            await this.sql.run((db) => approvedCampaignIdsOf(db, advertiserIds)),
          );
    const periods: PlannedPeriod[] = [];
    for (const side of comparison ? [{}, comparison] : [{}]) {
      const query: PanelQuery = { ...asked, ...side, filters };
      const { measured } = query;
      const days = { first: dayOf(measured.fromMs), last: dayOf(measured.toMs - 1) };
      await this.ownTurn();
      const files = overlapping(await this.sql.run((db) => filesAt(db, version, days)), measured);
      assertIntact(files);
      await this.ownTurn();
      const plan = await this.sqlEngine.plan(PANELS[query.panel].measurement(query), files, measured.toMs);
      periods.push({ query, files, plan });
    }
    return periods;
  }

  /**
   * Resolves in a turn of the event loop that no other panel has. Listing a year's files takes milliseconds, and a
   * dashboard's panels all arrive at once, so other requests would otherwise wait for all of them together.
   */
  private ownTurn(): Promise<void> {
    return this.turns(() => setImmediate());
  }

  /** Without `remote`, the embedded engine measures. */
  private async compute(
    periods: readonly PlannedPeriod[],
    options: Pick<PanelRun, 'workload' | 'signal' | 'onProgress'>,
    remote?: RemoteEngine,
  ): Promise<object> {
    const results: object[] = [];
    for (const [done, { query, files, plan }] of periods.entries()) {
      const onProgress = (share: number): void => options.onProgress((done + share) / periods.length);
      const figures = await figuresOf(query, (asked) => {
        const run = { ...options, ...asked, files, onProgress };
        return remote ? remote.measure(run) : this.sqlEngine.measure(run, plan);
      });
      const { fromMs, toMs } = query.shift ? query.measured : query.span;
      const { timeZone } = query.span;
      const period = { from: formatInstant(fromMs, timeZone), to: formatInstant(toMs, timeZone) };
      results.push({ ...figures, period });
    }
    const [result, comparison] = results;
    return { ...result, ...(comparison && { comparison }) };
  }
}

function isQuick(periods: readonly PlannedPeriod[]): boolean {
  return periods.reduce((sum, { plan }) => sum + plan.work, 0) <= 1;
}
