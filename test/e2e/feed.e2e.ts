import { eventually, until } from '../support/eventually.ts';
import { THROTTLED } from '../support/proxies.ts';
import { Random, times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });
let service;
beforeAll(async () => {
  service = await stack.serve();
});

/** The feed's calls to DynamoDB while `work` runs. */
async function queriesDuring(work) {
  const queries = [];
  stack.proxies.dynamodb.rule = (call) => void (call.text.includes('-targeting') && queries.push(call));
  await work();
  return queries.map(({ operation, input }) => ({ operation, consistent: input.ConsistentRead ?? false }));
}

test('with no targeted campaign live, it makes no Query', async () => {
  await service.campaign('open', { content: { banner: 'a.png' } });
  await service.campaign('no-audience', { targeted: true });
  expect(await queriesDuring(async () => expect(await service.feed('anyone')).toEqual(['open']))).toEqual([]);
});

test('with one, it makes one half-price Query', async () => {
  await service.campaign('vip', { targeted: true, priority: 5 });
  await service.importList('vip', ['u1', 'a/b ?#%é']);
  const queries = await queriesDuring(async () => expect(await service.feed('u1')).toEqual(['vip', 'open']));
  expect(queries).toEqual([{ operation: 'Query', consistent: false }]);
  expect(await service.metric('feed_read_units_sum')).toBe(0.5);
  expect(await service.feed('a/b ?#%é')).toEqual(['vip', 'open']);
  expect(await service.feed('U1')).toEqual(['open']);
});

test.each([
  ['fails', () => 'lose-request'],
  ['throttles', () => THROTTLED],
  ['does not answer', () => 'hang'],
])('when DynamoDB %s, the answer is the untargeted campaigns, marked degraded', async (_fault, rule) => {
  stack.proxies.dynamodb.rule = rule;
  expect(await service.read('/v1/users/u1/campaigns')).toMatchObject({
    items: [{ id: 'open' }],
    degraded: true,
  });
  stack.proxies.dynamodb.heal();
  await until(
    () => service.feed('u1'),
    (ids) => ids.includes('vip'),
  );
});

test('throttling is counted', async () => {
  expect(await service.metric('dynamodb_throttles_total{table="targeting"}')).toBeGreaterThan(0);
});

test('with SQL down, the feed and spend go on, and the instance stays ready', async () => {
  const app = await service.as('app', 'serve');
  await stack.setSqlReachable(false);
  try {
    await until(
      () => service.metric('snapshot_age_seconds'),
      (seconds) => seconds > 1.5,
    );
    expect(await app.feed('u1')).toEqual(['vip', 'open']);
    expect(await app.spend('open', 's1', '1')).toBe('accepted');
    await service.get('/health/ready').expect(200);
  } finally {
    await stack.setSqlReachable(true);
  }
  await eventually(() => service.campaign('after-outage', { published: false }));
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
  await service.get('/v1/users/u1/campaigns/vip/explanation').expect(200, { visible: true, reasons: [] });
  await service.get('/v1/users/u1/campaigns/nothing/explanation').expect(404);
});

test('it pages past 1 MB, and names oversized and hot partitions', async () => {
  await service.importList('vip', ['whale'], 'mode=add');
  for (let number = 0; number < 6; number++) {
    await stack.dynamo.putItem({
      TableName: stack.name('targeting'),
      Item: { u: { S: 'whale' }, c: { S: `gone${number}#1` }, padding: { S: 'x'.repeat(300_000) } },
    });
  }
  const queries = await queriesDuring(() =>
    until(
      () => service.feed('whale'),
      (ids) => ids.includes('vip'),
    ),
  );
  expect(queries.length).toBeGreaterThan(1);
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
  for (const id of ['open', 'vip']) await service.delete(`/v1/campaigns/${id}`);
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
      started.push(await service.startList(model.id, [...listed], `mode=${mode}&allowShrink=true`));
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
