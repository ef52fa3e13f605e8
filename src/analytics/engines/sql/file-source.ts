import type { PinnedFiles } from '#catalog';
import { DAY_MS, chunkByWeight } from '#core';
import type { Session } from '#duckdb';
import { type EventFile, NO_EVENTS, countEvents } from '../../../events/index.js';
import { SLOT_MS, mapSlots, rangeOf } from '../../panels/buckets.js';
import { type TimeRange, overlapping } from '../../panels/period.js';
import type { PanelRun } from '../panel-engine.js';
import { countDistinct } from './count-distinct.js';
import { scanCountedEvents } from './counted-events.js';
import { type Breakdown, type Id, Source, sameValues } from './source.js';

/** Buckets share no events, so they are counted a few at a time, in hash tables that never spill. */
const PASS_EVENTS = 10_000_000;
const PASS_MS = 400 * DAY_MS;

interface Pass {
  /** The matching events, as a subquery with the breakdown's keys. */
  readonly events: string;
  readonly rows: number;
}

/** Reads the event files themselves. */
export class FileSource extends Source {
  private readonly files: readonly EventFile[];

  constructor(
    { query, files, onProgress }: PanelRun,
    session: Session,
    private readonly pinned: PinnedFiles,
  ) {
    super(query, session, onProgress);
    this.files = files;
  }

  async totals(breakdown: Breakdown): Promise<string> {
    const columns = [...breakdown.keys, 'type'].join(', ');
    const sums = (events: string): string =>
      `SELECT ${columns}, count(*) AS n, sum(micros) AS micros FROM ${events} GROUP BY ${columns}`;
    await this.select(`CREATE TEMP TABLE sums AS ${sums(`(SELECT *, 0 AS bucket FROM ${NO_EVENTS})`)}`);
    for await (const { events } of this.passes(breakdown))
      await this.select(`INSERT INTO sums ${sums(events)}`);
    return 'sums';
  }

  async countDistinct(breakdown: Breakdown, ids: readonly Id[]): Promise<Map<number, number>[]> {
    const { keys } = breakdown;
    const counts = ids.map(() => new Map<number, number>());
    for await (const { events, rows } of this.passes(breakdown)) {
      const source = `(SELECT rank, session_id, user_id FROM ${events} e JOIN ranked ON ${sameValues(keys, 'e', 'ranked')})`;
      for (const [index, id] of ids.entries()) {
        // Without keys, each id is one row, and a session is a few events.
        const count = keys.length === 0 ? { source: events, rows: rows / 3 } : { source, key: 'rank', rows };
        for (const [rank, found] of await countDistinct(this, { ...count, id: `${id}_id` }))
          counts[index]?.set(rank, found);
      }
    }
    return counts;
  }

  private async *passes(breakdown: Breakdown): AsyncGenerator<Pass> {
    const { span } = this.query;
    const passMs = Math.min(PASS_MS, ((span.toMs - span.fromMs) * PASS_EVENTS) / countEvents(this.files));
    const conditions = this.conditions(breakdown)
      .map(([, sql]) => ` AND ${sql}`)
      .join('');
    let first = 0;
    for (const buckets of chunkByWeight<TimeRange>(
      breakdown.buckets ?? [span],
      ({ fromMs, toMs }) => toMs - fromMs,
      { maxWeight: passMs },
    )) {
      const range = rangeOf(buckets);
      const files = overlapping(this.files, range);
      if (files.length > 0) {
        const bucket = breakdown.buckets ? `${first} + ${this.placeAmong(buckets, files)}` : '0';
        const events = `(SELECT *, (${bucket})::INTEGER AS bucket FROM ${await this.within(range, files)} WHERE true${conditions})`;
        yield { events, rows: countEvents(files) };
      }
      first += buckets.length;
    }
  }

  /** Each quarter hour is told its bucket, so that the zone stays out of SQL, and one library decides all the boundaries. */
  private placeAmong(buckets: readonly TimeRange[], files: readonly EventFile[]): string {
    const { firstSlot, bucketOfSlot } = mapSlots(buckets, files);
    return `${this.bind([...bucketOfSlot])}[at_ms // ${SLOT_MS} - ${firstSlot} + 1]`;
  }

  /** Testing the times of a file that lies wholly in the range would be a sixth of the cost of reading it. */
  private async within({ fromMs, toMs }: TimeRange, files: readonly EventFile[]): Promise<string> {
    const selects: string[] = [];
    for (const [liesIn, some] of Map.groupBy(
      files,
      ({ firstAt, lastAt }) => firstAt >= fromMs && lastAt < toMs,
    )) {
      const events = scanCountedEvents(this.bind(await this.pinned.paths(some)));
      selects.push(`FROM ${events}${liesIn ? '' : ` WHERE at_ms >= ${fromMs} AND at_ms < ${toMs}`}`);
    }
    return `(${selects.join(' UNION ALL ')})`;
  }
}
