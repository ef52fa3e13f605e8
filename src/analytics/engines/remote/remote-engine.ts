import { type EventFile, countEvents } from '../../../events/index.js';
import { rangeOf } from '../../panels/buckets.js';
import type { Measurement, Ranking } from '../measurement.js';
import { breakdownId, isWithin, orderOf, selectEvents, selectTotals } from '../measurement-sql.js';
import type { EngineName, PanelEngine, PanelRun } from '../panel-engine.js';
import type { EventTable } from './event-table.js';
import type { Row, SqlClient } from './sql-client.js';
import { TrinoDialect } from './trino-dialect.js';

/** Measures with one statement on Trino or Athena, over the event files themselves. */
export class RemoteEngine implements PanelEngine {
  constructor(
    readonly name: EngineName,
    private readonly client: SqlClient,
    private readonly table: EventTable,
  ) {}

  /** It opens the stored files itself, so it cannot read one that an upgrade has yet to bring to the current format. */
  canRead(files: readonly EventFile[]): boolean {
    return files.every(({ checksum }) => checksum !== null);
  }

  async measure({ measurement, buckets, files, signal, onProgress }: PanelRun): Promise<Ranking[]> {
    if (files.length === 0) return toRankings(measurement, []);

    await using selection = await this.table.select(files, signal);
    const dialect = new TrinoDialect();
    const inPeriod = `(SELECT * FROM event_files WHERE ${isWithin(rangeOf(buckets))})`;
    const sql = `WITH event_files AS (${selection.sql}),
        matching AS (${selectEvents(measurement, dialect, inPeriod, buckets)}),
        totals AS (${selectTotals(measurement, measurement.measures, 'matching')}),
        ranked AS (${selectPages(measurement)})
      SELECT * FROM (SELECT count(*) AS rows_found FROM event_files) LEFT JOIN ranked ON true ORDER BY position`;
    const rows = await this.client.run({ sql, parameters: dialect.parameters }, signal, onProgress);

    // An engine passes over a file that it does not find, and its figures would just be lower.
    const [found, expected] = [Number(rows[0]?.rows_found), countEvents(files)];
    if (found !== expected) {
      throw new Error(
        `The query engine found ${found} of ${expected} events. Check that it reads the same file storage as Endcap`,
      );
    }
    return toRankings(
      measurement,
      rows.filter(({ position }) => position !== null),
    );
  }
}

/** The page of each breakdown in `totals`. Its first row always comes too, so that a page past the end still learns the total. */
function selectPages(measurement: Measurement): string {
  const { page } = measurement;
  return `SELECT * FROM (
      SELECT *, row_number() OVER (PARTITION BY breakdown ORDER BY ${orderOf(measurement)}) AS position,
             count(*) OVER (PARTITION BY breakdown) AS total
      FROM totals)
    ${page ? `WHERE position = 1 OR position BETWEEN ${page.offset + 1} AND ${page.offset + page.limit}` : ''}`;
}

function toRankings(measurement: Measurement, rows: readonly Row[]): Ranking[] {
  return measurement.breakdowns.map((keys) => {
    const id = breakdownId(measurement, keys);
    const own = rows.filter(({ breakdown }) => Number(breakdown) === id);
    return {
      rows: own.filter(({ position }) => Number(position) > (measurement.page?.offset ?? 0)),
      total: Number(own[0]?.total ?? 0),
    };
  });
}
