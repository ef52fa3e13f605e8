// Editions, the change log, frequency counts, and redemptions that were given back.
import { until } from '../../../support/eventually.ts';
import { adEvent, untilReasons } from '../../../support/serving.ts';

const RULES = {
  placements: ['home'],
  weight: 3,
  hours: [{ days: ['mon'], from: '09:00', to: '10:00' }],
  advertiserId: 'brand',
};
const REDEMPTION = '/v1/campaigns/edited/claims/early/redemption';
const before = {};

const createOnce = (api) => api.post('/v1/campaigns', { name: 'Once', ...RULES }).set('idempotency-key', 'k');
const show = (deployment, id, userId) =>
  deployment.main.send([adEvent(deployment, 'impression', 'frequent', id, { userId })]);
const explainPast = (api) =>
  api.read(`/v1/users/early/campaigns/paused/explanation?asOf=${before.whileLive}`);

export async function fill(deployment) {
  const { main } = deployment;
  before.ruled = (await createOnce(main).expect(201)).body;
  await main.campaign('paused');
  await main.campaign('edited', { content: { off: 20 } });
  await until(
    () => main.post('/v1/campaigns/edited/claims', { userId: 'early' }),
    ({ ok }) => ok,
  );
  await main.patch('/v1/campaigns/edited', { content: { off: 5 } }).expect(200);
  await main.post(REDEMPTION, { id: 'returned' }).expect(201);
  await main.delete(`${REDEMPTION}/returned`).expect(204);

  await main.campaign('frequent', { frequencyCap: { impressions: 2, per: 'campaign' } });
  await show(deployment, 'once', 'seen-once');
  await show(deployment, 'waiting-1', 'in-queue');
  for (const id of ['first', 'second']) await show(deployment, id, 'seen-twice');
  await untilReasons(main, 'seen-twice', 'frequent', ['frequency_capped']);
}

export async function interrupt(deployment) {
  const { main } = deployment;
  before.whileLive = new Date(deployment.now() - 60_000).toISOString();
  await main.patch('/v1/campaigns/paused', { published: false }).expect(200);
  before.past = await explainPast(main);
}

export async function enqueue(deployment) {
  await show(deployment, 'waiting-2', 'in-queue');
  before.changes = await deployment.main.readAll('/v1/changes', 100);
}

export function check(deployment) {
  const { main } = deployment;

  test('a campaign keeps its serving rules and its Idempotency-Key', async () => {
    expect(await main.read(`/v1/campaigns/${before.ruled.id}`)).toMatchObject(RULES);
    expect((await createOnce(main)).body.id).toBe(before.ruled.id);
  });

  test('the change log has all that it had, in order', async () => {
    const changes = await main.readAll('/v1/changes', 100);
    expect(before.changes.map(({ action }) => action)).toContain('campaign.change');
    expect(changes.slice(-before.changes.length)).toMatchObject(before.changes);
  });

  test('earlier editions explain the past, and say what a coupon was claimed for', async () => {
    expect(before.past.reasons).toEqual([]);
    expect(await explainPast(main)).toEqual(before.past);
    expect(await main.reasons('early', 'paused')).toEqual(['unpublished']);
    expect(await main.readAll('/v1/campaigns/edited/claims', 10)).toMatchObject([
      { status: 'available', contentWhenClaimed: { off: 20 } },
    ]);
  });

  test('a redemption that was given back stays so, and the coupon can be used again', async () => {
    await main.post(REDEMPTION, { id: 'returned' }).expect(409, /redemption_reversed/);
    await main.post(REDEMPTION, { id: 'kept' }).expect(201);
    const activity = await until(
      () => main.readAll('/v1/users/early/activity', 100),
      (items) => items.length === 4,
    );
    expect(activity.map(({ type }) => type)).toEqual([
      'redemption',
      'redemption_reversed',
      'redemption',
      'claim',
    ]);
    expect(await main.panel('summary', { filters: { campaignId: ['edited'] } })).toMatchObject({
      redemptions: 1,
    });
  });

  test('impressions that were counted or in the queue go on towards the cap', async () => {
    expect(await main.reasons('seen-twice', 'frequent')).toEqual(['frequency_capped']);
    await untilReasons(main, 'in-queue', 'frequent', ['frequency_capped']);
    expect(await main.reasons('seen-once', 'frequent')).toEqual([]);
    await show(deployment, 'again', 'seen-once');
    await untilReasons(main, 'seen-once', 'frequent', ['frequency_capped']);
  });
}
