import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { DuckDBInstance } from '@duckdb/node-api';
import { figuresOf } from '../../src/analytics/panels/panel-query.js';
import { partitionOf } from '../../src/events/files/layout.js';

// For tests that give an engine files directly: those that lack columns, or more than ingestion could make in time.

const DAY_MS = 86_400_000;

/** The rows of a DuckDB query, as the bytes of a Parquet file. */
export async function parquetOf(select) {
  const folder = mkdtempSync(join(tmpdir(), 'endcap-test-'));
  const duckDb = await DuckDBInstance.create();
  const connection = await duckDb.connect();
  await connection.run(`COPY (${select}) TO '${folder}/file' (FORMAT parquet, COMPRESSION zstd)`);
  connection.closeSync();
  duckDb.closeSync();
  const bytes = readFileSync(join(folder, 'file'));
  rmSync(folder, { recursive: true });
  return bytes;
}

/** What the catalog would know of a new file. */
export function fileOn(day, events) {
  const id = randomUUID();
  return {
    id,
    key: `events/${partitionOf(day)}/${id}.parquet`,
    day,
    events,
    firstAt: day * DAY_MS,
    lastAt: (day + 1) * DAY_MS - 1,
  };
}

export async function storeFile(store, day, events, bytes) {
  const file = fileOn(day, events);
  await store.write(file.key, Readable.from([bytes]));
  return file;
}

export function ask(engine, files, panel, more = {}) {
  const span = { fromMs: 0, toMs: Date.parse('2030-01-01'), timeZone: 'UTC' };
  const query = {
    panel,
    span,
    measured: more.span ?? span,
    nowMs: Infinity,
    filters: [],
    offset: 0,
    limit: 100,
    ...more,
  };
  const run = { files, signal: new AbortController().signal, onProgress: () => undefined };
  return figuresOf(query, (asked) => engine.measure({ ...run, ...asked }));
}

/** Text that would break out of a literal, be taken for a parameter, or be mangled on the way. */
export const AWKWARD_VALUES = [
  "it's",
  "''",
  "') OR true --",
  'back\\slash\\',
  "\\'",
  '"?" ?',
  '%_',
  'a,b\n\tc',
  ' padded ',
  'Größe セール 😀',
  '',
  `${"'😀".repeat(1300)}end`,
];

/** Stores one view in each awkward category, and one in another. */
export async function storeAwkwardViews(store, day) {
  const values = [...AWKWARD_VALUES, 'other'].map(
    (text) => `decode(unhex('${Buffer.from(text).toString('hex')}'))`,
  );
  const select = `SELECT ${day * DAY_MS}::BIGINT AS at_ms, 'view' AS type, unnest([${values.join()}]) AS category`;
  return storeFile(store, day, values.length, await parquetOf(select));
}
