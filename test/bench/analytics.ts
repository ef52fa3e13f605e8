import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  cpSync,
  existsSync,
  globSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import Database from 'better-sqlite3';
import { chunk } from '../../dist/libs/core/index.js';
import { until } from '../support/eventually.ts';
import {
  BENCH_FOLDER,
  addEventFiles,
  dataFolderWith,
  eventsSql,
  generateEvents,
  plainDuckDb,
  writeEvents,
} from './event-data.ts';
import { defaultService, memoryMb, show } from './harness.ts';
import { asPlainRows, plainDashboard } from './plain-dashboard.ts';

const HOUR_MS = 3_600_000;
const DAYS = 365;
const LIMIT = 1000;
export const PANELS = {
  summary: {},
  timeseries: { interval: 'day' },
  filters: {},
  articles: { limit: LIMIT },
  categories: { limit: LIMIT },
  campaigns: { limit: LIMIT },
};
const COMPARED_PANELS = new Set(['summary', 'timeseries']);
const FILTERS = [
  {},
  { device: ['smart'] },
  { domain: ['www1.example.com'] },
  { category: ['Category 1'] },
  { url: ['/articles/1.html'] },
  { campaignId: ['c1'] },
];

export const UNINDEXED_FILES =
  'event_files WHERE retiredIn IS NULL AND id NOT IN (SELECT fileId FROM index_files)';

const stored = (folder, ...path) => join(folder, 'stores', 'files', ...path);
const gigabytesIn = (folder) =>
  globSync(`${folder}/**/*.*`).reduce((sum, path) => sum + statSync(path).size, 0) / 1e9;

function select(folder, sql) {
  const database = new Database(join(folder, 'stores', 'sql.sqlite'), { readonly: true });
  try {
    return database.prepare(sql).all();
  } finally {
    database.close();
  }
}

/** Waits until the service has indexed every event, and answers how many seconds that work ran for. */
async function indexed(service) {
  const task = (figure) => service.metric(`task_seconds_${figure}{task="consume-files-index"}`);
  const before = await task('sum');
  await untilNone(service, UNINDEXED_FILES);
  const passes = await task('count');
  await until(async () => (await task('count')) > passes);
  return (await task('sum')) - before;
}

export function untilNone(service, rows) {
  return until(
    () => select(service.folder, `SELECT 1 FROM ${rows} LIMIT 1`).length === 0,
    Boolean,
    4 * HOUR_MS,
  );
}

/** A data folder with the year in it, indexed. That takes minutes, so it is kept, and each run has a copy. */
export async function indexedFolder(files, name) {
  const kept = join(BENCH_FOLDER, `indexed-${name}-${files.at(-1).day}`);
  if (!existsSync(kept)) {
    const service = await defaultService(await dataFolderWith(files));
    show('Indexing the year, as after an upgrade, s', await indexed(service));
    await service.stop();
    renameSync(service.folder, kept);
  }
  const folder = join(BENCH_FOLDER, `service-${randomUUID()}`);
  cpSync(kept, folder, { recursive: true, filter: (path) => path !== stored(kept) });
  execFileSync('cp', ['-al', stored(kept), stored(folder)]);
  return folder;
}

/**
 * Sends new events, so that an hour's worth have no index, and no result is cached. Answers the paths of all the
 * files, which stay until the folder goes.
 */
async function sendLastHour(service, rows, round) {
  const inAnHour = Math.ceil(rows / DAYS / 24);
  const [{ unindexed }] = select(service.folder, `SELECT total(events) AS unindexed FROM ${UNINDEXED_FILES}`);
  const events = Math.max(100, inAnHour - unindexed);
  using duck = await plainDuckDb();
  const slice = { first: rows + round * inAnHour, events, fromMs: Date.now() - HOUR_MS, lengthMs: HOUR_MS };
  const items = await duck.query(
    `SELECT id, type, strftime(epoch_ms(at_ms), '%xT%X.%gZ') AS "at", user_id AS userId, session_id AS sessionId, 'https://' || domain || url AS url,
            category, device, campaign_id AS campaignId, (micros * 0.000001)::VARCHAR AS value FROM (${eventsSql(slice, rows, DAYS)})`,
  );
  const total = () =>
    select(service.folder, 'SELECT sum(events) AS events FROM event_files WHERE retiredIn IS NULL')[0].events;
  const expected = total() + events;
  for (const batch of chunk(items, 1000)) await service.send(batch);
  await until(total, (count) => count === expected);
  const folder = join(service.folder, `round-${round}`);
  mkdirSync(folder);
  return select(service.folder, 'SELECT storageKey FROM event_files WHERE retiredIn IS NULL').map((file) => {
    const path = join(folder, basename(file.storageKey));
    linkSync(stored(service.folder, file.storageKey), path);
    return path;
  });
}

