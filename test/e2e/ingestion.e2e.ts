import { eventually, until } from '../support/eventually.ts';
import { Random, times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true, s3: true });
let api, worker;
beforeAll(async () => {
  [api, worker] = await Promise.all([
    stack.serve({ role: 'api', env: { ENDCAP_CACHE_MB: '1' } }),
    stack.serve({ role: 'worker' }),
  ]);
});

const views = (date, from, count, more) =>
  times(count, (index) => ({ id: `e${from + index}`, type: 'view', at: `${date}T12:00:00Z`, ...more }));
const viewsOn = async (date) => (await api.panel('summary', { period: { from: date, to: date } })).views;
const drained = () =>
  until(
    () => stack.queueDepth('events'),
    (depth) => depth === 0,
  );
const liveKeys = async (date) =>
  (
    await stack.sql('SELECT id FROM event_files WHERE retiredIn IS NULL AND day = ? ORDER BY id', [
      Date.parse(date) / 86_400_000,
    ])
  ).map(({ id }) => `events/day=${date}/${id}.parquet`);

test('a large batch is split by bytes, and entries that SQS fails are sent again', async () => {
  const sizes = [];
  stack.proxies.sqs.rule = async (call) => {
    if (call.operation !== 'SendMessageBatch') return undefined;
    const { Entries, QueueUrl } = call.input;
    sizes.push(Entries.reduce((sum, { MessageBody }) => sum + Buffer.byteLength(MessageBody), 0));
    if (Entries.length === 1) return undefined;
    const { body } = await call.forward({ QueueUrl, Entries: Entries.slice(1) });
    return {
      json: {
        ...JSON.parse(body),
        Failed: [{ Id: Entries[0].Id, Code: 'InternalError', SenderFault: false }],
      },
    };
  };
  await api.send(views('2025-01-01', 0, 1000, { url: `/${'セ'.repeat(900)}`, category: '\uffff' }));
  await until(
    () => viewsOn('2025-01-01'),
    (count) => count === 1000,
  );
  expect(Math.max(...sizes)).toBeLessThanOrEqual(2 ** 20);
});

test('with SQS down the answer is 503, not 202', async () => {
  stack.proxies.sqs.goDown();
  await api.post('/v1/events', { items: views('2025-01-02', 0, 1) }).expect(503);
});

test.each([
  [
    'before its file is stored',
    '2025-02-01',
    's3',
    ({ operation }) => /^PUT .*events/.test(operation),
    false,
  ],
  [
    'between storing its file and the commit',
    '2025-02-02',
    's3',
    ({ operation }) => /^PUT .*events/.test(operation),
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
  await drained();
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
  await drained();
  expect(await viewsOn(date)).toBe(50);
});

test('two workers that check overlapping batches at the same time count each event once', async () => {
  const second = await stack.serve({ role: 'worker' });
  const { promise: bothStaged, resolve } = Promise.withResolvers();
  let uploads = 0;
  stack.proxies.s3.rule = async ({ operation }) => {
    if (!/^PUT .*events/.test(operation)) return;
    if (++uploads === 2) resolve();
    await bothStaged;
  };
  await api.send(views('2025-03-01', 0, 30));
  await until(() => uploads === 1);
  await api.send(views('2025-03-01', 20, 30));
  await drained();
  expect([await viewsOn('2025-03-01'), uploads]).toEqual([50, 3]);
  await second.stop();
});

test('a poison message goes to the dead letters without holding others up, and can be replayed', async () => {
  await stack.sendMessage('events', '{"version":2,"events":[]}');
  await api.send(views('2025-04-01', 0, 1));
  await drained();
  expect(await viewsOn('2025-04-01')).toBe(1);
  expect(await api.read('/v1/events/dead-letters')).toMatchObject({
    count: 1,
    sample: [{ preview: '{"version":2,"events":[]}' }],
  });

  await stack.sendMessage(
    'events-dead-letters',
    JSON.stringify({
      version: 1,
      events: [{ type: 'view', id: 'mended', at: Date.parse('2025-04-01T01:00:00Z') }],
    }),
  );
  await eventually(async () => {
    await api.post('/v1/events/dead-letters/replay').expect(200);
    expect(await viewsOn('2025-04-01')).toBe(2);
  });
  await until(
    () => stack.queueDepth('events-dead-letters'),
    (depth) => depth === 1,
  );
});

test('a fault that is not the message’s buries nothing', async () => {
  let refusals = 0;
  stack.proxies.s3.rule = ({ operation }) =>
    /^PUT .*events/.test(operation) && ++refusals <= 3
      ? { status: 403, headers: {}, body: '<Error><Code>AccessDenied</Code></Error>' }
      : undefined;
  await api.send(views('2025-04-02', 0, 1));
  await until(() => viewsOn('2025-04-02'));
  expect(await stack.queueDepth('events-dead-letters')).toBe(1);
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
        (await stack.sql("SELECT 1 FROM counters WHERE name = 'events-reserved-until' AND value > 0")).length,
    );
  };
  const rows = [...views(date, 0, 20), ...views('2025-04-04', 0, 1)].map(({ id, at }) => `${id},${at},view`);
  expect(await api.importEvents(['id,at,type', ...rows].join('\n'))).toMatchObject({ status: 'done' });
  await drained();
  expect([await viewsOn(date), sent >= 4]).toEqual([20, true]);
});

