import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { times } from '../support/random.ts';
import { RELEASED_COMMIT, releaseFolder } from '../support/release.ts';
import { AS_WORKBOOK, workbook } from '../support/workbook.ts';
import { baselineServer, defaultService, memoryMb, secondsOf, show } from './harness.ts';
import { list, serviceOnASink, timeImport } from './list-imports.ts';

const MAX_STORED_ROWS = 200_000;
const MAX_SHEET_ROWS = 1_000_000;

async function onTheStandIn(rows) {
  await using service = await defaultService();
  await using bare = await baselineServer(service);
  const writeBare = (count) =>
    fetch(`${bare.url}/write-rows`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ rows: count }),
    });
  await writeBare(rows / 10);
  await service.campaign('stored', { targeted: true });
  const full = await timeImport(service, 'stored', list(0, rows));
  const bareSeconds = await secondsOf(() => writeBare(rows));
  show('Rows written a second, from upload to done', rows / full.seconds);
  show('  a bare BatchWriteItem loop', rows / bareSeconds);
  show('  as a share of that', bareSeconds / full.seconds);
  const change = await timeImport(service, 'stored', list(rows / 100, rows));
  show(
    'Writes of a replace with 1% added and 1% removed, % of a load',
    (100 * change.writeUnits) / full.writeUnits,
  );
}

function peakMemoryMb({ child }) {
  return memoryMb(child.process.pid) + memoryMb(child.engines().bulk);
}

/** The seconds of each step, for a list of `count` ids. */
async function timeList(service, count) {
  const [id, changed] = [`list${count}`, list(count / 100, count)];
  const secondsFor = async (...upload) => (await timeImport(service, id, ...upload)).seconds;
  await service.campaign(id, { targeted: true });
  return {
    'load, from upload to done': await secondsFor(list(0, count)),
    'upload, parse and diff against as many': await secondsFor(changed, 'mode=replace&dryRun=true'),
    'the same, with the 2% written and committed': await secondsFor(changed),
    'add one user': await secondsFor(['newcomer1'], 'mode=add'),
  };
}

async function timeLists(root, counts) {
  await using service = await serviceOnASink(root);
  const results = [];
  for (const count of counts)
    results.push({ count, seconds: await timeList(service, count), memory: peakMemoryMb(service) });
  return results;
}

async function againstTheRelease(rows) {
  const counts = [rows / 10, rows];
  const released = await timeLists(releaseFolder(), counts);
  for (const [index, { count, seconds, memory }] of (await timeLists(undefined, counts)).entries()) {
    show(`${count} ids: rows a second of one worker`, count / Object.values(seconds)[0]);
    for (const [step, taken] of Object.entries(seconds)) {
      show(`  ${step}, s`, taken);
      show(`    as a multiple of ${RELEASED_COMMIT}'s`, taken / released[index].seconds[step]);
    }
    show('  peak memory of the service and DuckDB, MB', memory);
    show(`    that of ${RELEASED_COMMIT}`, released[index].memory);
  }
}

function* customers(count) {
  yield ['User ID', 'Email', 'Joined', 'Spent'];
  for (let number = 0; number < count; number++) {
    const joined = { value: 46_000 + (number % 365), format: 14 };
    yield [String(number).padStart(9, '0'), `user-${number}@example.com`, joined, (number % 9999) / 100];
  }
}

async function aWorkbook(rows) {
  const content = await workbook({ Customers: customers(rows) });
  await using service = await serviceOnASink();
  await service.campaign('sheet', { targeted: true });
  const dryRun = timeImport(service, 'sheet', content, 'mode=replace&dryRun=true', AS_WORKBOOK);
  const ended = dryRun.then(() => true);
  let slowest = 0;
  do slowest = Math.max(slowest, await secondsOf(() => service.get('/health/live')));
  while (!(await Promise.race([ended, setTimeout(20, false)])));
  show(`Dry run of a workbook with ${rows} rows of four columns, s`, (await dryRun).seconds);
  show('  peak memory of the service and DuckDB, MB', peakMemoryMb(service));
  show('  slowest health check meanwhile, ms', slowest * 1000);
}

/** With UUIDs, of which a chunk holds the fewest. */
async function withLatency(rows, latencyMs, writesPerSecond) {
  const ids = `user_id\n${times(rows, () => randomUUID()).join('\n')}\n`;
  for (const [name, root] of [
    ['this code', undefined],
    [RELEASED_COMMIT, releaseFolder()],
  ]) {
    await using service = await serviceOnASink(root, { latencyMs, writesPerSecond });
    await service.campaign('far', { targeted: true });
    const { seconds } = await timeImport(service, 'far', ids);
    show(`Rows a second at a ceiling of ${writesPerSecond}, upload to done: ${name}`, rows / seconds);
  }
}

export async function run({ rows = 10_000_000, latency, rate = 45_000 }) {
  if (latency !== undefined) return withLatency(rows, latency, rate);
  await onTheStandIn(Math.min(MAX_STORED_ROWS, rows / 10));
  await againstTheRelease(rows);
  return aWorkbook(Math.min(MAX_SHEET_ROWS, rows));
}
