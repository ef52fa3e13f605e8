import { openFileStore } from '../../libs/storage/index.js';
import { openRemoteEngine } from '../../src/analytics/engines/remote/open-remote-engine.js';
import { analyticsScenario } from '../support/analytics-scenario.ts';
import { until } from '../support/eventually.ts';
import { FaultyProxy } from '../support/proxies.ts';
import { times } from '../support/random.ts';
import { AthenaServer, WORKGROUP } from './athena-server.ts';
import { ENGINE_SETTINGS, expectEnginesToAgree } from './compare-engines.ts';
import { AWKWARD_VALUES, ask, parquetOf, storeAwkwardViews, storeFile } from './event-files.ts';
import { useStackWithTrinoOnS3, holdEventReads } from './trino.ts';

const ENGINE_URL = `athena://${WORKGROUP}/athena?output=s3://endcap/data/athena-results/`;
const DAY_MS = 86_400_000;

const stack = useStackWithTrinoOnS3();
const scenario = analyticsScenario(stack, 13);
let athena, api, worker;
beforeAll(async () => {
  athena = await AthenaServer.start();
  stack.proxies.athena = await FaultyProxy.start(athena.url);
  stack.env.AWS_ENDPOINT_URL_ATHENA = stack.proxies.athena.url;
  // For the engines that tests open in this process.
  Object.assign(process.env, stack.env, { AWS_EC2_METADATA_DISABLED: 'true', AWS_PROFILE: '' });
  [api, worker] = await Promise.all([
    stack.serve({ role: 'api' }),
    stack.serve({ role: 'worker', env: { ENDCAP_QUERY_ENGINE_URL: ENGINE_URL, ...ENGINE_SETTINGS } }),
  ]);
});
afterAll(() => athena.stop());

/** With more events, no result is at hand. */
async function submitAfterMoreEvents() {
  for (let batch = 0; batch < 3; batch++) await scenario.sendBatch(api);
  await stack.drained('events');
  return api.submit('summary');
}

function openOn(prefix, url = ENGINE_URL) {
  const store = openFileStore(`s3://endcap/${prefix}`);
  return { store, engine: openRemoteEngine(url, store) };
}

const failedWith = (AthenaError) => ({
  json: { QueryExecution: { Status: { State: 'FAILED', AthenaError } } },
});

test('every panel equals DuckDB’s and the model, and no manifest is left', async () => {
  for (let batch = 0; batch < 12; batch++) await scenario.sendBatch(api);
  await stack.drained('events');
  await expectEnginesToAgree(api, scenario, 'athena', 2);
  expect(await stack.files('query-manifests/')).toEqual([]);
});

test('a list of files may be longer than a statement, and a result longer than a page', async () => {
  const { store, engine } = openOn(times(4, () => 'p'.repeat(220)).join('/'));
  const bytes = await parquetOf(
    `SELECT ${DAY_MS} + range * 3600000 AS at_ms, 'view' AS type, '/' || range AS url FROM range(2100)`,
  );
  const files = await Promise.all(times(290, (number) => storeFile(store, 1 + (number % 9), 2100, bytes)));
  await storeFile(store, 1, 2100, bytes);
  expect(files.map((file) => store.url(file.key)).join().length).toBeGreaterThan(262_144);

  const span = { fromMs: DAY_MS, toMs: DAY_MS + 10_000 * 3_600_000, timeZone: 'UTC' };
  const { list } = await ask(engine, files, 'timeseries', { span, interval: 'hour' });
  expect(list.map(({ views }) => views)).toEqual(times(10_000, (hour) => (hour < 2100 ? 290 : 0)));
});

test('filter values stay values, within the limit on a parameter', async () => {
  const { store, engine } = openOn('awkward');
  const files = [await storeAwkwardViews(store, 1)];
  const { list } = await ask(engine, files, 'categories', { filters: [['category', AWKWARD_VALUES]] });
  expect(list.map(({ category }) => category).sort()).toEqual(AWKWARD_VALUES.toSorted());
  expect([...athena.executions.values()].at(-1).input.QueryString).not.toContain('padded');
});

test('cancelling a report stops its query', async () => {
  using reads = holdEventReads(stack.proxies.trinoS3);
  const { queryId } = await submitAfterMoreEvents();
  await reads.begun;
  const execution = [...athena.executions.values()].at(-1);
  await api.post(`/v1/reports/queries/${queryId}/cancel`).expect(200);
  await until(() => execution.status.State === 'CANCELLED');
  await until(
    () => stack.files('query-manifests/'),
    ({ length }) => length === 0,
  );
  expect(await api.query({ queryId })).toMatchObject({ status: 'cancelled' });
});

test.each([
  [
    'is throttled',
    'StartQueryExecution',
    { status: 400, json: { __type: 'TooManyRequestsException', Message: 'Too many queries' } },
  ],
  [
    'fails in a way that may pass',
    'GetQueryExecution',
    failedWith({ ErrorCategory: 1, ErrorType: 100, Retryable: true }),
  ],
])('while Athena %s, a report waits', async (_, failing, reply) => {
  stack.proxies.athena.rule = ({ operation }) => (operation === failing ? reply : undefined);
  const query = await submitAfterMoreEvents();
  // More often than a report may fail for any other cause.
  await until(() => worker.child.output.split(`"job":"${query.queryId}"`).length > 4, Boolean, 120_000);
  stack.proxies.athena.heal();
  expect(await api.finished(query)).toMatchObject({
    status: 'processed',
    endpoints: [{ result: await api.panel('summary') }],
  });
});

test('a query that is too large for Athena fails at once with the cause, and is not paid for again', async () => {
  await api.finished(await submitAfterMoreEvents());
  const ErrorMessage = 'Query exhausted resources at this scale factor';
  const reply = failedWith({ ErrorCategory: 1, ErrorType: 3, Retryable: true, ErrorMessage });
  stack.proxies.athena.rule = ({ operation }) => (operation === 'GetQueryExecution' ? reply : undefined);
  const before = athena.executions.size;
  expect(await api.finished(await submitAfterMoreEvents())).toMatchObject({
    status: 'failed',
    error: `Athena refused the query. ${ErrorMessage}`,
  });
  expect(athena.executions.size).toBe(before + 1);
});

test('a workgroup that does not exist is named', async () => {
  const { store, engine } = openOn('misnamed', ENGINE_URL.replace(WORKGROUP, 'other'));
  await expect(ask(engine, [await storeAwkwardViews(store, 1)], 'summary')).rejects.toThrow(
    'Athena refused the query. InvalidRequestException: WorkGroup other is not found.',
  );
});
