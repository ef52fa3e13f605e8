import type { Parameters, Session } from '#duckdb';
import type { FileLoan } from '../files/file-cache.js';
import type { EventFile } from '../files/file-rows.js';
import { EVENT_COLUMNS, REPEATED_SPEND, eventsKey, rollupKey, scanParquet } from '../files/layout.js';
import { type PartName, ROLLUP_PARTS, type RollupPart } from '../files/rollup.js';
import type { PanelQuery } from './panel-query.js';

export interface TimeRange {
  readonly fromMs: number;
  readonly toMs: number;
}

const NO_EVENTS = `(SELECT ${Object.entries(EVENT_COLUMNS)
  .map(([name, type]) => `NULL::${type} AS ${name}`)
  .join(', ')} LIMIT 0)`;

export function overlapping(files: readonly EventFile[], { fromMs, toMs }: TimeRange): EventFile[] {
  return files.filter(({ firstAt, lastAt }) => firstAt < toMs && lastAt >= fromMs);
}

/** What a panel reads through: one query's matching events at one cut, as SQL whose every value is a parameter. */
export class Scan {
  private readonly parameters: Record<string, Parameters[string]> = {};
  private readonly filtersSql: string;

  constructor(
    readonly query: PanelQuery,
    readonly files: readonly EventFile[],
    private readonly loan: FileLoan,
    private readonly session: Session,
    /** Hears the share of the panel that is done. */
    readonly progress: (share: number) => void,
  ) {
    this.filtersSql = query.filters
      .map(([column, values]) => ` AND ${column} IN (${values.map((value) => this.bind(value)).join(', ')})`)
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

  /** The matching events, as a subquery. */
  async events(
    range: TimeRange = this.query.span,
    files: readonly EventFile[] = overlapping(this.files, range),
  ): Promise<string> {
    const source =
      files.length === 0 ? NO_EVENTS : scanParquet(this.bind(await this.loan.paths(files.map(eventsKey))));
    const inRange = `at_ms >= ${this.bind(range.fromMs)} AND at_ms < ${this.bind(range.toMs)}`;
    return `(SELECT *, 1 AS n FROM ${source} WHERE ${inRange} AND type <> '${REPEATED_SPEND}'${this.filtersSql})`;
  }

  /**
   * The matching events in the shape of a rollup part. A file's rollup stands in for it if the file lies wholly in
   * the period, and the part has every column that is filtered.
   */
  async rolledUp(name: PartName): Promise<string> {
    const { dimensions, keys, where, summed }: RollupPart = ROLLUP_PARTS[name];
    const { span, filters } = this.query;
    const usable = filters.every(([column]) => dimensions.includes(column));
    const { rolled = [], raw = [] } = Object.groupBy(
      overlapping(this.files, span),
      ({ hasRollup, firstAt, lastAt }) =>
        usable && hasRollup && firstAt >= span.fromMs && lastAt < span.toMs ? 'rolled' : 'raw',
    );
    const columns = [...keys, ...dimensions, ...(summed ? ['n', 'micros::HUGEINT AS micros'] : [])].join(
      ', ',
    );
    const fromEvents = `SELECT ${columns} FROM ${await this.events(span, raw)} WHERE ${where}`;
    if (rolled.length === 0) return `(${fromEvents})`;
    const rollups = scanParquet(this.bind(await this.loan.paths(rolled.map(rollupKey))));
    return `(SELECT ${columns} FROM ${rollups} WHERE part = '${name}'${this.filtersSql} UNION ALL ${fromEvents})`;
  }
}
