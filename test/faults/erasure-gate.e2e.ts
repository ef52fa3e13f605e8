import { dirname } from 'node:path';
import { eventually, until } from '../support/eventually.ts';
import { THROTTLED, unreadQueue } from '../support/proxies.ts';
import { useStack } from '../support/stack.ts';
import { placesHolding, plant } from '../support/stored-text.ts';

const CAPPED = { frequencyCap: { impressions: 1, per: 'campaign' } };

const stack = useStack({ faults: true, s3: true });
let api;
let worker;
beforeAll(async () => {
  [api, worker] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'worker' })]);
});

const now = () => new Date(stack.now()).toISOString();
const claim = (campaignId, userId) => api.post(`/v1/campaigns/${campaignId}/claims`, { userId }).expect(201);
const summaryOf = (campaignId) => api.panel('summary', { filters: { campaignId: [campaignId] } });
const isGone = (text) => eventually(async () => expect(await placesHolding(stack, text)).toEqual([]), 90_000);
const activityOf = async (userId) => (await api.read(`/v1/users/${userId}/activity`)).items;

async function exportOf(userId) {
  const { body } = await until(
    () => api.get(`/v1/users/${userId}/export`),
    ({ status }) => status === 200,
  );
  return body;
}

async function drained() {
  await api.flush();
  await stack.drained('events');
  await stack.drained('impressions');
}

/** Keeps back the first write of each kind that names the user. Its writer sees a failure, and tries again. */
function holdBackWrites(userId) {
  const held = new Map();
  stack.proxies.dynamodb.rule = (call) => {
    if (!/^(Put|Update|BatchWrite)Item$/.test(call.operation) || !call.text.includes(userId))
      return undefined;
    const table = call.input.TableName ?? Object.keys(call.input.RequestItems)[0];
    const kind = `${call.operation} ${table.slice(stack.name('').length).replace(/-\d.*/, '')}`;
    if (held.has(kind) || kind === 'UpdateItem claims') return undefined;
    held.set(kind, call);
    return 'lose-request';
  };
  return held;
}

test('writes that land after the erasure are deleted although their writers are gone', async () => {
  const userId = 'late-5512';
  await api.campaign('tea', { targeted: true, stock: 50, ...CAPPED });
  const held = holdBackWrites(userId);
  await api.importList('tea', [userId, 'neighbour']);
  await until(
    () => api.feed(userId),
    (ids) => ids.includes('tea'),
  );
  await claim('tea', userId);
  await api.send(
    ['impression', 'click'].map((type) => ({ id: type, type, at: now(), campaignId: 'tea', userId })),
  );
  await until(
    () => activityOf(userId),
    ({ length }) => length === 2,
  );
  await drained();
  expect(new Set(held.keys())).toEqual(
    new Set([
      'BatchWriteItem activity',
      'BatchWriteItem targeting',
      'PutItem claims',
      'PutItem counted-users',
      'UpdateItem stock',
      'UpdateItem targeting',
    ]),
  );
  const file = (await placesHolding(stack, userId))
    .find((place) => place.startsWith('file:events/'))
    .slice(5);
  const staged = await stack.readBytes(file);

  stack.proxies.dynamodb.heal();
  await api.erase(userId);
  await Promise.all([api.stop('SIGKILL'), worker.stop('SIGKILL')]);
  for (const call of held.values()) expect((await call.forward()).status).toBe(200);
  await plant(stack, `${dirname(file)}/never-listed.parquet`, staged);
  expect(await placesHolding(stack, userId)).toHaveLength(6);
  await Promise.all([api.start(), worker.start()]);

  await isGone(userId);
  expect(await api.feed('neighbour')).toContain('tea');
  // The unit that was taken late has gone back, and the claim that was written twice counts once.
  await drained();
  expect(await api.read('/v1/campaigns/tea/stock')).toMatchObject({ claimed: 1 });
  expect(await summaryOf('tea')).toMatchObject({ claims: 1 });
  expect(await placesHolding(stack, userId)).toEqual([]);
}, 240_000);

