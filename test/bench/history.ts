import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Api } from '../support/api.ts';
import { startRevert } from '../support/history.ts';
import { ADMIN_KEY, Child, ROOT, scratchFolder } from '../support/processes.ts';
import { times } from '../support/random.ts';
import { RELEASED_COMMIT, releaseFolder } from '../support/release.ts';
import { secondsOf, show } from './harness.ts';

const ROUNDS = 3;
const DAYS = 60;
const DAY_MS = 86_400_000;
const TIMEOUT_MS = 3_600_000;
const TYPES = ['view', 'view', 'view', 'view', 'impression', 'impression', 'click', 'conversion'];
const JSON_LINES = { 'content-type': 'application/x-ndjson' };

/** The `period`-th stretch of days. All are too old for users' activity, so that only the import is measured. */
function history(rows, period) {
  const startMs = Date.UTC(2015, 0) + period * (DAYS + 5) * DAY_MS;
  return times(rows, (row) => ({
    id: `e${period}-${(row * 48_271) % 2_147_483_647}`,
    at: new Date(startMs + Math.floor((row / rows) * DAYS * DAY_MS)).toISOString(),
    type: TYPES[row % TYPES.length],
    userId: `user-${(row * 7919) % 50_000}`,
    sessionId: `session-${row >> 3}`,
    url: `https://shop.example.com/products/${(row * 31) % 5000}`,
    campaignId: `campaign-${row % 40}`,
    value: row % TYPES.length === 7 ? `${row % 200}.99` : '',
  }));
}

function toCsv(events, columns) {
  return [columns.join(), ...events.map((event) => columns.map((column) => event[column]).join())].join('\n');
}

const COLUMNS = Object.keys(history(1, 0)[0]);
const FILES = {
  'CSV with ids': (events) => [toCsv(events, COLUMNS)],
  'CSV without ids': (events) => [toCsv(events, COLUMNS.slice(1))],
  'JSON Lines': (events) => [events.map((event) => JSON.stringify(event)).join('\n'), JSON_LINES],
};

async function serve(program) {
  const folder = scratchFolder();
  const env = { PORT: '0', ENDCAP_ADMIN_KEY: ADMIN_KEY, ENDCAP_DATA_DIR: folder };
  const child = new Child(process.execPath, [join(program, 'bin/endcap.js'), 'serve'], { env });
  const [, url] = await child.waitFor(/"url":"([^"]+)"/);
  return Object.assign(new Api(url), {
    child,
    async [Symbol.asyncDispose]() {
      await child.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  });
}

/** Of the service and its DuckDB processes. Linux only. */
function cpuSeconds({ child }) {
  const ticks = [child.process.pid, ...Object.values(child.engines())].flatMap((pid) =>
    readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13),
  );
  return ticks.reduce((sum, count) => sum + Number(count), 0) / 100;
}

async function timeJob(service, start) {
  let ended;
  const cpuBefore = cpuSeconds(service);
  const seconds = await secondsOf(async () => (ended = await service.ended(await start(), TIMEOUT_MS)));
  if (ended.status !== 'done') throw new Error(JSON.stringify(ended.errors));
  return { id: ended.id, seconds, cpu: cpuSeconds(service) - cpuBefore };
}

function timeImport(service, [content, headers]) {
  return timeJob(
    service,
    async () => (await service.upload('/v1/events/imports', content, headers).expect(202)).body,
  );
}

const best = (runs, figure) => Math.min(...runs.map((timed) => timed[figure]));

/** The release and this checkout import the same files in turn, and each is judged by its best round. */
export async function run({ rows = 150_000 }) {
  await using released = await serve(releaseFolder());
  await using current = await serve(ROOT);
  let period = 0;
  let last;
  for (const [name, toFile] of Object.entries(FILES)) {
    const [before, now] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      const file = toFile(history(rows, period++));
      before.push(await timeImport(released, file));
      now.push((last = await timeImport(current, file)));
    }
    show(`${name}: rows a second, from upload to done`, rows / best(now, 'seconds'));
    show(`  as a share of ${RELEASED_COMMIT}'s`, best(before, 'seconds') / best(now, 'seconds'));
    show('  the same, by processor time', best(before, 'cpu') / best(now, 'cpu'));
  }
  show(`Reverting ${rows} events, s`, (await timeJob(current, () => startRevert(current, last))).seconds);
}
