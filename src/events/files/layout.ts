import { DAY_MS } from '#core';
import type { EventFile } from './file-rows.js';

export const EVENT_FOLDER = 'events';
/** Earlier releases kept totals and ids here. Nothing reads them. */
export const FORMER_ROLLUP_FOLDER = 'rollups';

type Named = Pick<EventFile, 'id' | 'day'>;

export function dayOf(instantMs: number): number {
  return Math.floor(instantMs / DAY_MS);
}

export function dateOf(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

function partition(day: number): string {
  return `day=${dateOf(day)}`;
}

export function eventsKey({ id, day }: Named): string {
  return `${EVENT_FOLDER}/${partition(day)}/${id}.parquet`;
}

export function manifestKey(day: number): string {
  return `manifests/${partition(day)}/symlink.txt`;
}

/** The columns of an events file, in order. docs/analytics.md gives them to Athena. */
export const EVENT_COLUMNS = {
  id: 'VARCHAR',
  at_ms: 'BIGINT',
  type: 'VARCHAR',
  user_id: 'VARCHAR',
  session_id: 'VARCHAR',
  domain: 'VARCHAR',
  url: 'VARCHAR',
  category: 'VARCHAR',
  device: 'VARCHAR',
  campaign_id: 'VARCHAR',
  micros: 'BIGINT',
  charge: 'VARCHAR',
  budget_day: 'VARCHAR',
  accepted_ms: 'BIGINT',
  import_id: 'VARCHAR',
} as const;

/** Version 0.1 stored a second charge under this type, which no panel counts. */
export const REPEATED_SPEND = 'repeated_spend';

export const PARQUET_OPTIONS = 'FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1';

/**
 * `paths` is a parameter. Columns are matched by name, so files of different ages read together, and a merge keeps
 * a column that a later release has added. Folder names are not columns.
 */
export function scanParquet(paths: string): string {
  return `read_parquet(${paths}, union_by_name = true, hive_partitioning = false)`;
}

/** No rows, with every column of an events file. */
export const NO_EVENTS = `(SELECT ${Object.entries(EVENT_COLUMNS)
  .map(([name, type]) => `NULL::${type} AS ${name}`)
  .join(', ')} LIMIT 0)`;

/** As `scanParquet`, with the columns that none of these files has yet. */
export function scanEvents(paths: string): string {
  return `(FROM ${NO_EVENTS} UNION ALL BY NAME SELECT *, filename FROM ${scanParquet(paths)})`;
}
