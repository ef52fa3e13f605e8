import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { dataFolderWith, generateEvents, plainDuckDb, runPlainDashboard } from './event-data.ts';
import { defaultService, memoryMb, secondsOf, show } from './harness.ts';
import { load } from './load.ts';
import { createBudgets, singleSpends } from './spend-traffic.ts';

const HOUR_MS = 3_600_000;
const DASHBOARD = ['filters', 'summary', 'articles'];

async function report(service, panels, common = {}) {
  const endpoints = panels
    .map((panel) => [panel].flat())
    .map(([name, params]) => [name, { period: { name: 'year' }, ...common, ...params }]);
  let query;
  const seconds = await secondsOf(
    async () => (query = await service.finished(await service.submit(...endpoints), HOUR_MS)),
  );
  assert.equal(query.error, null);
  return { seconds, results: query.endpoints.map(({ result }) => result) };
}

async function baseline(files) {
  using duck = await plainDuckDb();
  await duck.query(
    `CREATE VIEW events AS FROM read_parquet([${files.map(({ path }) => `'${path}'`).join()}])`,
  );
  return await runPlainDashboard(duck.query);
}

export async function run({ rows = 30_000_000 }) {
  const files = await generateEvents(rows, 365);
  const gigabytes = (field) => files.reduce((sum, file) => sum + statSync(file[field]).size, 0) / 1e9;
  show(`${rows} events: GB of events, and of rollups`, `${gigabytes('path').toFixed(2)}`);
  const plain = await baseline(files);
  const plainSeconds = Object.values(plain).reduce((sum, { seconds }) => sum + seconds, 0);
  show(
    'Baseline dashboard, s',
    `${plainSeconds.toFixed(1)} (${DASHBOARD.map((panel) => `${panel} ${plain[panel].seconds.toFixed(1)}`).join(', ')})`,
  );

  await using service = await defaultService(await dataFolderWith(files));
  const peakMb = () => memoryMb(service.child.process.pid) + memoryMb(service.child.engines().query);
  const dashboard = await report(service, DASHBOARD);
  const [, summary, articles] = dashboard.results;
  const [, [{ sessions }], [{ users }]] = plain.summary.rows;
  assert.deepEqual([summary.sessions, summary.users], [Number(sessions), Number(users)]);
  assert.deepEqual(
    articles.list,
    plain.articles.rows[1].map((row) => ({
      ...row,
      views: Number(row.views),
      sessions: Number(row.sessions),
    })),
  );
  show(`Dashboard, s (${summary.sessions} sessions, ${summary.users} users)`, dashboard.seconds);
  show('  as a share of the baseline', dashboard.seconds / plainSeconds);
  show('  peak memory of the service and DuckDB, MB', peakMb());
  show('  again over unchanged data, s', (await report(service, DASHBOARD)).seconds);

  const others = [
    ['categories'],
    ['campaigns'],
    ['timeseries', { interval: 'hour' }],
    ['timeseries', { interval: 'month' }],
    ['articles', { limit: 10_000 }],
  ];
  for (const panel of others) show(`${JSON.stringify(panel)}, s`, (await report(service, [panel])).seconds);
  show('  peak memory of the service and DuckDB, MB', peakMb());

  await createBudgets(service);
  await load(service.url, { ...singleSpends(), rate: 2000, seconds: 5 });
  let reported;
  // Another zone, so that the results are not already there.
  const reporting = report(service, DASHBOARD, { timeZone: 'Asia/Tokyo' }).then(
    (finished) => (reported = finished),
  );
  const spends = await load(service.url, {
    ...singleSpends(),
    rate: 2000,
    connections: 256,
    isOver: () => reported !== undefined,
  });
  await reporting;
  show('Spend at 2,000 a second beside the dashboard: p50, p99 ms', `${spends.p50}, ${spends.p99}`);
  show('  the dashboard then, s', reported.seconds);
}
