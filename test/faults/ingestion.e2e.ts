import { views, viewsIn } from '../support/events.ts';
import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true, s3: true });
let api, worker;
beforeAll(async () => {
  [api, worker] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'worker' })]);
});

const viewsOn = (date) => viewsIn(api, date);

test('with SQS down the answer is 503, not 202', async () => {
  stack.proxies.sqs.goDown();
  await api.post('/v1/events', { items: views('2025-01-02', 0, 1) }).expect(503);
});

test.each([
  [
    'before its file is stored',
    '2025-02-01',
    's3',
    ({ operation }) => /^PUT .*events\/day%3D2025-02-01/.test(operation),
    false,
  ],
  [
    'between storing its file and the commit',
    '2025-02-02',
    's3',
    ({ operation }) => /^PUT .*events\/day%3D2025-02-02/.test(operation),
    true,
  ],
  [
    'between the commit and the acknowledgement',
    '2025-02-03',
    'sqs',
    ({ operation }) => operation === 'DeleteMessageBatch',
    false,
  ],
])('a worker killed %s loses nothing and doubles nothing', async (_step, date, proxy, isTheStep, lands) => {
  await stack.drained('events');
  let reached = false;
  stack.proxies[proxy].rule = async (call) => {
    if (!isTheStep(call)) return undefined;
    if (lands) await call.forward();
    reached = true;
    return 'hang';
  };
  await api.send(views(date, 0, 50));
  await until(() => reached);
  await worker.stop('SIGKILL');
  stack.proxies[proxy].heal();
  await worker.start();
  await stack.drained('events');
  expect(await viewsOn(date)).toBe(50);
});

test('two workers that check overlapping batches at the same time count each event once', async () => {
  const second = await stack.serve({ role: 'worker' });
  const { promise: bothStaged, resolve } = Promise.withResolvers();
  let uploads = 0;
  stack.proxies.s3.rule = async ({ operation }) => {
    if (!/^PUT .*events\/day%3D2025-03-01/.test(operation)) return;
    if (++uploads === 2) resolve();
    await bothStaged;
  };
  await api.send(views('2025-03-01', 0, 30));
  await until(() => uploads === 1);
  await api.send(views('2025-03-01', 20, 30));
  await stack.drained('events');
  expect(await viewsOn('2025-03-01')).toBe(50);
  // The later one writes its file again. By now the two may also have been merged.
  expect(uploads).toBeGreaterThanOrEqual(3);
  await second.stop();
});

test('a fault that is not the message’s buries nothing', async () => {
  let refusals = 0;
  stack.proxies.s3.rule = ({ operation }) =>
    /^PUT .*events\/day%3D2025-04-02/.test(operation) && ++refusals <= 3
      ? { status: 403, headers: {}, body: '<Error><Code>AccessDenied</Code></Error>' }
      : undefined;
  await api.send(views('2025-04-02', 0, 1));
  await until(() => viewsOn('2025-04-02'));
  expect(await stack.queueDepth('events-dead-letters')).toBe(0);
});

test('an import into a day that takes live events all the while gets in, and counts their ids once', async () => {
  const date = '2025-04-03';
  let sent = 0;
  // Whenever the import has written its files, a live batch with one of its ids gets in first, if it can.
  stack.proxies.s3.rule = async ({ operation }) => {
    if (!/^PUT .*day%3D2025-04-04/.test(operation)) return;
    await api.send(views(date, sent++, 1));
    await until(
      async () =>
        (await viewsOn(date)) === sent ||
        (await stack.sql("SELECT 1 FROM leases WHERE name = 'ingest-turn'")).length,
    );
  };
  const rows = [...views(date, 0, 20), ...views('2025-04-04', 0, 1)].map(({ id, at }) => `${id},${at},view`);
  expect(await api.importEvents(['id,at,type', ...rows].join('\n'))).toMatchObject({ status: 'done' });
  await stack.drained('events');
  expect([await viewsOn(date), sent >= 4]).toEqual([20, true]);
});
