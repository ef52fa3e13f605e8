import { eventually, until } from '../../../support/eventually.ts';

const before = {};

const claim = (api, id, userId) => api.post(`/v1/campaigns/${id}/claims`, { userId });
const redeem = (api, id, userId, order) =>
  api.post(`/v1/campaigns/${id}/claims/${userId}/redemption`, { id: order });
const claimsCounted = async (api, id) =>
  (await api.panel('summary', { filters: { campaignId: [id] } })).claims;

/** A claim that meets a slow store answers 503, and is repeated. */
async function claimAll(api, id, userIds) {
  for (const userId of userIds)
    await until(
      () => claim(api, id, userId),
      ({ ok }) => ok,
    );
}

export async function fill({ main }) {
  for (const [id, stock] of Object.entries({ coupon: 5, 'last-units': 2, 'sold-out': 1, redeemable: null }))
    await main.campaign(id, { stock });
  await claimAll(main, 'coupon', ['holder', 'redeemer']);
  await redeem(main, 'coupon', 'redeemer', 'order-1').expect(201);
  await main.campaign('returnable');
  await claimAll(main, 'returnable', ['buyer']);
  await redeem(main, 'returnable', 'buyer', 'order-4').expect(201);
  await claimAll(main, 'last-units', ['first']);
  await main.patch('/v1/campaigns/last-units', { stock: 3 }).expect(200);
  await claimAll(main, 'sold-out', ['first']);
  await claim(main, 'sold-out', 'second').expect(409);
  await claimAll(main, 'redeemable', ['first']);
  await eventually(async () => expect(await claimsCounted(main, 'coupon')).toBe(2));
}

/** Without workers, this claim's event stays unsent. */
export async function enqueue({ main }) {
  await claimAll(main, 'coupon', ['latecomer']);
  before.ofCampaign = await until(
    () => main.readAll('/v1/campaigns/coupon/claims', 100),
    (claims) => claims.length === 3,
  );
  before.ofUser = await main.readAll('/v1/users/redeemer/claims', 100);
}

export function check({ main }) {
  test('claims, redemptions and stock are as they were', async () => {
    expect(await main.readAll('/v1/campaigns/coupon/claims', 2)).toMatchObject(before.ofCampaign);
    expect(await main.readAll('/v1/users/redeemer/claims', 100)).toMatchObject(before.ofUser);
    expect(before.ofUser).toMatchObject([{ campaignId: 'coupon', redeemedAt: expect.any(String) }]);
    expect(await main.read('/v1/campaigns/coupon/stock')).toMatchObject({ claimed: 3, remaining: 2 });
  });

  test('a coupon is neither claimed nor redeemed a second time', async () => {
    await claim(main, 'coupon', 'holder').expect(200);
    await redeem(main, 'coupon', 'redeemer', 'order-1').expect(200);
    await redeem(main, 'coupon', 'redeemer', 'order-2').expect(409);
  });

  test('a coupon that was used keeps its campaign out of the feed', async () => {
    await until(
      () => main.reasons('redeemer', 'coupon'),
      (reasons) => reasons.includes('redeemed'),
    );
    expect(await main.reasons('holder', 'coupon')).not.toContain('redeemed');
  });

  test('a coupon that was claimed can be redeemed', async () => {
    await redeem(main, 'redeemable', 'first', 'order-3').expect(201);
  });

  test('exactly the remaining stock can be claimed', async () => {
    await claimAll(main, 'last-units', ['second', 'third']);
    await claim(main, 'last-units', 'fourth').expect(409, /sold_out/);
    await claim(main, 'sold-out', 'second').expect(409, /sold_out/);
  });

  test('an earlier redemption is counted, and can be given back', async () => {
    const redemptions = async () =>
      (await main.panel('summary', { filters: { campaignId: ['returnable'] } })).redemptions;
    await until(redemptions, (count) => count === 1);
    await main.delete('/v1/campaigns/returnable/claims/buyer/redemption/order-4').expect(204);
    await redeem(main, 'returnable', 'buyer', 'order-4').expect(409, /redemption_reversed/);
    await until(redemptions, (count) => count === 0);
  });

  test('analytics counts each claim once, the unsent one too', async () => {
    await eventually(async () => expect(await claimsCounted(main, 'coupon')).toBe(3));
  });
}
