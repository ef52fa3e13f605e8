import type { PinnedFiles } from '#catalog';
import { DAY_MS, chunkByWeight } from '#core';
import type { Session } from '#duckdb';
import { type EventFile, NO_EVENTS, countEvents, scanEvents } from '../../../events/index.js';
import { rangeOf } from '../../panels/buckets.js';
import { type TimeRange, overlapping } from '../../panels/period.js';
import { type Breakdown, keysOf } from '../measurement.js';
import { isWithin, selectEvents } from '../measurement-sql.js';
import type { PanelRun } from '../panel-engine.js';
import { countDistinct } from './count-distinct.js';
import { sameValues } from './duckdb-dialect.js';
import { type CountsByRank, Source } from './source.js';

/** Buckets share no events, so they are counted a few at a time, in hash tables that never spill. */
const PASS_EVENTS = 10_000_000;
const PASS_MS = 400 * DAY_MS;

/** One reading of some of the period's buckets. */
interface Pass {
  /** A subquery of the matching events. */
  readonly events: string;
  /** How many rows its files have. */
  readonly rows: number;
}

/** Measures from the event files themselves, which can answer anything. */
export class FileSource extends Source {
  constructor(
    run: PanelRun,
    session: Session,
    private readonly pinned: PinnedFiles,
  ) {
    super(run, session);
  }

  protected async sums(): Promise<string> {
    const { measurement } = this.run;
    const keys = [...new Set([...keysOf(measurement), 'type'])].join(', ');
    const micros = measurement.measures.some(({ of }) => of === 'micros') ? 'sum(micros)' : '0';
    const addUp = (events: string): string =>
      `SELECT ${keys}, count(*) AS events, ${micros} AS micros FROM ${events} GROUP BY ${keys}`;
    await this.select(`CREATE TEMP TABLE sums AS ${addUp(`(SELECT *, 0 AS bucket FROM ${NO_EVENTS})`)}`);
    for await (const { events } of this.passes()) await this.select(`INSERT INTO sums ${addUp(events)}`);
    return 'sums';
  }

  protected async countDistinct(keys: Breakdown, columns: readonly string[]): Promise<CountsByRank[]> {
    const counts = columns.map((): CountsByRank => new Map());
    for await (const { events, rows } of this.passes()) {
      const source = `(SELECT rank, e.* FROM ${events} e JOIN ranked ON ${sameValues(keys, 'e', 'ranked')})`;
      for (const [index, id] of columns.entries()) {
        // Without keys, each id takes one row of memory, and a session has about three events.
        const count = keys.length === 0 ? { source: events, rows: rows / 3 } : { source, key: 'rank', rows };
        for (const [rank, found] of await countDistinct(this, { ...count, id }))
          counts[index]?.set(rank, found);
      }
    }
    return counts;
  }

  private async *passes(): AsyncGenerator<Pass> {
    const { measurement, buckets: all, files: allFiles } = this.run;
    const lengthOf = ({ fromMs, toMs }: TimeRange): number => toMs - fromMs;
    const passMs = Math.min(PASS_MS, (lengthOf(rangeOf(all)) * PASS_EVENTS) / countEvents(allFiles));
    let first = 0;
    for (const buckets of chunkByWeight(all, lengthOf, { maxWeight: passMs })) {
      const range = rangeOf(buckets);
      const files = overlapping(allFiles, range);
      if (files.length > 0) {
        const events = selectEvents(
          measurement,
          this.dialect,
          await this.within(range, files),
          buckets,
          first,
        );
        yield { events: `(${events})`, rows: countEvents(files) };
      }
      first += buckets.length;
    }
  }

  /** Times are tested only in the files that reach beyond the range, since the test is a sixth of the cost of reading. */
  private async within(range: TimeRange, files: readonly EventFile[]): Promise<string> {
    const selects: string[] = [];
    for (const [liesIn, some] of Map.groupBy(
      files,
      ({ firstAt, lastAt }) => firstAt >= range.fromMs && lastAt < range.toMs,
    )) {
      const events = scanEvents(this.dialect.bind(await this.pinned.paths(some)));
      selects.push(`FROM ${events}${liesIn ? '' : ` WHERE ${isWithin(range)}`}`);
    }
    return `(${selects.join(' UNION ALL ')})`;
  }
}