test('a throttled worker whose work another has taken over does not bring the user back', async () => {
  const userId = 'throttled-3307';
  await api.campaign('jam', { targeted: true });
  const throttled = new Set();
  stack.proxies.dynamodb.rule = ({ operation, text, input }) => {
    if (operation !== 'BatchWriteItem' || !text.includes(userId)) return undefined;
    throttled.add(Object.keys(input.RequestItems)[0]);
    return THROTTLED;
  };
  await api.send([{ id: 'bought', type: 'conversion', at: now(), userId }]);
  const list = await api.startList('jam', [userId]);
  await until(() => throttled.size === 2);
  await stack.freeze(worker);
  stack.proxies.dynamodb.heal();
  const other = await stack.serve({ role: 'worker' });
  await api.ended(list);
  await api.erase(userId);

  worker.child.process.kill('SIGCONT');
  // Only the worker that stalled can do this, so it has gone on with its old work by then.
  await other.stop();
  await api.importList('jam', ['neighbour'], 'mode=add');
  await api.send([{ id: 'next', type: 'conversion', at: now(), userId: 'next' }]);
  await until(
    () => activityOf('next'),
    ({ length }) => length === 1,
  );
  await isGone(userId);
}, 240_000);

test('an impression that is sent again is in no table, and what is new outlives the sweeps', async () => {
  const userId = 'returns-8120';
  await api.campaign('oats', { stock: 10, ...CAPPED });
  await api.campaign('figs', { targeted: true });
  const impression = { id: 'seen', type: 'impression', at: now(), campaignId: 'oats', userId };
  await api.send([impression]);
  await claim('oats', userId);
  await api.erase(userId);
  await api.send([impression]);
  await drained();
  expect(await placesHolding(stack, userId)).toEqual([]);

  await claim('oats', userId);
  await api.send([{ ...impression, id: 'seen-again', at: now() }, impression]);
  await api.importList('figs', [userId]);
  await until(
    () => activityOf(userId),
    ({ length }) => length === 1,
  );
  await drained();
  const tables = async () =>
    (await placesHolding(stack, userId)).filter((place) => place.startsWith('dynamodb'));
  const before = await tables();
  await stack.sendMessage('erasure-sweeps', JSON.stringify({ userIds: [userId], waitedSeconds: 1200 }));
  await stack.drained('erasure-sweeps');
  expect(before).toHaveLength(4);
  expect(await tables()).toEqual(before);
  expect(await api.reasons(userId, 'oats')).toContain('frequency_capped');
  expect(await api.feed(userId)).toContain('figs');
}, 240_000);

test('a user who claims, is erased, claims and is erased has taken two units, in analytics too', async () => {
  const userId = 'twice-6041';
  await api.campaign('nuts', { stock: 10 });
  await claim('nuts', userId);
  await api.erase(userId);
  // So that the second claim is still on its way when its erasure begins.
  stack.proxies.dynamodb.rule = ({ text }) =>
    text.includes('"IndexName":"unsent"') ? { json: { Items: [] } } : undefined;
  await claim('nuts', userId);
  await api.erase(userId);
  await drained();
  expect(await api.read('/v1/campaigns/nuts/stock')).toMatchObject({ claimed: 2 });
  expect(await summaryOf('nuts')).toMatchObject({ claims: 2 });
  expect(await placesHolding(stack, userId)).toEqual([]);
}, 240_000);

test("a view without a user, in a user's session, is exported and erased as theirs", async () => {
  const [userId, sessionId] = ['signs-in-7', 'visit-9921'];
  const view = (id, at, fields) => ({ id, type: 'view', at, campaignId: 'visits', sessionId, ...fields });
  const yesterday = new Date(stack.now() - 86_400_000).toISOString();
  const delayed = view('delayed', now());
  await api.send([
    view(`${sessionId}-1`, yesterday),
    view('signed-in', now(), { userId }),
    view('stranger', now(), { sessionId: 'other-visit' }),
  ]);
  await drained();
  expect((await exportOf(userId)).events.map(({ id }) => id)).toEqual([`${sessionId}-1`, 'signed-in']);

  await api.erase(userId);
  await api.send([delayed, view(`${sessionId}-1`, yesterday), view('signed-in', delayed.at, { userId })]);
  await drained();
  expect(await placesHolding(stack, sessionId)).toEqual([]);
  expect(await summaryOf('visits')).toMatchObject({ views: 4, sessions: 1 });
}, 240_000);