test('the file cache stays within its size, even for a query that needs more', async () => {
  const random = new Random(5);
  const noise = () => times(150, () => random.int(0, 2 ** 31).toString(36)).join('');
  for (const date of ['2025-05-01', '2025-05-02', '2025-05-03'])
    await api.send(views(date, 0, 1000).map((event) => ({ ...event, url: `/${noise()}` })));
  await drained();
  expect((await api.panel('articles', { period: { from: '2025-05-01', to: '2025-05-03' } })).total).toBe(
    3000,
  );
  const bytes = await api.metric('file_cache_bytes');
  expect([bytes > 0, bytes <= 2 ** 20]).toEqual([true, true]);
});

test('small files are merged, the manifest follows, and what is retired or orphaned is deleted later', async () => {
  const date = '2025-06-01';
  for (let batch = 0; batch < 8; batch++) {
    await api.send(views(date, batch, 1));
    await drained();
  }
  const [merged] = await until(
    () => liveKeys(date),
    (keys) => keys.length === 1,
  );
  await until(
    () => stack.readFile(`manifests/day=${date}/symlink.txt`),
    (text) => text === `s3://endcap/data/${merged}\n`,
  );
  const unneededOn = async (day) => {
    const live = await liveKeys(day);
    return (await stack.files(`events/day=${day}`)).filter((key) => !live.includes(key));
  };
  const [retired, orphaned] = [await unneededOn(date), await unneededOn('2025-02-02')];
  expect([retired.length, orphaned.length]).toEqual([8, 1]);

  await worker.stop();
  await stack.setClock(stack.now() + 25 * 3_600_000);
  await worker.start();
  await until(
    () => stack.files('events/'),
    (keys) => [...retired, ...orphaned].every((key) => !keys.includes(key)),
  );
  await until(
    () => stack.sql('SELECT day FROM event_days WHERE unsettledAt IS NOT NULL'),
    (days) => days.length === 0,
  );
  for (const day of [date, '2025-02-02'])
    expect(await stack.files(`events/day=${day}`)).toEqual(expect.arrayContaining(await liveKeys(day)));
  expect([await viewsOn(date), await viewsOn('2025-02-02')]).toEqual([8, 50]);
});

test('with a retention, older days go', async () => {
  const days = Math.floor((stack.now() - Date.parse('2025-06-01')) / 86_400_000);
  await worker.restart('SIGTERM', { ENDCAP_RETENTION_DAYS: String(days) });
  await until(
    () => api.panel('summary'),
    (summary) => summary.views === 8,
  );
  await until(
    () => stack.files('manifests/'),
    (keys) => keys.length === 1,
  );
});
