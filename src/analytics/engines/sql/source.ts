import type { Session } from '#duckdb';
import type { Breakdown, MeasuredRow, Ranking } from '../measurement.js';
import { breakdownId, orderOf, selectTotals } from '../measurement-sql.js';
import type { PanelRun } from '../panel-engine.js';
import { DuckDbDialect } from './duckdb-dialect.js';

/** Exact distinct counts, by the `rank` of their row. */
export type CountsByRank = Map<number, number>;

/**
 * Takes one measurement in DuckDB, from the event files or from their index. Distinct counts are the costly part, so
 * it ranks by the sums first, and then counts distinct values only for the rows that were asked for.
 */
export abstract class Source {
  protected readonly dialect: DuckDbDialect;

  constructor(
    protected readonly run: PanelRun,
    private readonly session: Session,
  ) {
    this.dialect = new DuckDbDialect(run.files);
  }

  /** A table or subquery of the matching events for `selectTotals`, in which one row may stand for many. */
  protected abstract sums(): Promise<string>;

  /** The counts for each of the columns. The table `ranked` has the rows to count for, with their keys and `rank`. */
  protected abstract countDistinct(keys: Breakdown, columns: readonly string[]): Promise<CountsByRank[]>;

  async measure(): Promise<Ranking[]> {
    const { measurement, onProgress } = this.run;
    const sums = measurement.measures.filter(({ of }) => of !== 'distinct');
    await this.select(`CREATE TEMP TABLE totals AS ${selectTotals(measurement, sums, await this.sums())}`);
    onProgress(0.2);
    const rankings: Ranking[] = [];
    for (const keys of measurement.breakdowns) rankings.push(await this.rank(keys));
    return rankings;
  }

  select<Row extends object>(sql: string): Promise<Row[]> {
    return this.session.query<Row>(sql, this.dialect.parameters);
  }

  private async rank(keys: Breakdown): Promise<Ranking> {
    const { measurement } = this.run;
    const { page } = measurement;
    const own = `FROM totals WHERE breakdown = ${breakdownId(measurement, keys)}`;
    const order = `ORDER BY ${orderOf(measurement)}`;
    await this.select(
      `CREATE OR REPLACE TEMP TABLE ranked AS SELECT *, (row_number() OVER (${order}) - 1)::INTEGER AS rank
       FROM (${own} ${page ? `${order} LIMIT ${page.limit} OFFSET ${page.offset}` : ''})`,
    );
    const rows = await this.select<MeasuredRow>('FROM ranked ORDER BY rank');
    const hasAllRows = page === undefined || (page.offset === 0 && rows.length < page.limit);
    const [counted] = hasAllRows
      ? [{ total: rows.length }]
      : await this.select<{ total: bigint }>(`SELECT count(*) AS total ${own}`);
    const wanted = measurement.measures.filter((measure) => measure.of === 'distinct');
    const columns = wanted.map(({ column }) => column);
    const counts = rows.length === 0 || wanted.length === 0 ? [] : await this.countDistinct(keys, columns);
    return {
      rows: rows.map((row, rank) => ({
        ...row,
        ...Object.fromEntries(wanted.map(({ name }, index) => [name, counts[index]?.get(rank) ?? 0])),
      })),
      total: Number(counted?.total),
    };
  }
}
