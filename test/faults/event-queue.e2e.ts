// Database: sqlite
import { views, viewsIn } from '../support/events.ts';
import { eventually, until } from '../support/eventually.ts';
import { Random, times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true, s3: true });
let api;
beforeAll(async () => {
  api = await stack.serve({ env: { ENDCAP_CACHE_MB: '1' } });
});

const viewsOn = (date) => viewsIn(api, date);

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

test('a poison message goes to the dead letters without holding others up, and can be replayed', async () => {
  await stack.sendMessage('events', '{"version":1,"events":0}');
  await api.send(views('2025-04-01', 0, 1));
  await stack.drained('events');
  expect(await viewsOn('2025-04-01')).toBe(1);
  expect(await api.read('/v1/events/dead-letters')).toMatchObject({
    count: 1,
    sample: [{ preview: '{"version":1,"events":0}' }],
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

test('large messages are checked as strictly as small ones', async () => {
  const message = (name, last) => {
    const at = Date.parse('2025-04-02T01:00:00Z');
    const events = times(2000, (number) => ({ type: 'view', id: `${name}-${number}`, at }));
    return JSON.stringify({ version: 2, events: [...events, { ...events[0], id: name, ...last }] }, null, 1);
  };
  await stack.sendMessage('events', message('bad', { unknownField: 1 }));
  await stack.sendMessage('events', message('good', {}).replaceAll('\n', '\r\n'));
  await stack.drained('events');
  expect(await viewsOn('2025-04-02')).toBe(2001);

  const { QueueUrl } = await stack.sqs.getQueueUrl({ QueueName: stack.name('events-dead-letters') });
  const dead = await eventually(async () => {
    const { Messages } = await stack.sqs.receiveMessage({
      QueueUrl,
      MaxNumberOfMessages: 10,
      VisibilityTimeout: 1,
    });
    const found = Messages.find(({ Body }) => Body === message('bad', { unknownField: 1 }));
    expect(found).toBeDefined();
    return found;
  });
  await stack.sqs.deleteMessage({ QueueUrl, ReceiptHandle: dead.ReceiptHandle });
});

test('the file cache stays within its size, even for a query that needs more', async () => {
  const random = new Random(5);
  const noise = () => times(150, () => random.int(0, 2 ** 31).toString(36)).join('');
  for (const date of ['2025-05-01', '2025-05-02', '2025-05-03'])
    await api.send(views(date, 0, 1000).map((event) => ({ ...event, url: `/${noise()}` })));
  await stack.drained('events');
  expect((await api.panel('articles', { period: { from: '2025-05-01', to: '2025-05-03' } })).total).toBe(
    3000,
  );
  const bytes = await api.metric('file_cache_bytes');
  expect([bytes > 0, bytes <= 2 ** 20]).toEqual([true, true]);
});

test('small requests share messages, and each is answered only once its own is in the queue', async () => {
  const queued = new Set();
  let messages = 0;
  stack.proxies.sqs.rule = ({ operation, text }) => {
    if (operation !== 'SendMessageBatch') return;
    messages++;
    for (const [id] of text.matchAll(/small-\d+/g)) queued.add(id);
  };
  await Promise.all(
    times(300, async (number) => {
      await api.send([{ id: `small-${number}`, type: 'view', at: '2025-01-02T12:00:00Z' }]);
      expect(queued).toContain(`small-${number}`);
    }),
  );
  expect(messages).toBeLessThan(300);
  await until(
    () => viewsOn('2025-01-02'),
    (count) => count === 300,
  );
});
