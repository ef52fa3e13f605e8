import type { Parameters } from '#duckdb';
import { SLOT_MS, mapSlots } from '../../panels/buckets.js';
import type { FileTimes, TimeRange } from '../../panels/period.js';
import type { Dialect } from '../measurement-sql.js';

/** The dialect of DuckDB, for the statements of one measurement. */
export class DuckDbDialect implements Dialect {
  readonly parameters: Record<string, Parameters[string]> = {};
  /** DuckDB sums in 128 bits by itself. */
  readonly wideMicros = 'micros';

  constructor(private readonly files: readonly FileTimes[]) {}

  bind(value: Parameters[string]): string {
    const name = `p${Object.keys(this.parameters).length}`;
    this.parameters[name] = value;
    return `$${name}`;
  }

  /** An equality is tested while the file is read, which a list is not. */
  isOneOf(column: string, values: readonly string[]): string {
    const [only, ...others] = values;
    if (only !== undefined && others.length === 0) return `${column} = ${this.bind(only)}`;
    return `${column} IN (SELECT unnest(${this.bind(values)}))`;
  }

  /** It looks the event's quarter hour up in a list, which reaches only as far as the files' events do. */
  bucketOf(buckets: readonly TimeRange[]): string {
    const { firstSlot, bucketOfSlot } = mapSlots(buckets, this.files);
    return `${this.bind([...bucketOfSlot])}[at_ms // ${SLOT_MS} - ${firstSlot} + 1]::INTEGER`;
  }
}

export function sameValues(columns: readonly string[], first: string, second: string): string {
  return (
    columns.map((name) => `${first}.${name} IS NOT DISTINCT FROM ${second}.${name}`).join(' AND ') || 'true'
  );
}
