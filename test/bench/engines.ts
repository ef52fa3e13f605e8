import assert from 'node:assert/strict';
import { PANELS, indexedFolder } from './analytics.ts';
import { generateEvents } from './event-data.ts';
import { defaultService, secondsOf, show } from './harness.ts';

const HOUR_MS = 3_600_000;
const SELECTIONS = { 'no filter': {}, 'one domain of five': { domain: ['www1.example.com'] } };

/** The console's panels, one after another. */
async function dashboard(service, selection) {
  const panels = [];
  for (const [name, params] of Object.entries(PANELS)) {
    let query;
    const seconds = await secondsOf(async () => {
      query = await service.finished(await service.submit([name, { ...selection, ...params }]), HOUR_MS);
    });
    assert.equal(query.error, null);
    panels.push({ name, seconds, ...query.endpoints[0] });
  }
  return panels;
}

/** Answers the results of each selection. */
async function measure(engine, folder, env) {
  await using service = await defaultService(folder, { env });
  // Makes the table, and gives the JVM's compiler something to learn from.
  await dashboard(service, { period: { name: 'last30Days' } });
  const results = [];
  for (const [label, filters] of Object.entries(SELECTIONS)) {
    const panels = await dashboard(service, { period: { name: 'year' }, timeZone: 'Asia/Tokyo', filters });
    for (const panel of panels) assert.equal(panel.engine, engine);
    show(
      `${engine}, ${label}: six panels, s`,
      panels.reduce((sum, { seconds }) => sum + seconds, 0),
    );
    for (const { name, seconds } of panels) show(`  ${name}`, seconds);
    results.push(panels.map(({ result }) => result));
  }
  return results;
}

export async function run({ rows = 30_000_000 }) {
  const { ENDCAP_TEST_TRINO_URL: url } = process.env;
  assert.ok(url, 'Run: TRINO_WORKER_GB=8 scripts/with-trino.sh npm run bench -- engines');
  const files = await generateEvents(rows, 365);
  show('A year in Asia/Tokyo: events, and files', `${rows}, ${files.length}`);
  const embedded = await measure('duckdb', await indexedFolder(files, rows), {});
  const remote = await measure('trino', await indexedFolder(files, rows), {
    ENDCAP_QUERY_ENGINE_URL: url,
    ENDCAP_DIRECT_QUERY_ROWS: '1',
  });
  assert.deepEqual(remote, embedded);
  show('Every figure is the same on both', 'yes');
}
