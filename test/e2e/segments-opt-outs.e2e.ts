import { until } from '../support/eventually.ts';
import { feedWithCost } from '../support/feed-cost.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });
let service;
beforeAll(async () => {
  service = await stack.serve();
});
// An opt-out segment concerns every feed.
afterEach(async () => {
  stack.proxies.dynamodb.heal();
  for (const { id, optOut } of await service.readAll('/v1/segments', 100))
    if (optOut) await service.patch(`/v1/segments/${id}`, { optOut: false }).expect(200);
});

async function optOut(id, userIds) {
  await service.post('/v1/segments', { id, name: id, optOut: true }).expect(201, /"optOut":true/);
  await service.importList(`@${id}`, userIds);
}

test('an edit of segments changes only the lists that it names', async () => {
  for (const id of ['gold', 'staff']) await service.segment(id);
  await service.campaign('edited', { targeted: true, segments: { exclude: ['staff'] } });
  const after = async (segments) =>
    (await service.patch('/v1/campaigns/edited', { segments }).expect(200)).body.segments;
  expect(await after({ include: ['gold'] })).toEqual({ include: ['gold'], exclude: ['staff'] });
  expect(await after({ exclude: [] })).toEqual({ include: ['gold'], exclude: [] });
  expect(await after(null)).toBeNull();
});

test('an opt-out segment keeps its users from every campaign, with one Query, and fails closed', async () => {
  await service.campaign('before');
  await optOut('unsubscribed', ['ann']);
  await service.campaign('after');
  expect(await feedWithCost(stack, service, 'ann', (text) => text.includes('"ann"'))).toMatchObject({
    ids: [],
    calls: [{ operation: 'Query' }],
  });
  expect(await service.feed('bo')).toEqual(expect.arrayContaining(['before', 'after']));
  await service.post('/v1/campaigns/after/claims', { userId: 'ann' }).expect(409, /excluded/);
  await service.delete('/v1/segments/unsubscribed').expect(409, /optOut/);
  stack.proxies.dynamodb.rule = ({ text }) => (text.includes('-targeting') ? 'lose-request' : undefined);
  expect(await service.read('/v1/users/bo/campaigns')).toEqual({ items: [], degraded: true });
  stack.proxies.dynamodb.heal();

  const then = new Date(stack.now()).toISOString();
  await stack.setClock(stack.now() + 60_000);
  await service.patch('/v1/segments/unsubscribed', { optOut: false }).expect(200);
  expect(await service.reasons('ann', 'after')).toEqual([]);
  expect(await service.reasons('ann', 'after', `?asOf=${then}`)).toEqual(['excluded']);
});

test('an erasure leaves a user in the opt-out segments that hold them, unless it is told not to', async () => {
  await service.campaign('coupon');
  await service.segment('regulars', ['cy', 'dee', 'stayer']);
  await service.post('/v1/campaigns/coupon/claims', { userId: 'cy' }).expect(201);
  await until(
    () => service.readAll('/v1/users/cy/activity', 5),
    ({ length }) => length === 1,
  );
  await optOut('no-ads', ['cy', 'dee', 'returned']);
  await service.importList('@no-ads', ['returned'], 'mode=remove');
  const erasures = await Promise.all([
    service.erase('cy'),
    service.erase('dee', '?keepOptOuts=false'),
    service.erase('returned'),
    service.erase('Cy'),
  ]);
  expect(erasures).toMatchObject([
    { removed: { lists: 1, claims: 1, events: 1 }, kept: ['no-ads'] },
    { removed: { lists: 2, claims: 0, events: 0 }, kept: [] },
    { kept: [] },
    { removed: { lists: 0, claims: 0, events: 0 }, kept: [] },
  ]);
  expect([await service.members('@no-ads', '?version=1'), await service.members('@regulars')]).toEqual([
    ['cy'],
    ['stayer'],
  ]);
  expect([await service.reasons('cy', 'coupon'), await service.reasons('dee', 'coupon')]).toEqual([
    ['excluded'],
    [],
  ]);
});

test('a repeat with the Idempotency-Key gets the first erasure and its counts, and no other user gets them', async () => {
  await service.segment('members', ['eve', 'flo']);
  const erase = (path) => service.delete(`/v1/users/${path}`).set('Idempotency-Key', 'ticket-7');
  const [{ body: first }, { body: twin }] = await Promise.all([
    erase('eve').expect(202),
    erase('eve').expect(202),
  ]);
  expect(twin.id).toBe(first.id);
  await erase('flo').expect(422);
  const done = await until(
    async () => (await erase('eve').expect(202)).body,
    ({ status }) => status === 'done',
    90_000,
  );
  expect(done).toMatchObject({ id: first.id, removed: { lists: 1 } });
  await erase('flo').expect(422);
  await erase('eve?keepOptOuts=false').expect(422);
  expect(await service.members('@members')).toEqual(['flo']);
});

test('a campaign whose users are all excluded says so', async () => {
  await service.segment('barred', ['u1', 'u2', 'u3']);
  await service.campaign('hollow', { targeted: true, segments: { exclude: ['barred'] } });
  const deliveryWith = async (userIds) => {
    await service.importList('hollow', userIds);
    return (await service.read('/v1/campaigns/hollow')).delivery;
  };
  expect([await deliveryWith(['u1', 'u2']), await deliveryWith(['u1', 'u4'])]).toEqual([
    'excluded',
    'serving',
  ]);
});
