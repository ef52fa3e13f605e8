import { until } from '../support/eventually.ts';
import { placesHolding } from '../support/stored-text.ts';
import { checkAreasOf, fillWith, untilUpgraded } from './areas.ts';
import { Deployment } from './deployment.ts';

const deployment = new Deployment();
const { main } = deployment;

beforeAll(async () => {
  await fillWith('0.1.0', deployment);
  await deployment.upgrade();
}, 900_000);

afterAll(() => deployment.remove());

// These follow one upgrade from its start, and so are one test.
test('answers are right before and during the upgrades, which survive a kill and keep no erased user', async () => {
  const activityOf = (userId) => main.readAll(`/v1/users/${userId}/activity`, 1);
  const pages = (day) => main.panel('articles', { period: { from: day, to: day } });

  // Without a worker no upgrade runs, so each file is brought up to date by its first reader.
  await main.start({ role: 'api' });
  await main.child.waitFor(/"catalog-files":0.*old data is being upgraded/);
  expect(await main.metric('upgrades_pending{upgrade="catalog-files"}')).toBe(1);
  expect((await pages('2024-03-01')).list.map(({ views }) => views)).toEqual([2, 2, 2]);
  expect(await main.panel('summary', { filters: { campaignId: ['credited'] } })).toMatchObject({
    spend: '11',
  });
  const [saved] = await main.readAll('/v1/reports/queries?status=processed', 10);
  expect((await main.query(saved)).endpoints[0].result).toMatchObject({ views: 1, refunds: '0' });
  const activity = await activityOf('leaver');
  expect(activity).toHaveLength(1);
  const erasure = (await main.delete('/v1/users/leaver').expect(202)).body;
  expect(await placesHolding(deployment, 'leaver')).toContainEqual(expect.stringMatching(/^file:rollups/));
  await main.kill();

  // The worker is killed when it has written an item under its new key, and not yet deleted the old one.
  await main.start({ holding: [/^BatchWriteItem.*activity.*DeleteRequest.*leaver/] });
  const query = {
    TableName: deployment.name(`activity-${activity[0].at.slice(0, 7)}`),
    KeyConditionExpression: 'userId = :user',
    ExpressionAttributeValues: { ':user': { S: 'leaver' } },
  };
  await until(
    () => deployment.dynamo.query(query),
    ({ Count }) => Count === 2,
  );
  expect(await activityOf('leaver')).toEqual(activity);
  expect(await main.read(`/v1/erasures/${erasure.id}`)).toMatchObject({ status: 'queued' });
  await main.kill();

  await main.start();
  await untilUpgraded(deployment);
  await main.child.waitFor(/"upgrade":"activity-keys".*an upgrade of old data has ended/);
  await main.untilErased(erasure, 180_000);
  expect(await placesHolding(deployment, 'leaver')).toEqual([]);
}, 300_000);

describe('afterwards', () => {
  beforeAll(() => main.start());

  checkAreasOf('0.1.0', deployment);
});
