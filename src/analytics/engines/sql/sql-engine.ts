import { Injectable } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Catalogs } from '#catalog';
import { DuckDb } from '#duckdb';
import { Log, Metrics, Settings } from '#runtime';
import { Sql } from '#sql';
import { ScratchSpace } from '#storage';
import type { EventFile } from '../../../events/index.js';
import { IndexReader } from '../../event-index/index-reader.js';
import { type IndexState, readIndexState } from '../../event-index/index-rows.js';
import type { Label } from '../../event-index/layout.js';
import { ScannerPools } from '../../event-index/scanners.js';
import { Workspace } from '../../event-index/workspace.js';
import { rangeOf } from '../../panels/buckets.js';
import type { Measurement, Ranking } from '../measurement.js';
import { type PanelEngine, type PanelRun, tooMuchWork } from '../panel-engine.js';
import { FileSource } from './file-source.js';
import { labelsFor } from './index-coverage.js';
import { IndexSource } from './index-source.js';
import { workOfFiles, workOfIndex } from './reading-cost.js';

/** What a measurement needs of the event index. */
interface IndexReading {
  readonly state: IndexState;
  readonly labels: readonly Label[];
}

export interface ReadingPlan {
  /** Undefined where the event files are to be read. */
  readonly index: IndexReading | undefined;
  /** Above 1, it is too much for a direct answer. */
  readonly work: number;
}

/** The embedded engine. It reads the event index where that can answer and is quicker, and otherwise the event files. */
@Injectable()
export class SqlEngine implements PanelEngine {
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
    this.answered = metrics.counter('panels_total', 'Panels that DuckDB answered, by what it read.', [
      'source',
    ]);
    for (const source of ['index', 'files']) this.answered.inc({ source }, 0);
  }

  /** `toMs` is where the period ends. */
  async plan(measurement: Measurement, files: readonly EventFile[], toMs: number): Promise<ReadingPlan> {
    const { directQueryRows } = this.settings;
    const fromFiles = { index: undefined, work: workOfFiles(files, directQueryRows) };
    const labels = labelsFor(measurement);
    if (labels === undefined) return fromFiles;
    const state = await this.sql.run((db) => readIndexState(db, files, toMs));
    const work = workOfIndex(files, state, labels, directQueryRows);
    return work <= fromFiles.work ? { index: { state, labels }, work } : fromFiles;
  }

  /** A caller that has already made the plan passes it on. */
  async measure(run: PanelRun, plan?: ReadingPlan): Promise<Ranking[]> {
    const replan = (): Promise<ReadingPlan> =>
      this.plan(run.measurement, run.files, rangeOf(run.buckets).toMs);
    const { index } = plan ?? (await replan());
    // After a failure, a new plan leaves out any file of the index that was found damaged, or has been replaced.
    const fromIndex =
      index && ((await this.tryIndex(run, index)) ?? (await this.tryIndex(run, (await replan()).index)));
    return fromIndex ?? this.fromFiles(run);
  }

  private async tryIndex(run: PanelRun, reading: IndexReading | undefined): Promise<Ranking[] | undefined> {
    if (reading === undefined) return undefined;
    const { workload, signal } = run;
    try {
      using held = new DisposableStack();
      const index = await this.reader.open(reading.state, reading.labels, run, held);
      await using folder = await this.scratch.folder();
      const rankings = await this.duckDb.run(workload, signal, (session) => {
        const work = new Workspace(session, this.scanners.of(workload), index.pinned, signal, folder);
        return new IndexSource(run, index, work).measure();
      });
      this.answered.inc({ source: 'index' });
      return rankings;
    } catch (err) {
      signal.throwIfAborted();
      this.log.warn({ err }, 'a panel could not read the event index');
      return undefined;
    }
  }

  private async fromFiles(run: PanelRun): Promise<Ranking[]> {
    // The panel may have been quick enough only with the index, which has failed.
    if (run.workload === 'direct' && workOfFiles(run.files, this.settings.directQueryRows) > 1)
      throw tooMuchWork();
    using pinned = this.catalogs.pin();
    const rankings = await this.duckDb.run(run.workload, run.signal, (session) =>
      new FileSource(run, session, pinned).measure(),
    );
    this.answered.inc({ source: 'files' });
    return rankings;
  }
}