/** As the console does it: all at once, and as a deferred query where that is refused. */
export async function dashboard(service, name, filters, compare) {
  const startedAt = performance.now();
  const { body: version } = await service.get('/v1/analytics/version');
  const endpoints = Object.entries(PANELS).map(([panel, params]) => ({
    path: `/${panel}`,
    params: {
      period: { name },
      timeZone: 'Asia/Tokyo',
      filters,
      ...params,
      compare: COMPARED_PANELS.has(panel) ? compare : undefined,
    },
  }));
  const answers = await Promise.all(
    endpoints.map(({ path, params }) => service.post(`/v1/analytics${path}`, { ...params, ...version })),
  );
  const isDirect = answers.every(({ status }) => status === 200);
  let results = answers.map(({ body }) => body);
  if (!isDirect) {
    assert(
      answers.every(({ status }) => status === 422),
      JSON.stringify(results),
    );
    const submitted = await service.post('/v1/reports/queries', {
      ...version,
      endpoints,
    });
    const query = await service.finished(submitted.body, HOUR_MS);
    assert.equal(query.error, null);
    results = query.endpoints.map(({ result }) => result);
  }
  return { seconds: (performance.now() - startedAt) / 1000, isDirect, results };
}

async function baselineOf({ paths, filters, results }) {
  const plain = await plainDashboard(paths, { period: results[0].period, filters, limit: LIMIT });
  for (const [index, [panel, { rows }]] of Object.entries(plain).entries())
    assert.deepEqual(
      asPlainRows(panel, results[index], rows),
      rows,
      `${panel} with ${JSON.stringify(filters)}`,
    );
  return plain;
}

function peakMb({
  child: {
    process: { pid },
  },
}) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
  return [pid, ...children].reduce((sum, id) => sum + memoryMb(id), 0);
}

/** `compared` is how many of the twelve dashboards plain DuckDB checks, the whole year first. */
export async function run({ rows = 30_000_000, compared = 12 }) {
  const files = await generateEvents(rows, DAYS);
  await using service = await defaultService(await indexedFolder(files, rows));
  const gigabytes = ['events', 'index'].map((folder) =>
    gigabytesIn(stored(service.folder, folder)).toFixed(2),
  );
  show(`${rows} events: GB of events, and of their index`, gigabytes.join(', '));

  const dashboards = [];
  for (const name of ['year', 'last30Days']) {
    for (const filters of FILTERS) {
      const paths = await sendLastHour(service, rows, dashboards.length);
      const measured = await dashboard(service, name, filters);
      dashboards.push({ ...measured, paths, filters });
      show(
        `Dashboard, ${name}, by ${Object.keys(filters)[0] ?? 'nothing'}, ${measured.isDirect ? 'direct' : 'deferred'}, s`,
        measured.seconds,
      );
    }
  }
  await sendLastHour(service, rows, dashboards.length);
  const { isDirect, seconds } = await dashboard(service, 'last30Days', {}, 'previous');
  show(`Dashboard, last30Days, with a comparison, ${isDirect ? 'direct' : 'deferred'}, s`, seconds);
  show('  peaks of memory of the service and its processes, added, MB', peakMb(service));
  assert.equal(await service.metric('panels_total{source="files"}'), 0);

  const { day, fromMs, lengthMs } = files.at(-1);
  const next = {
    first: rows + Math.ceil(rows / DAYS),
    events: Math.ceil(rows / DAYS),
    day: day + 1,
    fromMs: fromMs + lengthMs,
    lengthMs,
  };
  const path = join(service.folder, 'next-day.parquet');
  using duck = await plainDuckDb();
  await writeEvents(duck, eventsSql(next, rows, DAYS), path);
  await addEventFiles(service.folder, [{ ...next, path }]);
  show('Indexing one more day, with the hours above, s', await indexed(service));

  const [year, ...others] = dashboards.slice(0, compared);
  if (year === undefined) return;
  const plain = Object.entries(await baselineOf(year));
  const plainSeconds = plain.reduce((sum, [, { seconds }]) => sum + seconds, 0);
  show(
    'Baseline dashboard, s',
    `${plainSeconds.toFixed(1)} (${plain.map(([panel, { seconds }]) => `${panel} ${seconds.toFixed(1)}`).join(', ')})`,
  );
  show(`Dashboard, s (${year.results[0].sessions} sessions, ${year.results[0].users} users)`, year.seconds);
  show('  as a share of the baseline', year.seconds / plainSeconds);
  for (const other of others) await baselineOf(other);
  show('Dashboards whose every figure equals the baseline', 1 + others.length);
}
