import type { Parameters, Session } from '#duckdb';
import type { Bucket } from '../../panels/buckets.js';
import type { Dimension, PanelQuery } from '../../panels/panel-query.js';

/** `bucket` is an event's place among the breakdown's buckets. */
export type Key = Dimension | 'bucket';
export type Id = 'session' | 'user';

/** How a panel divides the matching events. */
export interface Breakdown {
  readonly keys: readonly Key[];
  /** An event without it is left out. */
  readonly required?: Dimension;
  readonly viewsOnly?: boolean;
  readonly buckets?: readonly Bucket[];
}

/** What a panel reads through: one query's matching events at one catalog version, as SQL whose every value is a parameter. */
export abstract class Source {
  protected readonly parameters: Record<string, Parameters[string]> = {};

  constructor(
    readonly query: PanelQuery,
    private readonly session: Session,
    /** Hears the share of the panel that is done. */
    readonly progress: (share: number) => void,
  ) {}

  /** A subquery with the keys, `type`, `n` and `micros`. Rows with the same keys and type are still to be added up. */
  abstract totals(breakdown: Breakdown): Promise<string>;

  /** For each kind of id, the exact number under each `rank` of the table `ranked`, which also has the keys. */
  abstract countDistinct(breakdown: Breakdown, ids: readonly Id[]): Promise<Map<number, number>[]>;

  bind(value: Parameters[string]): string {
    const name = `p${Object.keys(this.parameters).length}`;
    this.parameters[name] = value;
    return `$${name}`;
  }

  select<Row extends object>(sql: string): Promise<Row[]> {
    return this.session.query<Row>(sql, this.parameters);
  }

  /** What a matching event must meet, other than the period, and the column that each is about. */
  protected conditions({ required, viewsOnly }: Breakdown): [column: string, sql: string][] {
    const conditions = this.query.filters.map(([column, values]): [string, string] => [
      column,
      `${column} IN (SELECT unnest(${this.bind(values)}))`,
    ]);
    if (required) conditions.push([required, `${required} IS NOT NULL`]);
    if (viewsOnly) conditions.push(['type', "type = 'view'"]);
    return conditions;
  }
}

export function sameValues(columns: readonly string[], first: string, second: string): string {
  return (
    columns.map((name) => `${first}.${name} IS NOT DISTINCT FROM ${second}.${name}`).join(' AND ') || 'true'
  );
}
