// Database: sqlite
import { useBudgetFleet } from '../support/budget-fleet.ts';
import { eventually, until } from '../support/eventually.ts';
import { advertiserAgreesOn } from '../support/money.ts';
import { Random, times } from '../support/random.ts';

const { stack, fleet, campaignEverywhere, settled, analyticsSpend } = useBudgetFleet();

test.each([
  ['charge', 'disk'],
  ['release', 'disk'],
  ['charge', 'queue'],
])(
  'a silent instance’s lease is unconfirmed until a %s, which its return corrects, with %s',
  async (action, ENDCAP_SPEND_DURABILITY) => {
    const id = `${action}-${ENDCAP_SPEND_DURABILITY}`;
    await fleet[1].restart('SIGTERM', { ENDCAP_SPEND_DURABILITY });
    await campaignEverywhere(id, { total: '100' });
    await fleet[1].spendUntilDecided(id, 'a', '1');
    await fleet[1].stop('SIGKILL');
    const silent = await until(
      () => fleet[0].budget(id),
      ({ unconfirmed }) => unconfirmed !== '0',
    );
    expect(Number(silent.spent) + Number(silent.unconfirmed) + Number(silent.remaining)).toBe(100);
    expect(await fleet[0].spendUntilDecided(id, 'all', '99')).toBe('budget_exhausted');
    expect(await fleet[0].metric('unconfirmed_money')).toBeGreaterThan(0);

    const { body } = await fleet[0].post(`/v1/campaigns/${id}/budget/settlements`, { action }).expect(200);
    const charged = action === 'charge' ? Number(silent.unconfirmed) : 0;
    expect(body).toMatchObject({ unconfirmed: '0', spent: String(Number(silent.spent) + charged) });
    expect((await fleet[0].read(`/v1/changes?campaignId=${id}`)).items[0]).toMatchObject({
      action: 'budget.settle',
      after: { unconfirmed: '0' },
    });
    await fleet[1].start();
    await settled(id, '1');
  },
);

test.each(['charge', 'release'])(
  'a %s on its campaigns settles an advertiser’s lease too, until the folder returns',
  async (action) => {
    const [advertiserId, ids] = [`payer-${action}`, [`first-${action}`, `second-${action}`]];
    await fleet[1].restart('SIGTERM', { ENDCAP_SPEND_DURABILITY: 'disk' });
    for (const id of ids) await campaignEverywhere(id, undefined, { advertiserId });
    await fleet[0].setBalance(advertiserId, '1000');
    await until(
      () => fleet[1].spendBatch(ids.map((campaignId) => ({ id: 'a', campaignId, amount: '1' }))),
      (outcomes) => !outcomes.includes('retry'),
    );
    await fleet[1].stop('SIGKILL');
    let spent = 0;
    for (const id of ids) {
      await until(
        () => fleet[0].budget(id),
        ({ unconfirmed }) => unconfirmed !== '0',
      );
      await until(
        () => fleet[0].balance(advertiserId),
        ({ unconfirmed }) => unconfirmed !== '0',
      );
      const { body } = await fleet[0].post(`/v1/campaigns/${id}/budget/settlements`, { action }).expect(200);
      spent += Number(body.spent);
    }
    await eventually(async () => {
      const { net } = await fleet[0].read(`/v1/statement?advertiserId=${advertiserId}`);
      expect(Number(net)).toBeGreaterThanOrEqual(spent - 1e-9);
      await advertiserAgreesOn(fleet[0], advertiserId, net, 0);
    }, 120_000);
    await fleet[1].start();
    await advertiserAgreesOn(fleet[0], advertiserId, '2', 120_000);
  },
  300_000,
);

test('through lost requests and replies, kill -9 and SIGTERM, the cap holds and the books agree', async () => {
  await campaignEverywhere('capped', { total: '300' }, { advertiserId: 'both' });
  await campaignEverywhere('uncapped', undefined, { advertiserId: 'both' });
  const random = new Random(7);
  stack.proxies.dynamodb.rule = () =>
    random.chance(0.2) ? random.pick(['lose-request', 'lose-reply']) : undefined;
  const accepted = { capped: new Set(), uncapped: new Set() };
  let [sent, stopping] = [0, false];
  const client = async () => {
    while (!stopping) {
      const [campaignId, id] = [random.pick(['capped', 'uncapped']), `s${sent++}`];
      // A client whose instance goes away tries another, and later settles its doubt with the first.
      const doubted = new Set();
      const attempt = async (instance) => {
        const isRepeat = doubted.has(instance);
        doubted.add(instance);
        // `retry` does not say what became of an earlier request that got no answer.
        const outcome = await instance[isRepeat ? 'spendUntilDecided' : 'spend'](campaignId, id, '1');
        doubted.delete(instance);
        if (outcome === 'accepted' || outcome === 'duplicate') accepted[campaignId].add(id);
      };
      await eventually(() => attempt(random.pick(fleet)));
      if (random.chance(0.05)) await eventually(() => attempt(random.pick(fleet)));
      if (!accepted[campaignId].has(id))
        for (const instance of doubted) await eventually(() => attempt(instance));
    }
  };
  const clients = Promise.all(times(6, client));
  for (const [index, signal] of [
    [1, 'SIGKILL'],
    [2, 'SIGTERM'],
    [0, 'SIGKILL'],
  ]) {
    const mark = sent + 100;
    await until(() => sent > mark);
    await fleet[index].restart(signal);
  }
  await until(() => accepted.capped.size >= 300, Boolean, 90_000);
  stopping = true;
  await clients;
  stack.proxies.dynamodb.heal();

  expect(accepted.capped.size).toBe(300);
  await settled('capped', '300');
  await settled('uncapped', String(accepted.uncapped.size));
  await analyticsSpend(['capped', 'uncapped'], String(300 + accepted.uncapped.size));
  await advertiserAgreesOn(fleet[0], 'both', String(300 + accepted.uncapped.size));
}, 360_000);
