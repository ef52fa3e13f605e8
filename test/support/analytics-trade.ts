import { eventually, until } from './eventually.ts';
import { reverse } from './money.ts';
import { times } from './random.ts';

const DAY_MS = 86_400_000;
const PRICE = 400_000n;
export const TRADED_CAMPAIGNS = ['coupon', 'priced'];

/**
 * Two days of coupons and charges, made through the API and told to the model. The second day gives back more than
 * it takes, so its redemptions and its spend are negative. Answers the two dates.
 */
export async function trade(stack, service, model, random, values) {
  // The model knows an event's time only roughly. Just after ten, that leaves it in the same bucket and date in every zone.
  const opening = Math.ceil(stack.now() / DAY_MS) * DAY_MS + 10 * 3_600_000 + 1000;
  const dates = [opening, opening + DAY_MS].map((ms) => new Date(ms).toISOString().slice(0, 10));
  const note = (type, campaignId, more) =>
    model.add({ id: `t${model.size}`, type, campaignId, atMs: stack.now(), device: 'unknown', ...more });
  const redemptionOf = (userId) => `/v1/campaigns/coupon/claims/${userId}/redemption`;

  async function redeem(userId, id) {
    await service.post(redemptionOf(userId), { id }).expect(201);
    note('redemption', 'coupon', { userId });
  }

  async function spend(id, userId) {
    const micros = BigInt(random.int(1, 9) * 10_000);
    expect(await service.spendUntilDecided('priced', id, `0.0${micros / 10_000n}`, userId)).toBe('accepted');
    note('spend', 'priced', { userId, micros });
    return { spendId: id, micros };
  }

  async function click(id, userId) {
    const [device, domain, url, category] = ['device', 'domain', 'url', 'category'].map((field) =>
      random.pick(values[field]),
    );
    const at = new Date(stack.now()).toISOString();
    const sent = { id, type: 'click', at, campaignId: 'priced', userId, device, category };
    await until(
      () => service.post('/v1/events', { items: [{ ...sent, url: `https://${domain}${url}` }] }),
      ({ body }) => body.charges[0].status === 'accepted',
    );
    const dimensions = { device, domain, url, category };
    note('click', 'priced', { userId, ...dimensions });
    await service.send([{ ...sent, id: `${id}-again`, url: `https://${domain}${url}` }]);
    note('invalid_click', 'priced', { userId, ...dimensions });
    note('spend', 'priced', { userId, micros: PRICE, ...dimensions });
    return { spendId: `click:${id}`, micros: PRICE, dimensions };
  }

  /** Spends and coupons reach analytics through outboxes, some time after they were answered. */
  function untilCounted(date) {
    const params = { period: { from: date, to: date }, timeZone: 'UTC' };
    return eventually(async () => {
      const summary = await service.panel('summary', params);
      expect(summary).toMatchObject(model.answer('summary', params));
      return summary;
    });
  }

  await stack.setClock(opening);
  await service.campaign('coupon');
  await service.campaign('priced', { price: { per: 'click', amount: '0.4' }, budget: { total: '100' } });
  const users = times(6, (number) => `u${number}`);
  const charges = [];
  for (const userId of users) {
    await service.post('/v1/campaigns/coupon/claims', { userId }).expect(201);
    note('claim', 'coupon', { userId });
    await redeem(userId, 'first-order');
    charges.push(await spend(`spend-${userId}`, userId), await click(`click-${userId}`, userId));
  }
  await untilCounted(dates[0]);

  await stack.setClock(opening + DAY_MS);
  for (const userId of users.slice(0, 4)) {
    await service.delete(`${redemptionOf(userId)}/first-order`).expect(204);
    note('redemption_reversed', 'coupon', { userId });
  }
  await redeem(users[0], 'second-order');
  await spend('next-day', users[5]);
  const reversed = charges.slice(0, 7);
  await reverse(
    service,
    'priced',
    'refund',
    reversed.map(({ spendId }) => spendId),
  );
  for (const { micros, dimensions } of reversed) note('spend', 'priced', { micros: -micros, ...dimensions });
  expect(await untilCounted(dates[1])).toMatchObject({ redemptions: -3, spend: expect.stringMatching(/^-/) });
  return dates;
}
