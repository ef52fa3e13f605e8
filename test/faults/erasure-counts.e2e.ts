import { eventually, until } from '../support/eventually.ts';
import { unreadQueue } from '../support/proxies.ts';
import { useStack } from '../support/stack.ts';
import { placesHolding } from '../support/stored-text.ts';

const stack = useStack({ faults: true });
let api;
let worker;
beforeAll(async () => {
  [api, worker] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'worker' })]);
});

const view = (id, fields) => ({ id, type: 'view', at: new Date(stack.now()).toISOString(), ...fields });
const read = ({ id }) => api.read(`/v1/erasures/${id}`);
const eventsOf = (...erasures) =>
  Promise.all(erasures.map(async (each) => (await read(each)).removed.events));

async function store(events) {
  await api.send(events);
  await api.flush();
  await stack.drained('events');
}

test("events of an import that was still waiting count toward their own user's erasure", async () => {
  await store([view('stored', { userId: 'ana' })]);
  await worker.stop();
  stack.proxies.sqs.rule = unreadQueue('event-imports');
  const rows = ['ana', 'bo', 'bo', 'bo', 'bystander'].map((id, i) => `2024-04-04T10:0${i}:00Z,view,${id}`);
  await api.upload('/v1/events/imports', ['at,type,user_id', ...rows].join('\n')).expect(202);
  const erasures = [];
  for (const userId of ['ana', 'bo'])
    erasures.push((await api.delete(`/v1/users/${userId}`).expect(202)).body);
  await worker.start();
  await until(
    () => read(erasures[0]),
    ({ status }) => status === 'running',
    90_000,
  );

  stack.proxies.sqs.heal();
  for (const erasure of erasures) await api.untilErased(erasure, 90_000);
  expect(await eventsOf(...erasures)).toEqual([2, 3]);
}, 240_000);

test("late events count once, with those of the user's sessions, and toward the latest erasure", async () => {
  const userId = 'cy';
  const stored = view('first', { userId, sessionId: 'known-visit' });
  const late = view('late', { userId, sessionId: 'new-visit' });
  const withoutUser = ['new-visit', 'known-visit', 'strange-visit'].map((id) =>
    view(`in-${id}`, { sessionId: id }),
  );
  await store([stored]);
  const first = await api.erase(userId);
  expect(await eventsOf(first)).toEqual([1]);
  await store([stored, late, late, ...withoutUser]);
  expect(await eventsOf(first)).toEqual([4]);

  const returned = view('returned', { userId });
  const second = await api.erase(userId);
  await store([returned, late]);
  expect(await eventsOf(first, second)).toEqual([4, 1]);
}, 240_000);

test("a session that only a late event shows to be the user's is erased, whenever its other events arrive", async () => {
  const [userId, sessionId] = ['dee', 'visit-7731'];
  const inSession = (id, fields) => view(id, { sessionId, ...fields });
  const [before, named, after] = [inSession('before'), inSession('named', { userId }), inSession('after')];
  await store([before, view('elsewhere', { sessionId: 'visit-7732' })]);
  const erasure = await api.erase(userId);
  expect(await eventsOf(erasure)).toEqual([0]);

  await store([named, view('alone', { userId, sessionId: 'visit-7733', at: named.at })]);
  await eventually(async () => expect(await placesHolding(stack, sessionId)).toEqual([]), 90_000);
  await store([after, before, named]);
  expect(await eventsOf(erasure)).toEqual([4]);
  expect(await placesHolding(stack, sessionId)).toEqual([]);
  expect(await placesHolding(stack, 'visit-7732')).not.toEqual([]);
}, 240_000);

test('a late session that has no other event holds up no later erasure', async () => {
  const late = view('only', { userId: 'eli', sessionId: 'visit-8840' });
  const erasure = await api.erase('eli');
  await store([late]);
  await until(
    () => stack.sql('SELECT id FROM erasures WHERE sessionHash IS NOT NULL'),
    (rows) => rows.length === 0,
    90_000,
  );
  expect(await eventsOf(erasure, await api.erase('fay'))).toEqual([1, 0]);
}, 240_000);

test('a request that comes while a pass waits for the queue joins that pass', async () => {
  const request = async (userId) => (await api.delete(`/v1/users/${userId}`).expect(202)).body;
  const readMark = () => stack.sql("SELECT value FROM counters WHERE name = 'watermark-marks'");
  stack.proxies.sqs.rule = unreadQueue('events');
  await api.send([view('held', { userId: 'gus' })]);
  const before = await readMark();
  const first = await request('gus');
  await eventually(async () => expect(await readMark()).not.toEqual(before));
  const second = await request('hal');
  stack.proxies.sqs.heal();

  for (const erasure of [first, second]) await api.untilErased(erasure);
  const passes = await stack.sql(
    `SELECT DISTINCT passId FROM erasures WHERE id IN ('${first.id}', '${second.id}')`,
  );
  expect(passes).toHaveLength(1);
}, 240_000);
