import { eventually, until } from '../support/eventually.ts';
import { feedWithCost } from '../support/feed-cost.ts';
import { Random, times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });
let service;
beforeAll(async () => {
  service = await stack.serve();
});
// Tests compare whole feeds, so each leaves no campaign behind.
afterEach(async () => {
  for (const { id } of await service.readAll('/v1/campaigns', 100))
    await service.delete(`/v1/campaigns/${id}`).expect(204);
});

test('with no targeted campaign live, it makes no Query', async () => {
  await service.campaign('open', { content: { banner: 'a.png' } });
  await service.campaign('no-audience', { targeted: true });
  expect(await feedWithCost(stack, service, 'anyone')).toEqual({ ids: ['open'], calls: [], units: [0, 0] });
});

test('with a targeted campaign live, it makes one half-price Query', async () => {
  await service.campaign('everyone');
  await service.campaign('vip', { targeted: true, priority: 5 });
  await service.importList('vip', ['u1', 'a/b ?#%é']);
  expect(await feedWithCost(stack, service, 'u1')).toEqual({
    ids: ['vip', 'everyone'],
    calls: [{ operation: 'Query', consistent: false }],
    units: [0.5, 0.5],
  });
  expect(await service.feed('a/b ?#%é')).toEqual(['vip', 'everyone']);
  expect(await service.feed('U1')).toEqual(['everyone']);
});

test('only manage and read may look at another time', async () => {
  const path = '/v1/users/u1/campaigns?at=2030-01-01T00:00:00Z';
  await (await service.as('app', 'serve')).get(path).expect(403);
  await (await service.as('staff', 'read')).get(path).expect(200);
});

test('the explanation gives every reason', async () => {
  await service.campaign('hidden', {
    published: false,
    targeted: true,
    beginAt: '2099-01-01',
    stock: 0,
    budget: { total: '0', daily: '0' },
  });
  await service.delete('/v1/campaigns/hidden');
  expect(await service.reasons('u1', 'hidden')).toEqual([
    'unpublished',
    'not_started',
    'archived',
    'not_in_audience',
    'budget_exhausted',
    'daily_budget_exhausted',
    'sold_out',
  ]);
  await service.campaign('shown', { targeted: true });
  await service.importList('shown', ['u1']);
  await service.get('/v1/users/u1/campaigns/shown/explanation').expect(200, { visible: true, reasons: [] });
  await service.get('/v1/users/u1/campaigns/nothing/explanation').expect(404);
});

test('it pages past 1 MB, and names oversized and hot partitions', async () => {
  await service.campaign('last-row', { targeted: true });
  await service.importList('last-row', ['whale']);
  for (let number = 0; number < 6; number++) {
    await stack.dynamo.putItem({
      TableName: stack.name('targeting'),
      Item: {
        u: { S: 'whale' },
        c: { S: `gone${number}#1` },
        m: { BOOL: true },
        padding: { S: 'x'.repeat(300_000) },
      },
    });
  }
  const { calls } = await until(
    () => feedWithCost(stack, service, 'whale'),
    ({ ids }) => ids.includes('last-row'),
  );
  expect(calls.length).toBeGreaterThan(1);
  await eventually(async () => {
    await Promise.all(times(150, () => service.feed('robot')));
    expect(await service.read('/v1/diagnostics/partitions')).toMatchObject({
      oversized: [{ userId: 'whale', rows: 7 }],
      hot: [{ userId: 'robot' }],
    });
  });
  expect(await service.metric('feed_costly_partitions_total{kind="hot"}')).toBeGreaterThan(0);
});

test('over random campaigns, imports and times, it equals a plain model', async () => {
  const random = new Random(4);
  const users = ['00123', '123', 'Ab', 'ab', '=1+1', 'ユーザー', ...times(6, (index) => `u${index}`)];
  const hour = (number) => new Date(Date.UTC(2030, 0, 1, number)).toISOString();
  const models = times(16, (index) => {
    const begin = random.int(0, 6);
    const end = random.chance(0.3) ? Infinity : begin + random.int(1, 6);
    return {
      id: `${random.pick(['a', 'B', '_'])}${index}`,
      priority: random.int(-1, 1),
      published: random.chance(0.85),
      targeted: random.chance(0.75),
      begin,
      end,
      audience: new Set(),
    };
  });
  for (const { id, priority, published, targeted, begin, end } of models) {
    await service.campaign(id, {
      priority,
      published,
      targeted,
      beginAt: hour(begin),
      endAt: end === Infinity ? null : hour(end),
    });
  }
  for (let round = 0; round < 3; round++) {
    const started = [];
    for (const model of times(12, () => random.pick(models))) {
      const [mode, listed] = [
        random.pick(['replace', 'add', 'remove']),
        new Set(users.filter(() => random.chance(0.4))),
      ];
      started.push(
        await service.startList(model.id, [...listed], `mode=${mode}&allowShrink=true&allowUntargeted=true`),
      );
      model.audience = {
        replace: listed,
        add: model.audience.union(listed),
        remove: model.audience.difference(listed),
      }[mode];
    }
    for (const one of started) expect((await service.ended(one)).status).toBe('done');
    for (const [user, at] of times(60, () => [random.pick(users), random.int(0, 12)])) {
      const expected = models
        .filter(
          ({ published, begin, end, targeted, audience }) =>
            published && begin <= at && at < end && (!targeted || audience.has(user)),
        )
        .sort((first, second) => second.priority - first.priority || (first.id < second.id ? -1 : 1));
      expect(await service.feed(user, `?at=${hour(at)}`)).toEqual(expected.map(({ id }) => id));
    }
  }
});
