import { eventually, until } from '../support/eventually.ts';
import { THROTTLED } from '../support/proxies.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });
let service;
beforeAll(async () => {
  service = await stack.serve();
  await service.campaign('open');
  await service.campaign('vip', { targeted: true, priority: 5 });
  await service.importList('vip', ['u1']);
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

test('throttling is counted', async () => {
  const throttles = () => service.metric('dynamodb_throttles_total{table="targeting"}');
  const before = await throttles();
  stack.proxies.dynamodb.rule = () => THROTTLED;
  await service.read('/v1/users/u1/campaigns');
  await until(throttles, (count) => count > before);
});
