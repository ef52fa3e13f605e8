import { eventually, until } from '../../../support/eventually.ts';
import { advertiserAgreesOn, agreeOn, lookUp, reverse } from '../../../support/money.ts';
import { chargesOf } from '../../../support/serving.ts';
import { SLOW_FLUSH, charge, leaveSpendUnderWay, settle } from '../spend-steps.ts';

const CAMPAIGNS = ['repeated', 'reversed', 'reversal-due', 'settled', 'unread', 'queued', 'journaled'];
const before = {};

const dateOf = (instantMs) => new Date(instantMs).toISOString().slice(0, 10);
const closedStatement = (api) => api.read(`/v1/statement?campaignId=closed&to=${before.firstDay}`);

export async function fill(deployment) {
  const { main } = deployment;
  before.firstDay = dateOf(deployment.now());
  for (const id of CAMPAIGNS) await main.campaign(id, { advertiserId: `of-${id}`, budget: { total: '100' } });
  // Its day ends at noon in UTC.
  await main.campaign('closed', { timeZone: 'Pacific/Wallis', advertiserId: 'acme' });
  await main.campaign('handed-over', { timeZone: 'Pacific/Wallis', advertiserId: 'Former' });
  await charge(main, 'handed-over', 'a', '7');
  await main.campaign('priced', { price: { per: 'click', amount: '0.4' } });
  const other = await deployment.server('other').start(SLOW_FLUSH);

  await charge(main, 'closed', 'a', '40');
  await charge(main, 'closed', 'b', '0.000001');
  for (const api of [main, other]) await charge(api, 'repeated', 'twice', '10');
  await other.flush();
  for (const id of ['reversed', 'reversal-due']) {
    await charge(main, id, 'a', '6');
    await charge(main, id, 'b', '4');
  }
  const at = new Date(deployment.now()).toISOString();
  const click = { id: 'a', type: 'click', at, campaignId: 'priced', device: 'tablet' };
  expect(await chargesOf(main, [click])).toEqual(['accepted']);
  await lookUp(main, 'reversed', 'a');
  before.reversal = await reverse(main, 'reversed', 'fraud', ['a']);
  await lookUp(main, 'repeated', 'twice', ({ repeats }) => repeats === 1);
  for (const [id, sum] of Object.entries({ repeated: '10', reversed: '4', closed: '40.000001' }))
    await agreeOn(main, id, sum);

  await charge(other, 'settled', 'a', '1');
  await other.kill();
}

export async function interrupt(deployment) {
  const { main } = deployment;
  before.closed = await until(
    () => closedStatement(main),
    ({ final }) => final,
  );
  await until(
    () => main.read(`/v1/statement?campaignId=handed-over&to=${before.firstDay}`),
    ({ final }) => final,
  );
  await main.patch('/v1/campaigns/handed-over', { advertiserId: 'former' }).expect(200);
  before.settled = await settle(main, 'settled');
  await agreeOn(main, 'settled', before.settled.spent);

  // The ledger cannot record this spend, which gets only as far as an event file.
  await deployment.sql('ALTER TABLE ledger_files RENAME TO ledger_files_away');
  await charge(main, 'unread', 'a', '3');
  await until(
    () => main.panel('summary', { filters: { campaignId: ['unread'] } }),
    ({ spend }) => spend === '3',
  );
}

export async function enqueue(deployment) {
  const { main } = deployment;
  await deployment.sql('ALTER TABLE ledger_files_away RENAME TO ledger_files');
  await main.get('/v1/campaigns/unread/spends/a').expect(404);
  await main.post('/v1/campaigns/reversal-due/reversals', { id: 'late', spendIds: ['a'] }).expect(202);
  await leaveSpendUnderWay(main);
}

export function check(deployment) {
  const { main } = deployment;

  test.each([
    ['was repeated and credited', 'repeated', '10'],
    ['was reversed in part', 'reversed', '4'],
    ['had a reversal waiting', 'reversal-due', '4'],
    ['paid for a click', 'priced', '0.4'],
    ['was in a file that the ledger had not read', 'unread', '3'],
    ['was in the queue', 'queued', '2'],
    ['was only in the journal', 'journaled', '5.25'],
  ])('spend that %s counts once in the budget, the statement and analytics', async (_, id, spent) => {
    const { lines } = await agreeOn(main, id, spent);
    if (id !== 'priced') await advertiserAgreesOn(main, `of-${id}`, spent);
    expect(lines.map(({ campaignName }) => campaignName)).toContain(id);
  });

  test('the charges of earlier days are counted, each id once', async () => {
    const counts = () =>
      Promise.all(
        ['of-repeated', 'of-reversed', 'of-unread'].map(
          async (id) => (await main.read(`/v1/statement?advertiserId=${id}`)).advertisers[0]?.charges,
        ),
      );
    await eventually(async () => expect(await counts()).toEqual([1, 2, 1]));
  });

  test('ids that differ in letter case are both advertisers, and a closed day keeps the one that it had', async () => {
    await advertiserAgreesOn(main, 'Former', '7');
    expect(await main.read('/v1/advertisers/former')).toMatchObject({ name: 'former' });
    await main.setBalance('former', '2');
    await charge(main, 'handed-over', 'b', '2');
    expect(await main.spendUntilDecided('handed-over', 'c', '0.01')).toBe('advertiser_budget_exhausted');
    await advertiserAgreesOn(main, 'former', '2');
    const brand = await main.asAdvertiser('former');
    expect((await brand.get('/v1/changes?campaignId=handed-over').expect(200)).text).not.toContain('Former');
  });

  test('charges, repeats and reversals can be looked up', async () => {
    expect(await lookUp(main, 'repeated', 'twice')).toMatchObject({ amount: '10', repeats: 1 });
    expect(await lookUp(main, 'reversed', 'a')).toMatchObject({ amount: '6', status: 'reversed' });
    expect(await main.read('/v1/campaigns/reversed/reversals/fraud')).toEqual(before.reversal);
    expect((await reverse(main, 'reversed', 'again', ['a'])).results).toMatchObject([
      { status: 'already_reversed' },
    ]);
  });

  test('an id that the ledger holds is not charged again', async () => {
    await charge(main, 'repeated', 'twice', '10');
    await lookUp(main, 'repeated', 'twice', ({ repeats }) => repeats === 2);
    await agreeOn(main, 'repeated', '10');
  });

  test("a reversed click gives its money back under the click's device", async () => {
    await reverse(main, 'priced', 'r', ['click:a']);
    await agreeOn(main, 'priced', '0');
    const filters = { campaignId: ['priced'], device: ['tablet'] };
    expect(await main.panel('summary', { filters })).toMatchObject({ clicks: 1, spend: '0' });
  });

  test('a final statement stays as it was, and a later reversal goes to an open day', async () => {
    expect(before.closed).toMatchObject({ net: '40.000001', lines: [{ advertiserId: 'acme' }] });
    expect(await closedStatement(main)).toMatchObject(before.closed);
    await reverse(main, 'closed', 'r', ['a']);
    expect((await agreeOn(main, 'closed', '0.000001')).lines).toHaveLength(2);
    expect(await closedStatement(main)).toMatchObject(before.closed);
  });

  test('a settlement stands', async () => {
    expect(await main.budget('settled')).toMatchObject({ unconfirmed: '0' });
    await agreeOn(main, 'settled', before.settled.spent);
    await advertiserAgreesOn(main, 'of-settled', before.settled.spent);
  });
}
