// Spend, the feed, ingestion and the dashboard, on the last release and on this code, in turns.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Random } from '../support/random.ts';
import { releaseFolder } from '../support/release.ts';
import { UNINDEXED_FILES, dashboard, untilNone } from './analytics.ts';
import { BENCH_FOLDER, generateEvents, linkEventFile } from './event-data.ts';
import { PER_USER, loadCampaigns } from './feed-data.ts';
import { defaultService, inTurns, show } from './harness.ts';
import { ingest } from './ingest.ts';
import { alternate, httpRequest, warmLoad } from './load.ts';
import { createBudgets, singleSpends } from './spend-traffic.ts';

const ROUNDS = 3;
const FEED_USERS = 1000;
const VERSIONS = [{ root: releaseFolder() }, {}];

function compare(label, [release, current]) {
  const ratio = (current / release).toFixed(2);
  show(
    `${label}: the release, this code, ratio`,
    `${release.toPrecision(4)}, ${current.toPrecision(4)}, ${ratio}`,
  );
}

/** On a fresh service, so that one version's background work never runs in the other's time. */
const onFreshService = (measure) => async (version) => {
  await using service = await defaultService(undefined, version);
  return await measure(service);
};

async function spend(seconds) {
  const measure = onFreshService(async (service) => {
    await createBudgets(service);
    return (await warmLoad(service.url, { ...singleSpends(), seconds, connections: 128 }, 5)).perSecond;
  });
  compare('Single spends a second', await inTurns(VERSIONS, ROUNDS, measure));
}

async function ingestion() {
  const measure = onFreshService(async (service) => {
    await ingest(service, 100_000);
    return ingest(service, 500_000);
  });
  compare('Events a second', await inTurns(VERSIONS, ROUNDS, measure));
}

async function feed(seconds) {
  await using running = new AsyncDisposableStack();
  const random = new Random(1);
  const loads = [];
  for (const version of VERSIONS) {
    const service = running.use(await defaultService(undefined, version));
    await loadCampaigns(service, FEED_USERS);
    loads.push({
      url: service.url,
      next: () =>
        httpRequest(
          'GET',
          `/v1/users/user-${random.int(0, FEED_USERS - 1)}/campaigns?placement=home&limit=3`,
        ),
      isGood: (answer) => answer.endsWith('}}],"degraded":false}'),
      connections: 32,
    });
  }
  const results = await alternate(loads, seconds);
  compare(
    `Feeds a second, on ${PER_USER} lists each`,
    results.map(({ perSecond }) => perSecond),
  );
}

/** A data folder in the release's format, which this code upgrades when it starts on it. */
async function releaseFolderWith(files) {
  const load = (path) => import(join(releaseFolder(), 'dist', path));
  const { DataFolder } = await load('libs/runtime/index.js');
  const { Sql, migrateSql } = await load('libs/sql/index.js');
  const { SQL_SCHEMA, embeddedDatabaseUrl } = await load('src/server/stores.js');
  const { addFiles, nextCatalogVersion } = await load('src/events/files/catalog.js');
  const folder = new DataFolder(join(BENCH_FOLDER, `service-${randomUUID()}`));
  const rows = files.map((file) => ({
    ...linkEventFile(folder, file),
    activityFrom: null,
    spendsFrom: null,
  }));
  const sql = await Sql.connect(embeddedDatabaseUrl(folder), SQL_SCHEMA);
  await migrateSql(sql);
  await sql.transaction(async (db) => addFiles(db, await nextCatalogVersion(db), rows));
  await sql.close();
  return folder.root;
}

async function dashboards(rows) {
  const files = await generateEvents(rows, 365);
  await using running = new AsyncDisposableStack();
  const services = [];
  for (const version of VERSIONS) {
    services.push(running.use(await defaultService(await releaseFolderWith(files), version)));
    await untilNone(
      services.at(-1),
      version.root ? UNINDEXED_FILES.replace('index_files', 'event_indexes') : UNINDEXED_FILES,
    );
  }
  for (const { name, filters } of [
    { name: 'year', filters: {} },
    { name: 'year', filters: { device: ['smart'] } },
    { name: 'last30Days', filters: {} },
  ]) {
    const seconds = await inTurns(
      services,
      7,
      async (service) => (await dashboard(service, name, filters)).seconds,
    );
    compare(`Dashboard, ${name}, by ${Object.keys(filters)[0] ?? 'nothing'}, s`, seconds);
  }
}

export async function run({ rows = 30_000_000, seconds = 10 }) {
  await spend(seconds);
  await feed(seconds + 1);
  await ingestion();
  await dashboards(rows);
}
