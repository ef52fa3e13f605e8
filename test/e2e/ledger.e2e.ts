import { until } from '../support/eventually.ts';
import { agreeOn, lookUp, reverse } from '../support/money.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const DAY_MS = 86_400_000;
const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

const dateOf = (instantMs) => new Date(instantMs).toISOString().slice(0, 10);
const later = (ms) => stack.setClock(stack.now() + ms);

/** Moves the clock to noon of the next UTC day, and answers that date. */
async function nextNoon() {
  await stack.setClock((Math.floor(stack.now() / DAY_MS) + 1.5) * DAY_MS);
  return dateOf(stack.now());
}

async function charge(campaignId, id, amount) {
  expect(await service.spendUntilDecided(campaignId, id, amount, 'the-user')).toBe('accepted');
}

test('an id is charged once in 35 days, and the first amount stands', async () => {
  await service.campaign('late');
  await charge('late', 'a/ü', '10');
  const first = await lookUp(service, 'late', 'a/ü');
  expect(first).toEqual({
    id: 'a/ü',
    amount: '10',
    acceptedAt: expect.any(String),
    status: 'charged',
    repeats: 0,
  });
  await service.get('/v1/campaigns/late/spends/A%2F%C3%BC').expect(404);

  await later(17 * 60_000);
  await charge('late', 'a/ü', '10');
  await later(34 * DAY_MS);
  await charge('late', 'a/ü', '25');
  expect(await lookUp(service, 'late', 'a/ü', ({ repeats }) => repeats === 2)).toEqual({
    ...first,
    repeats: 2,
  });
  expect((await agreeOn(service, 'late', '10')).lines).toMatchObject([{ charges: 1 }]);

  await later(2 * DAY_MS);
  await charge('late', 'a/ü', '7');
  await agreeOn(service, 'late', '17');
  expect(await lookUp(service, 'late', 'a/ü')).toMatchObject({ amount: '7', repeats: 0 });
});

test('a reversal frees the total but not the day, once, and its id is not charged again', async () => {
  const day = await nextNoon();
  await service.campaign('refunded', { advertiserId: '=acme', budget: { total: '10', daily: '10' } });
  await charge('refunded', 'a', '6');
  await charge('refunded', 'b', '4');
  // Before the ledger has the charges.
  const reversal = await reverse(service, 'refunded', 'r1', ['a', 'a']);
  expect(reversal).toMatchObject({
    id: 'r1',
    status: 'done',
    amount: '6',
    results: [
      { spendId: 'a', status: 'reversed' },
      { spendId: 'a', status: 'already_reversed' },
    ],
  });
  expect(await reverse(service, 'refunded', 'r1', ['a', 'a'])).toEqual(reversal);
  await service
    .post('/v1/campaigns/refunded/reversals', { id: 'r1', spendIds: ['b'] })
    .expect(409, /id_conflict/);
  expect((await agreeOn(service, 'refunded', '4')).lines).toEqual([
    {
      day,
      campaignId: 'refunded',
      advertiserId: '=acme',
      charged: '10',
      reversed: '6',
      settled: '0',
      net: '4',
      charges: 2,
      campaignName: 'refunded',
    },
  ]);
  expect(await service.budget('refunded')).toMatchObject({ remaining: '6', spentToday: '10' });
  expect(await service.spendUntilDecided('refunded', 'c', '1')).toBe('daily_budget_exhausted');

  const nextDay = await nextNoon();
  await charge('refunded', 'a', '6');
  expect(await lookUp(service, 'refunded', 'a', ({ repeats }) => repeats === 1)).toMatchObject({
    status: 'reversed',
  });
  await service.delete('/v1/campaigns/refunded').expect(204);
  await service
    .post('/v1/campaigns/refunded/reversals', { id: 'r2', spendIds: ['a', 'b', 'never'] })
    .expect(202);
  const second = await reverse(service, 'refunded', 'r2', ['a', 'b', 'never']);
  expect(second.results.map(({ status }) => status)).toEqual(['already_reversed', 'reversed', 'unknown']);
  await agreeOn(service, 'refunded', '0');
  expect(await service.readAll('/v1/campaigns/refunded/reversals', 1)).toEqual([second, reversal]);
  expect((await service.get('/v1/statement/csv?advertiserId=%3Dacme').expect(200)).text).toBe(
    '\ufeffday,campaignId,advertiserId,charged,reversed,settled,net,charges,campaignName\r\n' +
      `${day},refunded,'=acme,10,6,0,4,2,refunded\r\n${nextDay},refunded,'=acme,0,4,0,-4,0,refunded\r\n`,
  );
});

