import { DAY_MS } from '#core';
import { NO_EVENTS } from '../fields/index.js';

export const EVENT_FOLDER = 'events';

export function dayOf(instantMs: number): number {
  return Math.floor(instantMs / DAY_MS);
}

export function dateOf(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

export function partitionOf(day: number): string {
  return `day=${dateOf(day)}`;
}

export function manifestKey(day: number): string {
  return `manifests/${partitionOf(day)}/symlink.txt`;
}

export const PARQUET_OPTIONS = 'FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1';

/**
 * `paths` is a parameter. Columns are matched by name, so files of different ages read together, and a merge keeps
 * a column that a later release has added. Folder names are not columns.
 */
export function scanParquet(paths: string): string {
  return `read_parquet(${paths}, union_by_name = true, hive_partitioning = false)`;
}

/** For events that are stored anew: every column that this release knows, and whatever others their files have. */
export function scanWholeEvents(paths: string): string {
  return `(FROM ${NO_EVENTS} UNION ALL BY NAME FROM ${scanParquet(paths)})`;
}