test('a damaged event file keeps erasures from ending, and from nothing else', async () => {
  const userId = 'damaged-7045';
  await api.campaign('salt', { stock: 10 });
  await api.importEvents(`at,type,user_id\n2024-02-02T10:00:00Z,view,${userId}\n`);
  await claim('salt', userId);
  await drained();
  const [key] = await stack.files('events/day=2024-02-02/');
  const whole = await stack.readBytes(key);
  await plant(stack, key, 'damaged');
  await worker.restart();

  // The index may have taken the ids by now, and is erased from only after all the event files.
  const isGoneMeanwhile = (text) =>
    eventually(async () => {
      const places = await placesHolding(stack, text);
      expect(places.filter((place) => !place.startsWith('file:index/'))).toEqual(['sql:erasures']);
    }, 90_000);
  const { body } = await api.delete(`/v1/users/${userId}`).expect(202);
  await isGoneMeanwhile(userId);
  await claim('salt', 'later-7046');
  const later = (await api.delete('/v1/users/later-7046').expect(202)).body;
  await isGoneMeanwhile('later-7046');
  for (const { id } of [body, later])
    expect(await api.read(`/v1/erasures/${id}`)).toMatchObject({ status: 'running' });
  await plant(stack, key, whole);
  // The claim's event was erased at the first try, and the damaged file's only now.
  expect((await api.untilErased(body)).removed).toEqual({ lists: 0, claims: 1, events: 2 });
  await api.untilErased(later);
  expect(await placesHolding(stack, userId)).toEqual([]);
  expect(await api.panel('summary', { period: { from: '2024-02-02', to: '2024-02-02' } })).toMatchObject({
    views: 1,
  });
}, 240_000);

test('an erasure deletes a file that is about to be listed, and bars it, so its events are stored again without the user', async () => {
  const [userId, date] = ['unlisted-3307', '2024-03-03'];
  const { promise: released, resolve: release } = Promise.withResolvers();
  const at = `${date}T10:00:00Z`;
  const staged = async () => (await stack.files(`events/day=${date}/`))[0];
  // Ingestion stores its file, and then stalls before it can list it.
  let isStored = false;
  stack.proxies.s3.rule = async ({ operation, forward }) => {
    if (isStored || !/^PUT .*events\/day%3D2024-03-03/.test(operation)) return undefined;
    isStored = true;
    const reply = await forward();
    await released;
    return reply;
  };
  await api.send([{ id: 'unlisted', type: 'view', at, userId }]);
  const key = await until(staged);
  const { body } = await api.delete(`/v1/users/${userId}`).expect(202);
  await until(async () => (await staged()) !== key);
  expect(await stack.sql('SELECT storageKey FROM swept_files')).toContainEqual({ storageKey: key });

  release();
  await api.untilErased(body);
  await drained();
  await isGone(userId);
  expect(await api.panel('summary', { period: { from: date, to: date } })).toMatchObject({
    views: 1,
    users: 0,
  });
}, 240_000);

test('an erasure waits while the imports of the first release are being traced', async () => {
  await worker.stop();
  await stack.sql("INSERT INTO pending_upgrades (name) VALUES ('untraced-imports')");
  stack.proxies.sqs.rule = unreadQueue('upgrades');
  await worker.start();
  const { body } = await api.delete('/v1/users/traced-5120').expect(202);
  await until(
    () => stack.sql("SELECT id FROM jobs WHERE kind = 'erasures' AND finishedAt IS NULL AND runs > 1"),
    (jobs) => jobs.length === 1,
  );
  expect(await api.read(`/v1/erasures/${body.id}`)).toMatchObject({ status: 'queued' });

  stack.proxies.sqs.heal();
  await api.untilErased(body);
  expect(await stack.sql('SELECT name FROM pending_upgrades')).toEqual([]);
}, 240_000);

test('a tombstone outlives a clock that jumps and a queue that is not read, and goes after 35 days of work', async () => {
  const userId = 'forgotten-1184';
  const at = now();
  await api.erase(userId);
  const tombstones = async () => (await stack.sql('SELECT * FROM tombstones')).length;
  const hoursWorked = async () =>
    Number((await stack.sql("SELECT value FROM counters WHERE name = 'tombstone-hours'"))[0].value);
  // As after a restore: workers start much later, with the user's event still in the queue.
  const startLater = async (id, hours, beforeStart) => {
    await worker.stop();
    stack.proxies.sqs.rule = unreadQueue('events');
    await api.send([{ id, type: 'view', at, userId }]);
    await stack.setClock(stack.now() + hours * 3_600_000);
    await beforeStart?.();
    const before = await hoursWorked();
    await worker.start();
    await until(hoursWorked, (worked) => worked > before);
    expect(await tombstones()).toBeGreaterThan(0);
    stack.proxies.sqs.heal();
    await drained();
    expect(await placesHolding(stack, userId)).toEqual([]);
  };
  await startLater('jumped', 36 * 24);
  expect(await tombstones()).toBeGreaterThan(0);
  await startLater('unread', 2, () =>
    stack.sql("UPDATE counters SET value = value + 35 * 24 WHERE name = 'tombstone-hours'"),
  );
  await until(tombstones, (count) => count === 0);
}, 240_000);
