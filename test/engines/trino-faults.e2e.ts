import { until } from '../support/eventually.ts';
import { FaultyProxy } from '../support/proxies.ts';
import { times } from '../support/random.ts';
import { ENGINE_SETTINGS } from './compare-engines.ts';
import { TRINO_ORIGIN, useStackWithTrinoOnS3, holdEventReads, killWorker, trinoQueries } from './trino.ts';

const stack = useStackWithTrinoOnS3();
let service;
beforeAll(async () => {
  stack.proxies.trino = await FaultyProxy.start(TRINO_ORIGIN);
  const ENDCAP_QUERY_ENGINE_URL = `trino://${new URL(stack.proxies.trino.url).host}/hive/faults`;
  service = await stack.serve({ env: { ENDCAP_QUERY_ENGINE_URL, ...ENGINE_SETTINGS } });
});

let days = 0;
/** Sends thirty views on a day of their own, so that no result is at hand, and answers a panel for it. */
async function summaryOfNewDay(date = `2025-01-${10 + days++}`) {
  const view = (number) => ({
    id: `${stack.now()}-${number}`,
    type: 'view',
    at: `${date}T12:00:00Z`,
    userId: `u${number % 4}`,
  });
  await service.send(times(30, view));
  await stack.drained('events');
  return ['summary', { period: { from: date, to: date } }];
}

async function expectProcessed(query) {
  expect(await service.finished(query, 200_000)).toMatchObject({
    status: 'processed',
    endpoints: [{ engine: 'trino', result: { views: 30, users: 4 } }],
  });
}

const interruptionsOf = ({ queryId }) =>
  service.child.output.split('\n').filter((line) => line.includes(queryId) && line.includes('interrupted'));

/** More often than a report may fail for any other cause. */
function interruptedFourTimes(query) {
  return until(
    () => interruptionsOf(query),
    ({ length }) => length >= 4,
    120_000,
  );
}

async function runningQueryId() {
  const running = (await trinoQueries()).filter(
    ({ state, query }) => state === 'RUNNING' && query.includes('rows_found'),
  );
  expect(running).toHaveLength(1);
  return running[0].queryId;
}

const endOf = (id) =>
  until(
    async () => (await trinoQueries()).find(({ queryId }) => queryId === id),
    ({ state }) => state === 'FAILED' || state === 'FINISHED',
    120_000,
  );

test('an engine that is down delays a report, which then reads the version that it began with', async () => {
  const panel = await summaryOfNewDay();
  stack.proxies.trino.goDown();
  const query = await service.submit(panel);
  await interruptedFourTimes(query);

  // More events arrive, and compaction replaces the report's file.
  await summaryOfNewDay(panel[1].period.from);
  await stack.setClock(stack.now() + 11 * 60_000);
  const day = Date.parse(panel[1].period.from) / 86_400_000;
  await until(
    () => stack.sql('SELECT events FROM event_files WHERE retiredIn IS NULL AND day = ?', [day]),
    ([{ events }]) => Number(events) === 60,
  );
  stack.proxies.trino.heal();
  await expectProcessed(query);
});

test('S3 being out of Trino’s reach delays a report', async () => {
  const panel = await summaryOfNewDay();
  stack.proxies.trinoS3.goDown();
  const query = await service.submit(panel);
  await interruptedFourTimes(query);
  stack.proxies.trinoS3.heal();
  await expectProcessed(query);
});

test('a poll whose reply is lost is repeated, and no row is lost or doubled', async () => {
  const panel = await summaryOfNewDay();
  const polled = new Set();
  stack.proxies.trino.rule = ({ operation }) => {
    if (!operation.startsWith('GET') || polled.has(operation)) return undefined;
    return polled.add(operation).size % 2 === 0 ? 'lose-reply' : { status: 503, body: '' };
  };
  const query = await service.submit(panel);
  await expectProcessed(query);
  expect(polled.size).toBeGreaterThan(1);
  expect(service.child.output).not.toContain(`"job":"${query.queryId}"`);
});

test('cancelling a report cancels its query on Trino', async () => {
  const panel = await summaryOfNewDay();
  using reads = holdEventReads(stack.proxies.trinoS3);
  const { queryId } = await service.submit(panel);
  await reads.begun;
  const id = await runningQueryId();
  await service.post(`/v1/reports/queries/${queryId}/cancel`).expect(200);
  expect(await endOf(id)).toMatchObject({ state: 'FAILED', errorCode: { name: 'USER_CANCELED' } });
});

test('a report outlives a worker that is killed in mid-query', async () => {
  const panel = await summaryOfNewDay();
  using reads = holdEventReads(stack.proxies.trinoS3);
  const query = await service.submit(panel);
  await reads.begun;
  const id = await runningQueryId();
  killWorker();
  stack.proxies.trinoS3.heal();
  expect(await endOf(id)).toMatchObject({ state: 'FAILED' });
  await expectProcessed(query);
  // An outage is not counted as an attempt.
  expect(interruptionsOf(query)[0]).toContain('Trino is unavailable');
});
