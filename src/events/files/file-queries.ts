import type { CatalogFile, Catalogs } from '#catalog';
import { chunk } from '#core';
import type { Parameters, Session } from '#duckdb';
import type { EventFile } from './file-rows.js';

/** So that years of files on S3 need not be on the disk together. */
export const FILES_AT_ONCE = 64;

/** Runs a query over a few files at a time. It has them in `$paths`, and gives each row the `filename` that it is about. */
export async function queryFiles<Row extends object, File extends CatalogFile = EventFile>(
  session: Session,
  catalogs: Catalogs,
  files: readonly File[],
  sql: string,
  parameters: Parameters,
): Promise<(Row & { file: File })[]> {
  const found: (Row & { file: File })[] = [];
  for (const some of chunk(files, FILES_AT_ONCE)) {
    using pinned = catalogs.pin();
    const paths = await pinned.paths(some);
    for (const row of await session.query<Row & { filename: string }>(sql, { ...parameters, paths }))
      found.push({ ...row, file: some[paths.indexOf(row.filename)] as File });
  }
  return found;
}
