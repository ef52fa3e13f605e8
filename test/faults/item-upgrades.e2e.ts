// Database: sqlite
// The upgrade tests have items that the releases really wrote. These hold an upgrade's writes, to race them.
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });

const NO_SUCH_TABLE = {
  status: 400,
  json: { __type: 'com.amazonaws.dynamodb.v20120810#ResourceNotFoundException', message: 'Not found' },
};

const claimKey = (campaignId, userId) => ({ userId: { S: userId }, campaignId: { S: campaignId } });

async function stored(table, Key) {
  return (await stack.dynamo.getItem({ TableName: stack.name(table), Key, ConsistentRead: true })).Item;
}

function change(table, Key, UpdateExpression, ExpressionAttributeValues) {
  const TableName = stack.name(table);
  return stack.dynamo.updateItem({ TableName, Key, UpdateExpression, ExpressionAttributeValues });
}

/** Claims that look as 0.1.0 left them once they were redeemed. */
async function storeOldClaims(campaignId, userIds) {
  const service = await stack.serve();
  await service.campaign(campaignId);
  for (const userId of userIds)
    await service.post(`/v1/campaigns/${campaignId}/claims`, { userId }).expect(201);
  await service.stop();
  for (const userId of userIds)
    await change(
      'claims',
      claimKey(campaignId, userId),
      'SET redemptionId = :id, redeemedAt = claimedAt REMOVE eventId, unsentShard',
      { ':id': { S: 'order' } },
    );
  await stack.sql("INSERT INTO pending_upgrades (name) VALUES ('claim-items')");
}

/** Holds the first write that `isHeld` picks, until it is released. */
function holdWrite(isHeld) {
  const [begun, released] = [Promise.withResolvers(), Promise.withResolvers()];
  stack.proxies.dynamodb.rule = (call) => {
    if (!isHeld(call)) return undefined;
    stack.proxies.dynamodb.heal();
    begun.resolve();
    return released.promise;
  };
  return { begun: begun.promise, release: () => released.resolve() };
}

const isClaimRewrite = ({ text }) => text.includes('attribute_not_exists(eventId)');
const untilUpgraded = () =>
  until(async () => (await stack.sql('SELECT * FROM pending_upgrades')).length === 0);

test('a claim that is given back while it is being rewritten stays given back', async () => {
  await storeOldClaims('returned', ['ann']);
  const write = holdWrite(isClaimRewrite);
  const service = await stack.serve();
  await write.begun;
  await service.delete('/v1/campaigns/returned/claims/ann/redemption/order').expect(204);
  write.release();
  await untilUpgraded();

  await service.stop();
  await service.start();
  await service
    .post('/v1/campaigns/returned/claims/ann/redemption', { id: 'order' })
    .expect(409, /redemption_reversed/);
  await service.stop();
});

test('a claim that is erased while it is being rewritten does not come back', async () => {
  await storeOldClaims('erased', ['bob']);
  const write = holdWrite(isClaimRewrite);
  const service = await stack.serve();
  await write.begun;
  await service.delete('/v1/users/bob').expect(202);
  await until(async () => (await stored('claims', claimKey('erased', 'bob'))) === undefined);
  write.release();
  await untilUpgraded();
  expect(await stored('claims', claimKey('erased', 'bob'))).toBeUndefined();
  await service.stop();
});

test('the rewriting of claims goes on from its checkpoint after a kill, and leaves none out', async () => {
  const userIds = times(40, (number) => `user-${number}`);
  await storeOldClaims('many', userIds);
  let rewrites = 0;
  const write = holdWrite((call) => isClaimRewrite(call) && ++rewrites === 30);
  const service = await stack.serve();
  await write.begun;
  await service.stop('SIGKILL');

  const segments = [];
  stack.proxies.dynamodb.rule = (call) => {
    if (call.operation === 'Scan' && call.input.TotalSegments) segments.push(call.input.Segment);
  };
  await service.start();
  await untilUpgraded();
  expect(segments[0]).toBeGreaterThan(0);

  await service.stop();
  await service.start();
  const claims = await service.readAll('/v1/campaigns/many/claims', 100);
  expect(claims.filter(({ redeemedAt }) => redeemedAt !== null)).toHaveLength(userIds.length);
  await service.stop();
});

test('a cap that is changed while its budget is being rewritten stands', async () => {
  const service = await stack.serve();
  await service.campaign('capped', { budget: { total: '10' } });
  await service.stop();
  const key = { campaignId: { S: 'capped' } };
  await change('budgets', key, 'REMOVE staleThrough, adjustment, adjustedIn');
  await stack.dynamo.putItem({
    TableName: stack.name('budgets'),
    Item: { ...(await stored('budgets', key)), format: { N: '2' } },
  });
  await stack.sql("INSERT INTO pending_upgrades (name) VALUES ('budget-items')");

  const write = holdWrite(({ operation, text }) => operation === 'PutItem' && text.includes('"capped"'));
  await service.start();
  await write.begun;
  await service.patch('/v1/campaigns/capped/budget', { total: '20' }).expect(200);
  write.release();
  await untilUpgraded();

  await service.stop();
  await service.start();
  expect(await service.budget('capped')).toMatchObject({ total: '20' });
  await service.stop();
});

test.each([
  ['budget-items', 'budgets'],
  ['claim-items', 'claims'],
])('the upgrade %s waits while its table is missing', async (name, table) => {
  await stack.sql('INSERT INTO pending_upgrades (name) VALUES (?)', [name]);
  stack.proxies.dynamodb.rule = (call) =>
    call.operation === 'Scan' && call.input.TotalSegments && call.input.TableName === stack.name(table)
      ? NO_SUCH_TABLE
      : undefined;
  const service = await stack.serve();
  await service.child.waitFor(/"kind":"upgrades".*job interrupted, and will be tried again/);
  expect(await stack.sql('SELECT name FROM pending_upgrades')).toEqual([{ name }]);

  stack.proxies.dynamodb.heal();
  await untilUpgraded();
  await service.stop();
});
