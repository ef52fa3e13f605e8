import type { Session } from '#duckdb';
import { PARQUET_OPTIONS, REPEATED_SPEND, scanParquet } from './layout.js';

export type Dimension = 'device' | 'domain' | 'category' | 'url' | 'campaign_id';

export interface RollupPart {
  /** The filters that it can answer under. */
  readonly dimensions: readonly Dimension[];
  readonly keys: readonly string[];
  readonly where: string;
  /** Whether its rows have `n` and `micros`. */
  readonly summed: boolean;
}

/**
 * A file's rollup holds the same events grouped four ways. Distinct
 * counts stay exact: they are taken over the ids of all files together, and each file only lists an id once.
 */
export const ROLLUP_PARTS = {
  totals: {
    dimensions: ['device', 'domain', 'category', 'campaign_id'],
    keys: ['type'],
    where: `type <> '${REPEATED_SPEND}'`,
    summed: true,
  },
  pages: {
    dimensions: ['device', 'domain', 'category', 'url'],
    keys: [],
    where: "type = 'view' AND url IS NOT NULL",
    summed: true,
  },
  sessions: { dimensions: ['device'], keys: ['session_id'], where: 'session_id IS NOT NULL', summed: false },
  users: { dimensions: ['device'], keys: ['user_id'], where: 'user_id IS NOT NULL', summed: false },
} as const satisfies Record<string, RollupPart>;

export type PartName = keyof typeof ROLLUP_PARTS;

export async function writeRollup(session: Session, events: string, rollup: string): Promise<void> {
  const parts = Object.entries(ROLLUP_PARTS).map(
    ([name, { dimensions, keys, where, summed }]: [string, RollupPart]) => {
      // The sum may pass 64 bits, and Parquet would store a HUGEINT as a float.
      const sums = summed ? ', count(*) AS n, sum(micros)::DECIMAL(38) AS micros' : '';
      const columns = [...keys, ...dimensions].join(', ');
      return `SELECT '${name}' AS part, ${columns}${sums} FROM ${scanParquet('$events')} WHERE ${where} GROUP BY ${columns}`;
    },
  );
  // Sorted by part, so that a query skips the row groups of the others.
  await session.query(
    `COPY (FROM (${parts.join(' UNION ALL BY NAME ')}) ORDER BY part) TO $rollup (${PARQUET_OPTIONS}, PRESERVE_ORDER true)`,
    {
      events,
      rollup,
    },
  );
}
