import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { DataFolder } from '../../dist/libs/runtime/index.js';
import { Sql, migrateSql } from '../../dist/libs/sql/index.js';
import { addFiles, nextCatalogVersion } from '../../dist/src/events/files/catalog.js';
import { MAX_FILE_EVENTS } from '../../dist/src/events/files/compaction-plan.js';
import { PARQUET_OPTIONS, eventsKey, rollupKey } from '../../dist/src/events/files/layout.js';
import { writeRollup } from '../../dist/src/events/files/rollup.js';
import { SQL_SCHEMA, embeddedDatabaseUrl } from '../../dist/src/server/stores.js';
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

/** Three events a session, sixty a user, and 100,000 URLs whose popularity follows Zipf's law. */
function eventsSql({ first, events, fromMs, lengthMs }, users) {
  return `
    WITH numbered AS (SELECT range AS i, range + ${first} AS n, (range + ${first}) // 3 AS s FROM range(${events})),
    drawn AS (SELECT *, floor(pow(100001, (hash(n, 1) % 1000000007) / 1000000007))::INTEGER AS page, hash(n, 2) % 100 AS percent FROM numbered)
    SELECT 'e' || n AS id, (${fromMs} + i * ${lengthMs - 300_000} // ${events} + hash(n, 3) % 300000)::BIGINT AS at_ms,
           CASE WHEN percent < 80 THEN 'view' WHEN percent < 95 THEN 'impression' WHEN percent < 99 THEN 'click' ELSE 'conversion' END AS type,
           'u' || hash(s, 4) % ${users} AS user_id, 's' || s * 2654435761 % 4294967296 AS session_id,
           'www' || page % 5 || '.example.com' AS domain, '/articles/' || page || '.html' AS url, 'Category ' || page % 40 AS category,
           ['desktop', 'smart', 'smart', 'tablet'][(hash(s, 5) % 4 + 1)::INTEGER] AS device,
           if(percent >= 80, 'c' || hash(n, 6) % 300, NULL) AS campaign_id, if(percent = 99, (hash(n, 7) % 100000000)::BIGINT, NULL) AS micros,
           NULL::VARCHAR AS charge, NULL::VARCHAR AS budget_day
    FROM drawn ORDER BY at_ms`;
}

/** `rows` events over the `days` days up to today, in the files that compaction would leave. */
export async function generateEvents(rows, days) {
  const today = Math.floor(Date.now() / DAY_MS);
  const folder = join(BENCH_FOLDER, `events-${rows}-${days}-${today}`);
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
    const file = { first, day, fromMs, lengthMs, events: Math.floor((rows * (number + 1)) / count) - first };
    const [path, rollupPath] = ['events', 'rollup'].map((kind) => join(folder, `${number}.${kind}.parquet`));
    if (!existsSync(rollupPath)) {
      await duck.query(`COPY (${eventsSql(file, Math.ceil(rows / 60))}) TO '${path}' (${PARQUET_OPTIONS})`);
      await writeRollup(duck, path, `${rollupPath}.new`);
      renameSync(`${rollupPath}.new`, rollupPath);
    }
    files.push({ ...file, path, rollupPath });
  }
  return files;
}

/** Makes a data folder whose embedded stores hold the files. */
export async function dataFolderWith(files) {
  const dataFolder = new DataFolder(join(BENCH_FOLDER, `service-${randomUUID()}`));
  const rows = files.map(({ day, events, fromMs, lengthMs, path, rollupPath, hasSpends }) => {
    const row = {
      id: randomUUID(),
      day,
      events,
      firstAt: fromMs,
      lastAt: fromMs + lengthMs - 1,
      hasRollup: true,
      newestBatch: 1,
      activityFrom: null,
      spendsFrom: hasSpends ? fromMs : null,
    };
    for (const [source, key] of [
      [path, eventsKey(row)],
      [rollupPath, rollupKey(row)],
    ]) {
      const target = dataFolder.path('stores', 'files', key);
      mkdirSync(dirname(target), { recursive: true });
      linkSync(source, target);
    }
    return row;
  });
  const sql = await Sql.connect(embeddedDatabaseUrl(dataFolder), SQL_SCHEMA);
  await migrateSql(sql);
  await sql.transaction(async (db) => addFiles(db, await nextCatalogVersion(db), rows));
  await sql.close();
  return dataFolder.root;
}

/** The dashboard as a team would first write it, over a table or view named `events`. */
export const PLAIN_DASHBOARD = {
  filters: ['device', 'domain', 'category'].map(
    (column) =>
      `SELECT ${column}, count(*) AS views FROM events WHERE type = 'view' GROUP BY ${column} ORDER BY views DESC LIMIT 100`,
  ),
  summary: [
    'SELECT type, count(*), sum(micros) FROM events GROUP BY type',
    'SELECT count(DISTINCT session_id) AS sessions FROM events',
    'SELECT count(DISTINCT user_id) AS users FROM events',
  ],
  articles: [
    `CREATE TEMPORARY TABLE top AS SELECT domain, url, count(*) AS views FROM events WHERE type = 'view'
     GROUP BY domain, url ORDER BY views DESC, domain, url LIMIT 100`,
    `SELECT url, domain, views, count(DISTINCT session_id) AS sessions FROM events JOIN top USING (domain, url) WHERE type = 'view'
     GROUP BY domain, url, views ORDER BY views DESC, domain, url`,
  ],
};

/** Answers each panel's time, and the rows of each of its statements. */
export async function runPlainDashboard(query) {
  const panels = {};
  for (const [panel, statements] of Object.entries(PLAIN_DASHBOARD)) {
    const startedAt = performance.now();
    const rows = [];
    for (const statement of statements) rows.push(await query(statement));
    panels[panel] = { rows, seconds: (performance.now() - startedAt) / 1000 };
  }
  return panels;
}
