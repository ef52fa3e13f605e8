import { createReadStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import { MYSQL_URL } from '../support/stack.ts';
import { BENCH_FOLDER, dataFolderWith, generateEvents, plainDuckDb } from './event-data.ts';
import { defaultService, secondsOf, show } from './harness.ts';

/** Three panels as a team would first write it, over a table or view named `events`. */
const PLAIN_DASHBOARD = {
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
async function runPlainDashboard(query) {
  const panels = {};
  for (const [panel, statements] of Object.entries(PLAIN_DASHBOARD)) {
    const startedAt = performance.now();
    const rows = [];
    for (const statement of statements) rows.push(await query(statement));
    panels[panel] = { rows, seconds: (performance.now() - startedAt) / 1000 };
  }
  return panels;
}

export async function run({ rows = 10_000_000 }) {
  if (MYSQL_URL === undefined) throw new Error('Run this through scripts/with-mariadb.sh.');
  const files = await generateEvents(rows, 365);
  const csv = join(BENCH_FOLDER, 'events.tsv');
  {
    using duck = await plainDuckDb();
    await duck.query(`COPY (SELECT * EXCLUDE (charge, budget_day) FROM read_parquet([${files.map(({ path }) => `'${path}'`).join()}]))
                      TO '${csv}' (DELIMITER '\t', HEADER false, NULLSTR '\\N')`);
  }
  const mysql = await createConnection({ uri: MYSQL_URL, infileStreamFactory: () => createReadStream(csv) });
  const query = async (sql) => (await mysql.query(sql))[0];
  await query('CREATE DATABASE endcap_bench COLLATE utf8mb4_bin');
  await query('USE endcap_bench');
  // Room to count in memory, which the default of 16 MB would not give it.
  await query('SET SESSION tmp_table_size = 2147483648, max_heap_table_size = 2147483648');
  await query(`CREATE TABLE events (id VARCHAR(16), at_ms BIGINT, type VARCHAR(16), user_id VARCHAR(16), session_id VARCHAR(16),
               domain VARCHAR(32), url VARCHAR(32), category VARCHAR(16), device VARCHAR(8), campaign_id VARCHAR(8), micros BIGINT)`);
  await query("LOAD DATA LOCAL INFILE 'events' INTO TABLE events");
  rmSync(csv);
  const panels = await runPlainDashboard(query);
  await query('DROP DATABASE endcap_bench');
  await mysql.end();

  await using service = await defaultService(await dataFolderWith(files));
  for (const [panel, { seconds }] of Object.entries(panels)) {
    const own = await secondsOf(async () =>
      service.finished(await service.submit([panel, { period: { name: 'year' } }])),
    );
    show(`${panel} over ${rows} events, s: MariaDB, Endcap`, `${seconds.toFixed(1)}, ${own.toFixed(1)}`);
  }
}
