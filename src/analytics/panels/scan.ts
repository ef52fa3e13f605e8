import type { Parameters, Session } from '#duckdb';
import type { PinnedFiles } from '#storage';
import {
  type EventFile,
  NO_EVENTS,
  type PartName,
  REPEATED_SPEND,
  ROLLUP_PARTS,
  type RollupPart,
  eventsKey,
  respelled,
  rollupKey,
  scanParquet,
} from '../../events/index.js';
import type { PanelQuery } from './panel-query.js';

export interface TimeRange {
  readonly fromMs: number;
  readonly toMs: number;
}

export function overlapping(files: readonly EventFile[], { fromMs, toMs }: TimeRange): EventFile[] {
  return files.filter(({ firstAt, lastAt }) => firstAt < toMs && lastAt >= fromMs);
}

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
      .map(
        ([column, values]) =>
          ` AND ${respelled(column)} IN (${values.map((value) => this.bind(value)).join(', ')})`,
      )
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
  async events(
    range: TimeRange = this.query.span,
    files: readonly EventFile[] = overlapping(this.files, range),
  ): Promise<string> {
    const select = async (some: readonly EventFile[], condition: string): Promise<string> => {
      const source =
        some.length === 0 ? NO_EVENTS : scanParquet(this.bind(await this.pinned.paths(some.map(eventsKey))));
      return `SELECT *, 1 AS n FROM ${source} WHERE type <> '${REPEATED_SPEND}'${condition}${this.filtersSql}`;
    };
    // Testing the times of a file that lies wholly in the range would be a sixth of the cost of reading it.
    const { inside = [], across = [] } = Object.groupBy(files, (file) =>
      liesIn(file, range) ? 'inside' : 'across',
    );
    const inRange = ` AND at_ms >= ${this.bind(range.fromMs)} AND at_ms < ${this.bind(range.toMs)}`;
    // By name, since older files have fewer columns.
    return `(${await select(inside, '')} UNION ALL BY NAME ${await select(across, inRange)})`;
  }

  /**
   * The matching events in the shape of a rollup part. A file's rollup stands in for it if the file lies wholly in
   * the period, and the part has every column that is filtered.
   */
  async rolledUp(name: PartName): Promise<string> {
    const { dimensions, keys, where, summed }: RollupPart = ROLLUP_PARTS[name];
    const { span, filters } = this.query;
    const usable = filters.every(([column]) => dimensions.includes(column));
    const { rolled = [], raw = [] } = Object.groupBy(overlapping(this.files, span), (file) =>
      usable && file.hasRollup && liesIn(file, span) ? 'rolled' : 'raw',
    );
    const columns = [...keys, ...dimensions, ...(summed ? ['n', 'micros::HUGEINT AS micros'] : [])].join(
      ', ',
    );
    const fromEvents = `SELECT ${columns} FROM ${await this.events(span, raw)} WHERE ${where}`;
    if (rolled.length === 0) return `(${fromEvents})`;
    const rollups = scanParquet(this.bind(await this.pinned.paths(rolled.map(rollupKey))));
    return `(SELECT ${columns} FROM ${rollups} WHERE part = '${name}'${this.filtersSql} UNION ALL ${fromEvents})`;
  }
}
