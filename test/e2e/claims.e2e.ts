import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { believeClock } from '../support/retention.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

const claim = (id, userId, instance = service) => instance.post(`/v1/campaigns/${id}/claims`, { userId });
const redeem = (id, userId, redemption) =>
  service.post(`/v1/campaigns/${id}/claims/${userId}/redemption`, { id: redemption });
const stock = (id) => service.read(`/v1/campaigns/${id}/stock`);

test('one claim a user, until the stock runs out and the campaign leaves the feed', async () => {
  await service.campaign('two', { stock: 2 });
  const racing = await Promise.all(times(8, () => claim('two', '__proto__')));
  expect(racing.filter(({ status }) => status === 201)).toHaveLength(1);
  expect(new Set(racing.map(({ text }) => text)).size).toBe(1);
  await claim('two', 'u2').expect(201);
  await until(
    () => service.feed('u3'),
    (ids) => !ids.includes('two'),
  );
  expect((await claim('two', 'u3').expect(409)).body.code).toBe('sold_out');
  await claim('two', '__proto__').expect(200, racing[0].body);
  expect(await stock('two')).toEqual({ stock: 2, claimed: 2, remaining: 0 });
});

test('a stock change takes effect at once, up, down and to no limit', async () => {
  const setStock = (units) => service.patch('/v1/campaigns/changing', { stock: units }).expect(200);
  await service.campaign('changing', { stock: 2 });
  for (const userId of ['u1', 'u2']) await claim('changing', userId).expect(201);
  await until(
    () => service.feed('u3'),
    (ids) => !ids.includes('changing'),
  );
  await setStock(4);
  expect(await service.feed('u3')).toContain('changing');
  await claim('changing', 'u3').expect(201);
  await setStock(1);
  await claim('changing', 'u4').expect(409);
  expect(await stock('changing')).toEqual({ stock: 1, claimed: 3, remaining: 0 });
  await setStock(null);
  await claim('changing', 'u4').expect(201);
  expect(await stock('changing')).toEqual({ stock: null, claimed: 4, remaining: null });
});

test('a lowered stock holds on an instance that has not heard of it', async () => {
  const other = await stack.serve({ role: 'api' });
  await service.campaign('lowered', { stock: 100 });
  await claim('lowered', 'u1', other).expect(201);
  await service.patch('/v1/campaigns/lowered', { stock: 1 }).expect(200);
  expect((await claim('lowered', 'u2', other).expect(409)).body.code).toBe('sold_out');
  expect(await service.feed('u2')).not.toContain('lowered');
  await other.stop();
});

test('a user who does not see the campaign cannot claim it', async () => {
  await service.campaign('members', { targeted: true, beginAt: '2099-01-01' });
  expect((await claim('members', 'u1').expect(409)).body).toMatchObject({
    code: 'not_eligible',
    reasons: ['not_started', 'not_in_audience'],
  });
  await claim('nothing', 'u1').expect(404);
});

test('one redemption a claim, while the campaign is live', async () => {
  await service.campaign('coupon');
  await redeem('coupon', 'u1', 'order-1').expect(404);
  for (const userId of ['u1', 'u2']) await claim('coupon', userId).expect(201);
  const racing = await Promise.all(times(5, (number) => redeem('coupon', 'u1', `order-${number}`)));
  const winner = racing.findIndex(({ status }) => status === 201);
  expect(racing.filter(({ body }) => body.code === 'already_redeemed')).toHaveLength(4);
  expect(racing[winner].body).toMatchObject({
    campaignId: 'coupon',
    userId: 'u1',
    redeemedAt: expect.any(String),
  });

  await service.patch('/v1/campaigns/coupon', { published: false });
  await redeem('coupon', 'u1', `order-${winner}`).expect(200, racing[winner].body);
  await claim('coupon', 'u1').expect(200, racing[winner].body);
  expect((await redeem('coupon', 'u2', 'order-9').expect(409)).body.reasons).toEqual(['unpublished']);
});

test('lists go newest first, and a new claim does not shift their pages', async () => {
  for (let number = 0; number < 5; number++) {
    await service.campaign(`list${number}`);
    await stack.setClock(stack.now() + 1000);
    await claim(`list${number}`, 'collector');
    await claim('list0', `fan${number}`);
  }
  const claims = await service.readAll('/v1/users/collector/claims', 2);
  expect(claims.map(({ campaign }) => campaign.name)).toEqual(['list4', 'list3', 'list2', 'list1', 'list0']);
  expect(
    await service.readAll(
      `/v1/users/collector/claims?from=${claims[3].claimedAt}&to=${claims[1].claimedAt}`,
      1,
    ),
  ).toEqual(claims.slice(2, 4));

  const first = await service.read('/v1/campaigns/list0/claims?limit=2');
  await claim('list0', 'latecomer');
  const second = await service.read(`/v1/campaigns/list0/claims?limit=2&cursor=${first.nextCursor}`);
  expect([...first.items, ...second.items].map(({ userId }) => userId)).toEqual([
    'fan4',
    'fan3',
    'fan2',
    'fan1',
  ]);
});

test('activity pages across months, once for each event, and a month is dropped after 13', async () => {
  const daysAgo = (days) => new Date(stack.now() - days * 86_400_000).toISOString();
  const event = (id, type, days, more) => ({ id, type, at: daysAgo(days), userId: 'shopper', ...more });
  const bought = event('b', 'conversion', 45, { value: '12.50', url: 'https://shop.example.com/cart?x=1' });
  await service.send([
    event('a', 'click', 1),
    bought,
    event('c', 'click', 200),
    event('v', 'view', 2),
    event('too-old', 'click', 430),
  ]);
  await service.send([bought]);
  await service.campaign('claimed');
  await claim('claimed', 'shopper').expect(201);
  const activity = await until(
    () => service.readAll('/v1/users/shopper/activity', 1),
    (events) => events.length === 4,
  );
  expect(activity).toMatchObject([
    { type: 'claim', campaignId: 'claimed' },
    { id: 'a' },
    { id: 'b', value: '12.5', domain: 'shop.example.com', url: '/cart' },
    { id: 'c' },
  ]);
  expect(
    await service.readAll(`/v1/users/shopper/activity?from=${daysAgo(100)}&to=${daysAgo(10)}`, 5),
  ).toEqual([activity[2]]);

  const tableOf = (days) => stack.name(`activity-${daysAgo(days).slice(0, 7)}`);
  const [expiring, coming] = [tableOf(200), tableOf(-275)];
  await service.stop();
  await stack.setClock(stack.now() + 260 * 86_400_000);
  await believeClock(stack);
  await service.start();
  const tables = async () =>
    (await stack.dynamo.listTables({ ExclusiveStartTableName: stack.name('') })).TableNames;
  await until(tables, (names) => !names.includes(expiring) && names.includes(coming));
  expect(await service.readAll('/v1/users/shopper/activity', 5)).toEqual(activity.slice(0, 3));
});
