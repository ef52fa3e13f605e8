import { until } from '../support/eventually.ts';
import { THROTTLED } from '../support/proxies.ts';
import { Random, times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true, s3: true });
let api, worker;
beforeAll(async () => {
  [api, worker] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'worker' })]);
});

// Long ids, so that a short list fills three chunks.
const SIZE = 1200;
const user = (number) => `${'member-'.repeat(16)}${String(number).padStart(4, '0')}`;
const list = (from) => times(SIZE, (index) => user(from + index));
const isRowWrite = ({ operation, text }) => operation === 'BatchWriteItem' && text.includes('-targeting');

async function expectWhole(id, started) {
  expect(await api.ended(started)).toMatchObject({ status: 'done', users: SIZE, added: SIZE });
  const filter = { FilterExpression: 'c = :c', ExpressionAttributeValues: { ':c': { S: `${id}#1` } } };
  const stored = [];
  for (let ExclusiveStartKey, first = true; first || ExclusiveStartKey; first = false) {
    const page = await stack.dynamo.scan({
      TableName: stack.name('targeting'),
      ...filter,
      ExclusiveStartKey,
    });
    stored.push(...page.Items.map(({ u }) => u.S));
    ExclusiveStartKey = page.LastEvaluatedKey;
  }
  expect(stored.sort((a, b) => a.localeCompare(b))).toEqual(list(0));
  expect((await api.read(`/v1/campaigns/${id}`)).audience).toEqual({ version: 1, users: SIZE });
}

async function campaignWithList(id, from) {
  await api.campaign(id, { targeted: true });
  expect(await api.importList(id, list(from))).toMatchObject({ status: 'done' });
}

test('throttling, unprocessed items and lost replies only slow it down', async () => {
  const random = new Random(1);
  stack.proxies.dynamodb.rule = async (call) => {
    if (!isRowWrite(call) || random.chance(0.5)) return undefined;
    const [[table, writes]] = Object.entries(call.input.RequestItems);
    if (writes.length < 2 || random.chance(0.4)) return random.pick([THROTTLED, THROTTLED, 'lose-reply']);
    await call.forward({ RequestItems: { [table]: writes.slice(1) } });
    return { json: { UnprocessedItems: { [table]: writes.slice(0, 1) } } };
  };
  await api.campaign('throttled', { targeted: true });
  await expectWhole('throttled', await api.startList('throttled', list(0)));
});

test('repeated messages change nothing, and lost ones are sent again', async () => {
  const sends = [];
  stack.proxies.sqs.rule = async (call) => {
    if (call.operation !== 'SendMessageBatch') return undefined;
    const isFirst =
      sends.push(call) && sends.filter(({ input }) => input.QueueUrl === call.input.QueueUrl).length === 1;
    return isFirst ? { json: { Successful: [], Failed: [] } } : void (await call.forward());
  };
  await api.campaign('repeated', { targeted: true });
  const started = await api.startList('repeated', list(0));
  await expectWhole('repeated', started);

  stack.proxies.sqs.heal();
  await api.importList('repeated', [user(0)], 'mode=remove');
  for (const late of sends) await late.forward();
  await until(
    async () => (await stack.queueDepth('audience-chunks')) + (await stack.queueDepth('audience-imports')),
    (depth) => depth === 0,
  );
  expect(await api.feed(user(0))).not.toContain('repeated');
  expect((await api.ended(started)).writeUnits).toBe(SIZE);
});

test('imports that wait in a backlog cost a few messages each, however long it lasts', async () => {
  const ids = times(30, (number) => `queued-${number}`);
  for (const id of ids) await api.campaign(id, { targeted: true });
  const sent = { 'audience-imports': 0, 'audience-chunks': 0 };
  stack.proxies.sqs.rule = (call) => {
    const queue = Object.keys(sent).find((name) => call.text.includes(name));
    if (queue && call.operation === 'SendMessageBatch') sent[queue] += call.input.Entries.length;
  };
  const passTime = async () => {
    for (let step = 0; step < 4; step++) {
      const passes = () => worker.metric('task_seconds_count{task="resend-jobs"}');
      await stack.setClock(stack.now() + 2500);
      const before = await passes();
      await until(passes, (count) => count > before + 1);
    }
  };
  // First the imports queue behind four that cannot read their files, and then their chunks behind throttled ones.
  const uploadsReadable = Promise.withResolvers();
  stack.proxies.s3.rule = ({ operation }) => /^GET .*uploads/.test(operation) && uploadsReadable.promise;
  stack.proxies.dynamodb.rule = (call) => (isRowWrite(call) ? THROTTLED : undefined);
  const started = [];
  for (const id of ids) started.push(await api.startList(id, ['u1', 'u2']));
  await passTime();
  expect(sent['audience-imports']).toBeLessThan(ids.length * 2);
  uploadsReadable.resolve();
  await until(() => sent['audience-chunks'] >= ids.length);
  await passTime();
  stack.proxies.dynamodb.heal();

  for (const one of started) expect(await api.ended(one)).toMatchObject({ status: 'done', users: 2 });
  expect(sent['audience-chunks']).toBe(ids.length);
  expect(sent['audience-imports']).toBeLessThan(ids.length * 10);
});