test('a thousand long ids are reversed at once, and one more is refused', async () => {
  await service.campaign('many');
  const spendIds = times(1000, (number) => String(number).padEnd(128, 'x'));
  await service.spendBatch(spendIds.map((id) => ({ id, campaignId: 'many', amount: '0.000001' })));
  expect((await reverse(service, 'many', 'all', spendIds)).amount).toBe('0.001');
  await service
    .post('/v1/campaigns/many/reversals', { id: 'more', spendIds: [...spendIds, 'x'] })
    .expect(400, /at most 1000/);
});

test('a day is the campaign’s own, and is final once it is over', async () => {
  const day = await nextNoon();
  await service.campaign('tokyo', { timeZone: 'Asia/Tokyo', advertiserId: 'first' });
  await charge('tokyo', 'evening', '1');
  const statement = () => service.read(`/v1/statement?campaignId=tokyo&from=${day}&to=${day}`);
  await agreeOn(service, 'tokyo', '1');
  expect((await statement()).final).toBe(false);

  await later(4 * 3_600_000);
  await charge('tokyo', 'morning', '2');
  const closed = await until(statement, ({ final }) => final);
  expect(closed).toMatchObject({ net: '1', lines: [{ day, advertiserId: 'first' }] });
  await reverse(service, 'tokyo', 'r', ['evening']);
  expect(await agreeOn(service, 'tokyo', '2')).toMatchObject({
    final: false,
    lines: [closed.lines[0], { advertiserId: 'first', charged: '2', reversed: '1' }],
  });
  await service.get('/v1/statement?from=2027-02-02&to=2027-02-01').expect(400, /before from/);
  await service.get('/v1/statement?campaignId=none').expect(404);
});

test('a statement of all campaigns is not final while its last day goes on in some zone', async () => {
  // A campaign east of UTC may have spent on the next day already.
  await nextNoon();
  const day = await nextNoon();
  const statement = (query = '') => service.read(`/v1/statement?from=${day}&to=${day}${query}`);
  await later(14 * 3_600_000);
  await until(
    () => stack.sql('SELECT campaignId FROM ledger_accounts WHERE reconcileAt IS NOT NULL'),
    (open) => open.length === 0,
  );
  expect((await statement()).final).toBe(false);
  await service.campaign('honolulu', { timeZone: 'Pacific/Honolulu', advertiserId: 'islands' });
  await charge('honolulu', 'a', '1');
  await agreeOn(service, 'honolulu', '1');
  expect((await statement('&advertiserId=islands')).final).toBe(false);
  await later(11 * 3_600_000);
  expect(await until(statement, ({ final }) => final)).toMatchObject({
    lines: [{ day, advertiserId: 'islands' }],
  });
});

test('spend is accepted by its time for an hour after the campaign has ended or was paused', async () => {
  const endAt = stack.now() + 60_000;
  await service.campaign('ending', { endAt: new Date(endAt).toISOString() });
  await service.campaign('paused');
  await service.campaign('draft', { published: false });
  await later(30_000);
  const whileLive = stack.now() - 1000;
  await service.patch('/v1/campaigns/paused', { published: false }).expect(200);
  await later(60_000);
  const outcomes = (id, atMs) =>
    service.spendBatch(
      ['ending', 'paused', 'draft'].map((campaignId) => ({
        id,
        campaignId,
        amount: '1',
        at: atMs && new Date(atMs).toISOString(),
      })),
    );
  const refused = times(3, () => 'campaign_not_live');
  expect(await outcomes('in-time', whileLive)).toEqual(['accepted', 'accepted', 'campaign_not_live']);
  expect(await outcomes('after', endAt)).toEqual(refused);
  expect(await outcomes('no-time')).toEqual(refused);
  await agreeOn(service, 'ending', '1');
  await later(3_600_000);
  expect(await outcomes('too-late', whileLive)).toEqual(refused);
  await service
    .post('/v1/spend', { id: 's', campaignId: 'ending', amount: '1', at: '2099-01-01T00:00:00Z' })
    .expect(400, /ahead/);
});
