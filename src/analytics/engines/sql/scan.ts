import { DAY_MS, chunkByWeight } from '#core';
import type { Parameters, Session } from '#duckdb';
import type { PinnedFiles } from '#storage';
import {
  type EventFile,
  NO_EVENTS,
  REPEATED_SPEND,
  countEvents,
  eventsKey,
  respelled,
  scanParquet,
} from '../../../events/index.js';
import { type Bucket, SLOT_MS, mapSlots } from '../../panels/buckets.js';
import type { PanelQuery } from '../../panels/panel-query.js';
import { type TimeRange, overlapping } from '../../panels/period.js';

const PASS_EVENTS = 10_000_000;
const PASS_MS = 400 * DAY_MS;

function liesIn({ firstAt, lastAt }: EventFile, { fromMs, toMs }: TimeRange): boolean {
  return firstAt >= fromMs && lastAt < toMs;
}

/** What a panel reads through: one query's matching events at one catalog version, as SQL whose every value is a parameter. */
export class Scan {
  private readonly parameters: Record<string, Parameters[string]> = {};
  private readonly filtersSql: string;

  constructor(
    readonly query: PanelQuery,
    readonly files: readonly EventFile[],
    private readonly pinned: PinnedFiles,
    private readonly session: Session,
    /** Hears the share of the panel that is done. */
    readonly progress: (share: number) => void,
  ) {
    this.filtersSql = query.filters
      .map(([column, values]) => ` AND ${respelled(column)} IN (SELECT unnest(${this.bind(values)}))`)
      .join('');
  }

  bind(value: Parameters[string]): string {
    const name = `p${Object.keys(this.parameters).length}`;
    this.parameters[name] = value;
    return `$${name}`;
  }

  select<Row extends object>(sql: string): Promise<Row[]> {
    return this.session.query<Row>(sql, this.parameters);
  }

  /** The matching events, as a subquery. Their domains and pages are spelled as they were stored. */
  async events(range: TimeRange = this.query.span): Promise<string> {
    const select = async (some: readonly EventFile[], condition: string): Promise<string> => {
      const source =
        some.length === 0 ? NO_EVENTS : scanParquet(this.bind(await this.pinned.paths(some.map(eventsKey))));
      return `SELECT *, 1 AS n FROM ${source} WHERE type <> '${REPEATED_SPEND}'${condition}${this.filtersSql}`;
    };
    // Testing the times of a file that lies wholly in the range would be a sixth of the cost of reading it.
    const { inside = [], across = [] } = Object.groupBy(overlapping(this.files, range), (file) =>
      liesIn(file, range) ? 'inside' : 'across',
    );
    const inRange = ` AND at_ms >= ${this.bind(range.fromMs)} AND at_ms < ${this.bind(range.toMs)}`;
    // By name, since older files have fewer columns.
    return `(${await select(inside, '')} UNION ALL BY NAME ${await select(across, inRange)})`;
  }

  /** Buckets share no events, so they are counted a few at a time, in hash tables that never spill. */
  passesOver(buckets: readonly Bucket[]): Bucket[][] {
    const { fromMs, toMs } = this.query.span;
    const passMs = Math.min(PASS_MS, ((toMs - fromMs) * PASS_EVENTS) / countEvents(this.files));
    return chunkByWeight(buckets, (bucket) => bucket.toMs - bucket.fromMs, { maxWeight: passMs });
  }

  /** An event's place among consecutive buckets. Each quarter hour is told its own, so that the zone stays out of SQL. */
  bucketIndex(buckets: readonly TimeRange[]): string {
    const { firstSlot, bucketOfSlot } = mapSlots(buckets, this.files);
    return `${this.bind([...bucketOfSlot, 0])}[at_ms // ${SLOT_MS} - ${this.bind(firstSlot)} + 1]::SMALLINT`;
  }
}