test('a lost message is sent again, even if a clock that ran ahead has put that off for weeks', async () => {
  let lost = 0;
  stack.proxies.sqs.rule = ({ operation, text }) =>
    operation === 'SendMessageBatch' && text.includes('audience-imports') && ++lost === 1
      ? { json: { Successful: [], Failed: [] } }
      : undefined;
  await api.campaign('put-off', { targeted: true });
  const started = await api.startList('put-off', ['u1']);
  await until(() => lost);
  await stack.sql("UPDATE jobs SET dueAt = ? WHERE id = ? AND status = 'queued'", [
    stack.now() + 36 * 86_400_000,
    started.id,
  ]);
  expect(await api.ended(started)).toMatchObject({ status: 'done', users: 1 });
});

test('a worker that has lost the lease on a chunk stops writing it', async () => {
  let attempts = 0;
  stack.proxies.dynamodb.rule = (call) => (isRowWrite(call) && ++attempts ? THROTTLED : undefined);
  await api.campaign('taken-over', { targeted: true });
  const started = await api.startList('taken-over', ['u1']);
  await until(() => attempts);
  await stack.sql("UPDATE leases SET token = 'successor', durationMs = 600000 WHERE name LIKE 'chunk/%'");
  // A worker that went on writing would keep the message.
  await stack.drained('audience-chunks');
  stack.proxies.dynamodb.heal();
  expect(await api.read(`/v1/imports/${started.id}`)).toMatchObject({ status: 'running', writeUnits: 0 });
  await stack.sql("DELETE FROM leases WHERE token = 'successor'");
  expect(await api.ended(started)).toMatchObject({ status: 'done', users: 1 });
});

test.each([
  ['reading the upload', 's3', ({ operation }) => /^GET .*uploads/.test(operation)],
  ['storing the difference', 's3', ({ operation }) => /^PUT .*changes/.test(operation)],
  [
    'fanning out',
    'sqs',
    ({ operation, text }) => operation === 'SendMessageBatch' && text.includes('audience-chunks'),
  ],
  ['writing rows', 'dynamodb', (call) => isRowWrite(call) && call.text.includes(user(700))],
])(
  'a worker killed while %s is replaced, and nobody sees half of the import',
  async (step, proxy, isTheStep) => {
    const id = step.replaceAll(' ', '-');
    let reached = false;
    stack.proxies[proxy].rule = (call) => (isTheStep(call) && (reached = true) ? 'hang' : undefined);
    await api.campaign(id, { targeted: true });
    const started = await api.startList(id, list(0));
    await until(() => reached);
    await worker.stop('SIGKILL');
    stack.proxies[proxy].heal();
    for (const number of [0, 600, SIZE - 1]) expect(await api.feed(user(number))).not.toContain(id);
    await worker.start();
    await expectWhole(id, started);
    expect(await api.feed(user(700))).toContain(id);
  },
);

test('while a replace is being written, the old audience stands and progress shows', async () => {
  await campaignWithList('replaced', 0);
  stack.proxies.dynamodb.rule = (call) =>
    isRowWrite(call) && call.text.includes(user(SIZE + 590)) ? THROTTLED : undefined;
  const started = await api.startList('replaced', list(600));
  const halfway = await until(
    () => api.read(`/v1/imports/${started.id}`),
    ({ progress }) => progress > 0.6,
  );
  expect(halfway.status).toBe('running');
  const sees = async () =>
    Promise.all([0, SIZE + 1].map(async (number) => (await api.feed(user(number))).includes('replaced')));
  expect(await sees()).toEqual([true, false]);
  stack.proxies.dynamodb.heal();
  await api.ended(started);
  expect(await sees()).toEqual([false, true]);
});

test('an import that keeps killing its worker fails, and leaves the audience as it was', async () => {
  await campaignWithList('fatal', 600);
  let reads = 0;
  stack.proxies.s3.rule = ({ operation }) =>
    /^GET .*uploads/.test(operation) && ++reads ? 'hang' : undefined;
  const started = await api.startList('fatal', list(0));
  for (let attempt = 1; attempt <= 3; attempt++) {
    await until(() => reads >= attempt);
    await worker.restart('SIGKILL');
  }
  expect(await api.ended(started)).toMatchObject({
    status: 'failed',
    users: SIZE,
    errors: [{ line: 0, message: expect.stringMatching(/3 times.*Nothing was imported/) }],
  });
});

test('a revert whose worker is killed is finished by the next, and nobody sees half of it', async () => {
  await campaignWithList('reverted', 0);
  const mistake = await api.importList('reverted', list(600));
  let reached = false;
  stack.proxies.dynamodb.rule = (call) =>
    isRowWrite(call) && call.text.includes(user(SIZE + 590)) && (reached = true) ? 'hang' : undefined;
  const { body: revert } = await api.post(`/v1/imports/${mistake.id}/revert`).expect(202);
  await until(() => reached);
  await worker.stop('SIGKILL');
  stack.proxies.dynamodb.heal();
  const sees = () =>
    Promise.all([0, SIZE + 590].map(async (number) => (await api.feed(user(number))).includes('reverted')));
  expect(await sees()).toEqual([false, true]);
  await worker.start();
  expect(await api.ended(revert)).toMatchObject({ status: 'done', added: 600, removed: 600, users: SIZE });
  expect(await sees()).toEqual([true, false]);
});
