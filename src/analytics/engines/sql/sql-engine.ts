import { Injectable } from '@nestjs/common';
import { DuckDb } from '#duckdb';
import { FileCache } from '#storage';
import type { PanelName } from '../../panels/panel-query.js';
import type { Figures } from '../../panels/panel-results.js';
import { PanelEngine, type PanelRun } from '../panel-engine.js';
import { filters, summary } from './overview-panels.js';
import { articles, campaigns, categories } from './ranked-panels.js';
import { Scan } from './scan.js';
import { timeseries } from './timeseries-panel.js';

const PANELS: { [Panel in PanelName]: (scan: Scan) => Promise<Figures<Panel>> } = {
  summary,
  filters,
  articles,
  categories,
  campaigns,
  timeseries,
};

/** Answers from the event files alone, in DuckDB's SQL. */
@Injectable()
export class SqlEngine extends PanelEngine {
  readonly name = 'duckdb';

  constructor(
    private readonly duckDb: DuckDb,
    private readonly cache: FileCache,
  ) {
    super();
  }

  async compute({ query, files, workload, signal, onProgress }: PanelRun): Promise<Figures<PanelName>> {
    using pinned = this.cache.pin();
    return await this.duckDb.run<Figures<PanelName>>(workload, signal, (session) =>
      PANELS[query.panel](new Scan(query, files, pinned, session, onProgress)),
    );
  }
}
