import { eventually, until } from '../../../support/eventually.ts';
import { agreeOn, lookUp, reverse } from '../../../support/money.ts';
import { chargesOf } from '../../../support/serving.ts';
import { SLOW_FLUSH, charge, leaveSpendUnderWay, settle } from '../spend-steps.ts';

const CAPS = { total: '100', daily: '80' };
const CAMPAIGNS = [
  'filed',
  'capped',
  'credited',
  'credit-due',
  'settled',
  'silent',
  'queued',
  'journaled',
  'reused',
];
const before = {};

function expectBudget(api, id, figures) {
  return eventually(async () => expect(await api.budget(id)).toMatchObject(figures));
}

/** The budget and analytics both come to `spent`, with no money left on lease. */
async function expectSpent(api, id, spent) {
  await expectBudget(api, id, { spent, spentToday: spent, leased: '0', unconfirmed: '0' });
  await eventually(async () =>
    expect(await api.panel('summary', { filters: { campaignId: [id] } })).toMatchObject({ spend: spent }),
  );
}

export async function fill(deployment) {
  const { main } = deployment;
  for (const id of CAMPAIGNS) await main.campaign(id, { budget: CAPS });
  await main.campaign('paced', { budget: { daily: '24', pacing: 'even' } });
  const other = await deployment.server('other').start(SLOW_FLUSH);

  await charge(main, 'filed', 'a', '12.5');
  await charge(main, 'filed', 'b', '0.000001');
  await charge(main, 'capped', 'a', '79');
  await charge(main, 'reused', 'a', '1');
  for (const id of ['credited', 'credit-due']) await charge(main, id, 'twice', '10');
  await charge(other, 'credited', 'twice', '10');
  await charge(other, 'credited', 'once', '1');
  await other.flush();
  await expectBudget(main, 'credited', { spent: '11' });
  await expectSpent(main, 'credit-due', '10');

  main.holdCalls(/^(Put|Update)Item.*credit-due/);
  await charge(other, 'credit-due', 'twice', '10');
  await other.stop();
  await until(
    () => deployment.sql('SELECT campaignId FROM repeated_charges'),
    (rows) => rows.length === 1 && rows[0].campaignId === 'credit-due',
  );
  await expectBudget(main, 'credit-due', { spent: '20' });
  await expectSpent(main, 'filed', '12.500001');

  await other.start(SLOW_FLUSH);
  for (const id of ['settled', 'silent']) await charge(other, id, 'a', '1');
  await other.kill();
}

export async function interrupt({ main }) {
  before.silent = await main.budget('silent');
  before.settled = await settle(main, 'settled');
  expect(Number(before.silent.unconfirmed)).toBeGreaterThan(1);
}

export async function enqueue({ main }) {
  await leaveSpendUnderWay(main);
  expect(Number((await main.budget('journaled')).spent)).toBeLessThan(5.25);
}

/** The ledger takes in the earlier spend. */
export async function carryOn({ main }) {
  for (const [id, spent] of Object.entries({ filed: '12.500001', credited: '11', 'credit-due': '10' }))
    await agreeOn(main, id, spent);
}

export function check(deployment) {
  const { main } = deployment;

  test('caps and pacing are kept', async () => {
    expect(await main.budget('filed')).toMatchObject({ ...CAPS, pacing: 'asap', remaining: '87.499999' });
    expect(await main.budget('paced')).toMatchObject({ total: null, daily: '24', pacing: 'even' });
  });

  test("a campaign's copy has its caps", async () => {
    await main.post('/v1/campaigns/paced/copies', { id: 'heir', name: 'Heir' }).expect(201);
    expect(await main.budget('heir')).toMatchObject({ total: null, daily: '24', pacing: 'even' });
  });

  test.each([
    ['was in event files', 'filed', '12.500001'],
    ['was unreported, and in the queue', 'queued', '2'],
    ['was only in the journal', 'journaled', '5.25'],
    ['was repeated and credited', 'credited', '11'],
    ['was repeated, and not yet credited', 'credit-due', '10'],
  ])('spend that %s counts once, in the ledger too', async (_, id, spent) => {
    await expectSpent(main, id, spent);
    await agreeOn(main, id, spent);
  });

  test('earlier spend can be looked up and reversed, and is not charged again', async () => {
    expect(await lookUp(main, 'credited', 'twice')).toMatchObject({ amount: '10', repeats: 1 });
    expect((await reverse(main, 'reused', 'r', ['a'])).amount).toBe('1');
    const newcomer = await deployment.server('newcomer').start({ role: 'api' });
    await charge(newcomer, 'reused', 'a', '1');
    await newcomer.stop();
    await lookUp(main, 'reused', 'a', ({ repeats }) => repeats === 1);
    await agreeOn(main, 'reused', '0');
  });

  test("the release's journal and budget take priced events", async () => {
    await main.campaign('priced', { price: { per: 'click', amount: '0.4' } });
    const click = {
      id: 'a',
      type: 'click',
      at: new Date().toISOString(),
      campaignId: 'priced',
      device: 'tablet',
    };
    expect(await chargesOf(main, [click])).toEqual(['accepted']);
    await agreeOn(main, 'priced', '0.4');
  });

  test('the journal still knows its ids', async () => {
    expect(await main.spendUntilDecided('journaled', 'b', '0.25')).toBe('duplicate');
    expect(await main.spendUntilDecided('journaled', 'b', '1')).toBe('id_conflict');
  });

  test('earlier spend counts against the cap, to the micro', async () => {
    expect(await main.spendUntilDecided('capped', 'b', '1.000001')).toBe('daily_budget_exhausted');
    await charge(main, 'capped', 'c', '1');
    await expectSpent(main, 'capped', '80');
  });

  test("a settlement and a silent instance's lease stand, until its data folder returns", async () => {
    expect(await main.budget('settled')).toMatchObject({ spent: before.settled.spent, unconfirmed: '0' });
    expect(await main.budget('silent')).toMatchObject({ unconfirmed: before.silent.unconfirmed });
    await agreeOn(main, 'settled', before.settled.spent);
    const other = await deployment.server('other').start({ role: 'api' });
    for (const id of ['settled', 'silent']) await expectSpent(main, id, '1');
    for (const id of ['settled', 'silent']) await agreeOn(main, id, '1');
    await other.stop();
  });
}
