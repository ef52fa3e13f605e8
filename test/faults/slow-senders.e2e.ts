// Database: sqlite
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const MIB = 2 ** 20;
const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve({ env: { ENDCAP_MAX_REQUESTS: '120' } });
  await service.campaign('shop', { targeted: true });
});

/** A request whose body the test writes. Its `answer` is set once there is one. */
function open({ url, key }, path, type, bytes) {
  const headers = { authorization: `Bearer ${key}`, 'content-type': type };
  if (bytes !== undefined) headers['content-length'] = bytes;
  const sender = request(url + path, { method: 'POST', headers, agent: false });
  sender.on('error', () => (sender.answer ??= { code: 'reset' }));
  sender.on('response', (response) => {
    void text(response).then(
      (body) => (sender.answer = JSON.parse(body)),
      () => undefined,
    );
  });
  return sender;
}

function stall(count, caller, path, type, bytes, sent) {
  return times(count, () => {
    const sender = open(caller, path, type, bytes);
    sender.write(sent);
    return sender;
  });
}

const answered = (senders) => senders.filter(({ answer }) => answer !== undefined);
const timedOut = (senders) => senders.filter(({ answer }) => answer?.code === 'body_timeout');
const events = (name) =>
  times(1000, (n) => ({
    id: `${name}${n}`,
    at: '2025-01-01T00:00:00Z',
    type: 'view',
    url: `/${'x'.repeat(1000)}`,
  }));

test('stalled senders leave room for small requests and other keys, and time out, while a slow upload goes on', async () => {
  const stalling = await service.as('stalling', 'admin');
  const slow = open(service, '/v1/campaigns/shop/audience/imports?mode=replace', 'text/csv');
  slow.write('user_id\n');
  let users = 0;
  const dripping = setInterval(() => slow.write(`u${users++}\n`), 500);
  try {
    const large = stall(
      16,
      stalling,
      '/v1/events',
      'application/json',
      4 * MIB,
      Buffer.alloc(4 * MIB - 1, ' '),
    );
    const uploads = stall(32, stalling, '/v1/events/imports', 'text/csv', MIB, 'id,at,type\n');
    await until(() => answered(large).length >= 4 && answered(uploads).length >= 9);
    expect(await stalling.spendUntilDecided('shop', 'own', '1')).toBe('accepted');
    await service.send(events('other'));
    await service.startList('shop', ['early']);

    await until(() => answered([...large, ...uploads]).length === 48);
    expect(timedOut(large).length).toBeGreaterThan(0);
    expect(timedOut(uploads)).toHaveLength(23);
  } finally {
    clearInterval(dripping);
  }
  slow.end();
  expect(await service.ended(await until(() => slow.answer))).toMatchObject({ status: 'done', users });
  await stalling.send(events('own'));
  await until(async () => (await stack.files('uploads/')).length === 0);
});

test("one key's unfinished small bodies cannot take all of an instance's requests", async () => {
  const stalling = await service.as('small', 'admin');
  const senders = stall(130, stalling, '/v1/spend', 'application/json', 100, '{');
  await until(() => answered(senders).length >= 40);
  expect(await service.spendUntilDecided('shop', 'other', '1')).toBe('accepted');
  for (const sender of senders) sender.destroy();
  await until(
    async () => (await stalling.post('/v1/spend', { id: 'back', campaignId: 'shop', amount: '1' })).ok,
  );
});
