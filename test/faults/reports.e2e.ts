import { until } from '../support/eventually.ts';
import { unreadQueue } from '../support/proxies.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true, s3: true });
let api,
  worker,
  lastId = 0;

async function addView() {
  await api.importEvents(`id,at,type\ne${++lastId},2025-01-01,view`);
}

beforeAll(async () => {
  [api, worker] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'worker' })]);
  await addView();
});

/** Holds a worker at the storing of a panel, and notes every panel that is stored. */
function holdAtPanel(index) {
  const { promise, resolve } = Promise.withResolvers();
  const gate = { stored: [], held: 0, open: resolve };
  stack.proxies.s3.rule = async ({ operation }) => {
    const panel = /^PUT .*results\/[^/]+\/(\d+)\.json/.exec(operation)?.[1];
    if (panel === undefined) return undefined;
    gate.stored.push(Number(panel));
    return Number(panel) === index && ++gate.held ? promise : undefined;
  };
  return gate;
}

const jobOf = async ({ queryId }) => (await stack.sql('SELECT * FROM jobs WHERE id = ?', [queryId]))[0];
const viewsOf = ({ endpoints }) => endpoints.map(({ result }) => result?.views);
const interruptions = () => worker.metric('job_seconds_count{kind="report-queries",outcome="interrupted"}');
const isHint = ({ operation, text }) => operation === 'SendMessageBatch' && text.includes('report-queries');

test('the message holds the id alone; lost, repeated or late, the query runs once', async () => {
  const hints = [];
  stack.proxies.sqs.rule = async (call) => {
    if (!isHint(call)) return undefined;
    if (hints.push(call) === 1) return { json: { Successful: [], Failed: [] } };
    await call.forward();
    return undefined;
  };
  const query = await api.finished(await api.submit('summary'));
  expect(JSON.parse(hints[0].input.Entries[0].MessageBody)).toEqual({ id: query.queryId });
  await hints[0].forward();
  await stack.drained('report-queries');
  expect([query.status, Number((await jobOf(query)).runs)]).toEqual(['processed', 1]);
});

test('with SQS down, a query is accepted, and ends when it is back', async () => {
  stack.proxies.sqs.goDown();
  const query = await api.submit('summary');
  stack.proxies.sqs.heal();
  expect((await api.finished(query)).status).toBe('processed');
});

test('a killed worker’s query goes on from its last panel and its catalog version, through compaction, and frees its slot', async () => {
  await addView();
  const limited = await stack.serve({ role: 'api', env: { ENDCAP_REPORTS_PER_USER: '1' } });
  const gate = holdAtPanel(1);
  const query = await limited.submit('summary', 'summary', 'summary');
  const next = await limited.submit('summary');
  await until(() => gate.held);
  expect([await api.query(query), next.status]).toMatchObject([
    { status: 'processing', endpoints: [{ result: { views: 2 } }, { result: null }, { result: null }] },
    'new',
  ]);
  await Promise.all([worker.stop('SIGKILL'), limited.stop()]);

  // Before any worker hears of it again, its two files are merged with a third, and their grace passes.
  stack.proxies.sqs.rule = unreadQueue('report-queries');
  gate.open();
  await worker.start();
  await addView();
  await stack.setClock(stack.now() + 11 * 60_000);
  await until(
    () => stack.sql('SELECT id FROM event_files WHERE retiredIn IS NULL'),
    (live) => live.length === 1,
  );
  await stack.setClock(stack.now() + 61 * 60_000);
  await until(
    () => stack.files('events/'),
    (files) => files.length === 3,
  );
  stack.proxies.sqs.heal();

  expect(viewsOf(await api.finished(query))).toEqual([2, 2, 2]);
  expect(viewsOf(await api.finished(next))).toEqual([3]);
  expect(gate.stored.filter((panel) => panel === 0)).toHaveLength(2);
}, 240_000);

test('under the default lease, a killed worker’s query falls due well within a minute', async () => {
  await worker.stop();
  const unhurried = await stack.serve({ role: 'worker', env: { ENDCAP_JOB_LEASE_SECONDS: undefined } });
  const gate = holdAtPanel(0);
  const query = await api.submit('summary');
  await until(() => gate.held);
  await unhurried.stop('SIGKILL');
  const dueAt = Number((await jobOf(query)).dueAt);
  expect(dueAt).toBeGreaterThan(stack.now());
  expect(dueAt - stack.now()).toBeLessThanOrEqual(30_000);
  gate.open();
  await stack.setClock(dueAt);
  await worker.start();
  expect((await api.finished(query)).status).toBe('processed');
});

