import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { DataFolder } from '../../dist/libs/runtime/index.js';
import { Sql, migrateSql } from '../../dist/libs/sql/index.js';
import { checksumOf } from '../../dist/libs/storage/index.js';
import { UnreadFileRow } from '../../dist/src/events/consumers/unread-files.js';
import { nextCatalogVersion } from '../../dist/src/events/files/catalog.js';
import { MAX_FILE_EVENTS } from '../../dist/src/events/files/compaction-plan.js';
import { EventFileRow } from '../../dist/src/events/files/file-rows.js';
import { PARQUET_OPTIONS, partitionOf } from '../../dist/src/events/files/layout.js';
import { SQL_SCHEMA, embeddedDatabaseUrl } from '../../dist/src/deployment/stores.js';
import { ROOT } from '../support/processes.ts';

const DAY_MS = 86_400_000;
/** Generating takes minutes, so the files are kept here for the next run. */
export const BENCH_FOLDER = join(ROOT, '.bench');

export async function plainDuckDb(options = {}) {
  const settings = {
    memory_limit: '4GB',
    preserve_insertion_order: 'false',
    temp_directory: join(BENCH_FOLDER, 'spill'),
    ...options,
  };
  const instance = await DuckDBInstance.create(':memory:', settings);
  const connection = await instance.connect();
  return {
    query: async (sql, values) => (await connection.runAndReadAll(sql, values)).getRowObjectsJS(),
    [Symbol.dispose]() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}

/**
 * Three events a session, sixty a user, and 100,000 URLs whose popularity follows Zipf's law. One session in fifty
 * goes on with one from up to 90 days before, on any device. One event in a hundred is late.
 */
export function eventsSql({ first, events, fromMs, lengthMs }, rows, days) {
  const sessionsIn90Days = Math.ceil((rows / 3 / days) * 90);
  return `
    WITH numbered AS (SELECT range AS i, range + ${first} AS n, (range + ${first}) // 3 AS visit FROM range(${events})),
    drawn AS (
      SELECT *, floor(pow(100001, (hash(n, 1) % 1000000007) / 1000000007))::INTEGER AS page, hash(n, 2) % 100 AS percent,
             if(hash(visit, 8) % 50 = 0, abs(visit - (hash(visit, 9) % ${sessionsIn90Days})::BIGINT), visit) AS s
      FROM numbered)
    SELECT 'e' || n AS id, (${fromMs} + i * ${lengthMs - 300_000} // ${events} + hash(n, 3) % 300000)::BIGINT AS at_ms,
           CASE WHEN percent < 80 THEN 'view' WHEN percent < 95 THEN 'impression' WHEN percent < 99 THEN 'click' ELSE 'conversion' END AS type,
           'u' || hash(s, 4) % ${Math.ceil(rows / 60)} AS user_id, 's' || s * 2654435761 % 4294967296 AS session_id,
           'www' || page % 5 || '.example.com' AS domain, '/articles/' || page || '.html' AS url, 'Category ' || page % 40 AS category,
           ['desktop', 'smart', 'smart', 'tablet'][(hash(visit, 5) % 4 + 1)::INTEGER] AS device,
           if(percent >= 80, 'c' || hash(n, 6) % 300, NULL) AS campaign_id, if(percent = 99, (hash(n, 7) % 100000000)::BIGINT, NULL) AS micros,
           NULL::VARCHAR AS charge, NULL::VARCHAR AS budget_day, hash(n, 10) % 100 = 0 AS is_late
    FROM drawn`;
}

export async function writeEvents(duck, select, path) {
  await duck.query(
    `COPY (SELECT * EXCLUDE is_late FROM (${select}) ORDER BY at_ms) TO '${path}.new' (${PARQUET_OPTIONS})`,
  );
  renameSync(`${path}.new`, path);
}

/** `rows` events over the `days` days up to today, in the files that compaction would leave, with the late ones beside them. */
export async function generateEvents(rows, days) {
  const today = Math.floor(Date.now() / DAY_MS);
  const folder = join(BENCH_FOLDER, `year-${rows}-${days}-${today}`);
  mkdirSync(folder, { recursive: true });
  const filesPerDay = Math.ceil(rows / days / MAX_FILE_EVENTS);
  const count = days * filesPerDay;
  using duck = await plainDuckDb({ preserve_insertion_order: 'true' });
  const files = [];
  for (let number = 0; number < count; number++) {
    const first = Math.floor((rows * number) / count);
    const lengthMs = Math.floor(DAY_MS / filesPerDay);
    const day = today - days + 1 + Math.floor(number / filesPerDay);
    const fromMs = day * DAY_MS + (number % filesPerDay) * lengthMs;
    const slice = { first, day, fromMs, lengthMs, events: Math.floor((rows * (number + 1)) / count) - first };
    for (const isLate of [false, true]) {
      const path = join(folder, `${number}${isLate ? '-late' : ''}.parquet`);
      if (!existsSync(path)) {
        await writeEvents(duck, `FROM (${eventsSql(slice, rows, days)}) WHERE is_late = ${isLate}`, path);
      }
      const [{ events }] = await duck.query(`SELECT count(*)::INTEGER AS events FROM '${path}'`);
      if (events > 0) files.push({ ...slice, events, path });
    }
  }
  return files;
}

/** Makes a data folder whose embedded stores hold the files. */
export function dataFolderWith(files) {
  return addEventFiles(join(BENCH_FOLDER, `service-${randomUUID()}`), files);
}

/** Puts a file among a data folder's events, and answers what the catalog needs to know of it. */
export function linkEventFile(dataFolder, { day, events, fromMs, lengthMs, path }) {
  const id = randomUUID();
  const key = `events/${partitionOf(day)}/${id}.parquet`;
  const target = dataFolder.path('stores', 'files', key);
  mkdirSync(dirname(target), { recursive: true });
  linkSync(path, target);
  return { id, key, day, events, firstAt: fromMs, lastAt: fromMs + lengthMs - 1, newestBatch: 1 };
}

export async function addEventFiles(root, files) {
  const dataFolder = new DataFolder(root);
  const rows = [];
  for (const file of files)
    rows.push({ ...linkEventFile(dataFolder, file), checksum: await checksumOf(file.path) });
  const sql = await Sql.connect(embeddedDatabaseUrl(dataFolder), SQL_SCHEMA);
  await migrateSql(sql);
  await sql.transaction(async (db) => {
    const version = await nextCatalogVersion(db);
    for (const [index, row] of rows.entries()) {
      await db.insert(EventFileRow, { ...row, addedIn: version });
      for (const consumer of files[index].hasSpends ? ['index', 'ledger'] : ['index'])
        await db.insert(UnreadFileRow, {
          consumer,
          fileId: row.id,
          version,
          position: 0,
          failures: 0,
          since: 0,
        });
    }
  });
  await sql.close();
  return dataFolder.root;
}
