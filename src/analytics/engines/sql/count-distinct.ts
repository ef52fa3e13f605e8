import { isOutOfMemory } from '#duckdb';
import type { Source } from './source.js';

/** What the default memory takes in one pass, with short ids. */
const ROWS_PER_PASS = 120_000_000;
const MAX_PASSES = 64;

interface CountRequest {
  readonly source: string;
  /** The column whose values are counted. */
  readonly id: string;
  /** A whole number to count under. Without one, all is counted under 0. */
  readonly key?: string;
  /** About how many rows `source` has. */
  readonly rows: number;
}

/**
 * Exact distinct ids for each key. DuckDB spills to disk, but past a point it runs out of memory all the same, so
 * the ids are split by hash over as many passes as it takes. No id is in two passes, so their counts add up.
 */
export async function countDistinct(
  scan: Pick<Source, 'select'>,
  count: CountRequest,
  passes: number = Math.ceil(count.rows / ROWS_PER_PASS) || 1,
): Promise<Map<number, number>> {
  const { source, id, key } = count;
  const totals = new Map<number, number>();
  try {
    for (let pass = 0; pass < passes; pass++) {
      const share = passes === 1 ? '' : `AND hash(${id}, 1) % ${passes} = ${pass}`;
      const rows = await scan.select<{ key: number; ids: bigint }>(
        `SELECT ${key ? 'key' : '0'}::INTEGER AS key, count(*) AS ids
         FROM (SELECT DISTINCT ${key ? `${key} AS key, ` : ''}${id} FROM ${source} WHERE ${id} IS NOT NULL ${share}) GROUP BY ALL`,
      );
      for (const row of rows) totals.set(row.key, (totals.get(row.key) ?? 0) + Number(row.ids));
    }
    return totals;
  } catch (error) {
    if (!isOutOfMemory(error) || passes >= MAX_PASSES) throw error;
    return countDistinct(scan, count, passes * 3);
  }
}
