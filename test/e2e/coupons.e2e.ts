import { until } from '../support/eventually.ts';
import { untilReasons } from '../support/serving.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

const claim = (id, userId, api = service) => api.post(`/v1/campaigns/${id}/claims`, { userId });

test('a coupon is tried, used, given back and used again, and analytics counts what stands', async () => {
  await service.campaign('returned');
  const path = '/v1/campaigns/returned/claims/ann/redemption';
  const redeem = (id, query = '') => service.post(`${path}${query}`, { id });
  await redeem('order-1', '?dryRun=true').expect(404);
  await claim('returned', 'ann').expect(201, /"status":"available"/);
  await redeem('order-1', '?dryRun=true').expect(200, /"status":"available"/);
  await service.delete(`${path}/order-1`).expect(404);
  await redeem('order-1').expect(201, /"status":"redeemed"/);
  await redeem('order-2', '?dryRun=true').expect(409, /already_redeemed/);

  await service.delete(`${path}/order-1`).expect(204);
  await redeem('order-1').expect(409, /redemption_reversed/);
  await redeem('order-2').expect(201);
  await service.delete(`${path}/order-1`).expect(204);
  const reader = await service.as('support', 'read');
  expect((await reader.read('/v1/users/ann/claims')).items).toMatchObject([{ status: 'redeemed' }]);
  const { items } = await until(
    () => reader.read('/v1/users/ann/activity'),
    (page) => page.items.length === 4,
  );
  expect(items.map(({ type }) => type)).toEqual(['redemption', 'redemption_reversed', 'redemption', 'claim']);
  expect(await service.panel('summary', { filters: { campaignId: ['returned'] } })).toMatchObject({
    claims: 1,
    redemptions: 1,
  });
});

test('a claim keeps the content that it was made under, and expires with its campaign', async () => {
  await service.campaign('edited', { content: { off: 20 } });
  expect((await claim('edited', 'early').expect(201)).body).not.toHaveProperty('contentWhenClaimed');
  await service.patch('/v1/campaigns/edited', { content: { off: 5 } }).expect(200);
  await claim('edited', 'late').expect(201);
  await service.delete('/v1/campaigns/edited').expect(204);
  const { items } = await service.read('/v1/campaigns/edited/claims');
  expect(items.map(({ status, contentWhenClaimed }) => [status, contentWhenClaimed])).toEqual([
    ['expired', undefined],
    ['expired', { off: 20 }],
  ]);
  await service
    .post('/v1/campaigns/edited/claims/early/redemption?dryRun=true', { id: 'o' })
    .expect(409, /archived/);
});

test('a restock holds on another instance as soon as it is answered', async () => {
  const other = await stack.serve({ role: 'api' });
  await service.campaign('restocked', { stock: 0 });
  for (let stock = 1; stock <= 8; stock++) {
    await claim('restocked', `u${stock}`, other).expect(409, /sold_out/);
    await service.patch('/v1/campaigns/restocked', { stock }).expect(200);
    await claim('restocked', `u${stock}`, other).expect(201);
  }
  await other.stop();
});

test('a coupon is suspended while its campaign is paused', async () => {
  await service.campaign('paused');
  await claim('paused', 'pat').expect(201);
  for (const [published, status] of [
    [false, 'suspended'],
    [true, 'available'],
  ]) {
    await service.patch('/v1/campaigns/paused', { published }).expect(200);
    expect(await service.readAll('/v1/users/pat/claims', 5)).toMatchObject([{ status }]);
  }
});

test('a campaign leaves the feed of a user who has used its coupon, and returns when that is given back', async () => {
  await service.campaign('used-up');
  await claim('used-up', 'uma').expect(201);
  const path = '/v1/campaigns/used-up/claims/uma/redemption';
  for (const id of ['order-1', 'order-2']) {
    await service.post(path, { id }).expect(201);
    await untilReasons(service, 'uma', 'used-up', ['redeemed']);
    expect(await service.feed('uma')).not.toContain('used-up');
    expect(await service.feed('other')).toContain('used-up');
    await service.delete(`${path}/${id}`).expect(204);
    await untilReasons(service, 'uma', 'used-up', []);
  }
});