test('a worker frozen past its lease changes nothing when it wakes', async () => {
  const interruptedBefore = await interruptions();
  const gate = holdAtPanel(0);
  const query = await api.submit('summary', 'filters');
  await until(() => gate.held);
  await stack.freeze(worker);
  const successor = await stack.serve({ role: 'worker' });
  gate.open();
  const finished = await api.finished(query);
  worker.child.process.kill('SIGCONT');
  await until(interruptions, (count) => count > interruptedBefore);
  expect(await api.query(query)).toEqual(finished);
  expect([finished.status, gate.stored]).toEqual(['processed', [0, 0, 1]]);
  await successor.stop();
});

test('a healthy query that lasts three visibility timeouts runs once, beside another worker', async () => {
  const other = await stack.serve({ role: 'worker' });
  let heartbeats = 0;
  stack.proxies.sqs.rule = ({ operation, text }) =>
    void (heartbeats += Number(
      operation === 'ChangeMessageVisibilityBatch' && text.includes('report-queries'),
    ));
  const gate = holdAtPanel(0);
  const query = await api.submit('summary');
  // There are three heartbeats in each timeout.
  await until(() => heartbeats >= 9);
  gate.open();
  expect([(await api.finished(query)).status, gate.stored, Number((await jobOf(query)).runs)]).toEqual([
    'processed',
    [0],
    1,
  ]);
  await other.stop();
});

test('a query that keeps killing its worker fails, with a reason to act on', async () => {
  const gate = holdAtPanel(0);
  const query = await api.submit('summary');
  for (let attempt = 1; attempt <= 3; attempt++) {
    await until(() => gate.held === attempt);
    await worker.restart('SIGKILL');
  }
  expect(await api.finished(query)).toMatchObject({
    status: 'failed',
    error: expect.stringMatching(/3 times.*worker died.*shorter period/),
  });
});

test('cancelling stops the running SQL', async () => {
  const interruptedBefore = await interruptions();
  const gate = holdAtPanel(0);
  const query = await api.submit('summary', 'summary');
  await until(() => gate.held);
  // A stopped DuckDB stands in for a long statement.
  const { query: engine } = worker.child.engines();
  process.kill(engine, 'SIGSTOP');
  gate.open();
  await until(
    () => api.query(query),
    ({ endpoints }) => endpoints[0].result,
  );
  expect((await api.post(`/v1/reports/queries/${query.queryId}/cancel`).expect(200)).body.status).toBe(
    'cancelled',
  );
  await until(interruptions, (count) => count > interruptedBefore);
  process.kill(engine, 'SIGCONT');
  expect(gate.stored).toEqual([0]);
  expect((await api.finished(await api.submit('summary'))).status).toBe('processed');
});

test('racing submissions on two instances keep to the limit, and another user does not wait for them', async () => {
  const second = await stack.serve({ role: 'api' });
  const ana = await api.as('ana', 'report');
  const anaThere = await second.as('ana', 'report');
  const gate = holdAtPanel(1);
  const backlog = await Promise.all(
    times(52, (number) => (number % 2 ? ana : anaThere).submit('summary', 'summary')),
  );
  await ana
    .post('/v1/reports/queries', {
      endpoints: backlog[0].endpoints.map(({ path, params }) => ({ path, params })),
    })
    .expect(429)
    .expect('retry-after', /\d/);
  expect(backlog.filter(({ status }) => status !== 'new')).toHaveLength(2);

  const ben = await api.as('ben', 'report');
  expect((await ben.finished(await ben.submit('summary'))).status).toBe('processed');
  gate.open();
  await until(
    () => ana.readAll('/v1/reports/queries', 100),
    (queries) => {
      expect(
        queries.filter(({ status }) => status === 'in_queue' || status === 'processing').length,
      ).toBeLessThanOrEqual(2);
      return queries.every(({ status }) => status === 'processed');
    },
    100_000,
  );
}, 180_000);
