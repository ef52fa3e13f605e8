import { createReadStream, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import { MYSQL_URL } from '../support/stack.ts';
import {
  BENCH_FOLDER,
  dataFolderWith,
  generateEvents,
  plainDuckDb,
  runPlainDashboard,
} from './event-data.ts';
import { defaultService, secondsOf, show } from './harness.ts';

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
