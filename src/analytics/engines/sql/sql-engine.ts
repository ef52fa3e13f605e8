import { Injectable } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Catalogs } from '#catalog';
import { DuckDb } from '#duckdb';
import { Log, Metrics, Settings } from '#runtime';
import { Sql } from '#sql';
import { ScratchSpace } from '#storage';
import type { EventFile } from '../../../events/index.js';
import { type ReadingPlan, planReading } from '../../event-index/index-plan.js';
import { IndexReader } from '../../event-index/index-reader.js';
import { type IndexSnapshot, readSnapshot } from '../../event-index/index-rows.js';
import { ScannerPools } from '../../event-index/scanners.js';
import { Workspace } from '../../event-index/workspace.js';
import type { PanelName } from '../../panels/panel-query.js';
import type { Figures } from '../../panels/panel-results.js';
import { PanelEngine, type PanelRun, tooMuchWork } from '../panel-engine.js';
import { FileSource } from './file-source.js';
import { IndexSource } from './index-source.js';
import { PANELS } from './panels.js';

/** A dictionary part can be replaced while it is read. A second failure has another cause. */
const INDEX_ATTEMPTS = 2;

/** The embedded engine. It reads the event index where that is quicker, and otherwise the event files. */
@Injectable()
export class SqlEngine extends PanelEngine {
  readonly name = 'duckdb';
  private readonly answered: Counter;

  constructor(
    private readonly duckDb: DuckDb,
    private readonly reader: IndexReader,
    private readonly scanners: ScannerPools,
    private readonly catalogs: Catalogs,
    private readonly scratch: ScratchSpace,
    private readonly sql: Sql,
    private readonly settings: Settings,
    private readonly log: Log,
    metrics: Metrics,
  ) {
    super();
    this.answered = metrics.counter('panels_total', 'Panels that DuckDB answered, by what it read.', [
      'source',
    ]);
    for (const source of ['index', 'files']) this.answered.inc({ source }, 0);
  }

  async plan(files: readonly EventFile[]): Promise<ReadingPlan & { snapshot: IndexSnapshot }> {
    const snapshot = await this.sql.run((db) => readSnapshot(db, files));
    return { ...planReading(files, snapshot, this.settings.directQueryRows), snapshot };
  }

  async compute(run: PanelRun): Promise<Figures<PanelName>> {
    for (let attempt = 0; attempt < INDEX_ATTEMPTS; attempt++) {
      const { usesIndex, snapshot } = await this.plan(run.files);
      if (!usesIndex) break;
      try {
        return await this.fromIndex(run, snapshot);
      } catch (err) {
        run.signal.throwIfAborted();
        this.log.warn({ err }, 'a panel could not read the event index');
      }
    }
    // The index may have been what made it quick, and may not fit on this instance's disk.
    const { work } = planReading(
      run.files,
      { unindexed: run.files, parts: [] },
      this.settings.directQueryRows,
    );
    if (run.workload === 'direct' && work > 1) throw tooMuchWork();
    using pinned = this.catalogs.pin();
    const figures = await this.duckDb.run<Figures<PanelName>>(run.workload, run.signal, (session) =>
      PANELS[run.query.panel](new FileSource(run, session, pinned)),
    );
    this.answered.inc({ source: 'files' });
    return figures;
  }

  private async fromIndex(run: PanelRun, snapshot: IndexSnapshot): Promise<Figures<PanelName>> {
    const { workload, signal } = run;
    using held = new DisposableStack();
    const pinned = held.use(this.catalogs.pin());
    const index = await this.reader.open(snapshot, run, held);
    await using folder = await this.scratch.folder();
    const figures = await this.duckDb.run<Figures<PanelName>>(workload, signal, (session) =>
      PANELS[run.query.panel](
        new IndexSource(
          run,
          index,
          new Workspace(session, this.scanners.of(workload), pinned, signal, folder),
        ),
      ),
    );
    this.answered.inc({ source: 'index' });
    return figures;
  }
}
