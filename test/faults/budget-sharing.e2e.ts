// Database: sqlite
import { useBudgetFleet } from '../support/budget-fleet.ts';
import { until } from '../support/eventually.ts';
import { agreeOn } from '../support/money.ts';
import { times } from '../support/random.ts';

const { stack, fleet, campaignEverywhere, settled, analyticsSpend } = useBudgetFleet();

test('a campaign that was just made on one instance takes spend on another', async () => {
  for (const id of ['fresh-1', 'fresh-2', 'fresh-3']) {
    await fleet[0].campaign(id);
    expect(await fleet[1].spendUntilDecided(id, 's1', '1')).toBe('accepted');
  }
});

test('100 spends of 1 at once on three instances fill a cap of 10 exactly', async () => {
  await campaignEverywhere('ten', { total: '10' });
  const outcomes = await Promise.all(
    times(100, (number) => fleet[number % 3].spendUntilDecided('ten', `s${number}`, '1')),
  );
  expect(outcomes.filter((outcome) => outcome === 'accepted')).toHaveLength(10);
  expect(new Set(outcomes)).toEqual(new Set(['accepted', 'budget_exhausted']));
  await settled('ten', '10');
  for (const instance of fleet)
    await until(
      () => instance.feed('u1'),
      (ids) => !ids.includes('ten'),
    );

  await fleet[0].setBudget('ten', { total: '11' });
  for (const instance of fleet)
    await until(
      () => instance.feed('u1'),
      (ids) => ids.includes('ten'),
    );
});

test('a repeat on another instance is credited once, without overwriting spend, however often it is delivered', async () => {
  await campaignEverywhere('credited', { total: '1000' });
  const sends = [];
  stack.proxies.sqs.rule = (call) => void (call.operation === 'SendMessageBatch' && sends.push(call));
  await fleet[0].spendUntilDecided('credited', 'a', '40');
  expect(await fleet[0].spendUntilDecided('credited', 'twice', '10')).toBe('accepted');
  expect(await fleet[1].spendUntilDecided('credited', 'twice', '10')).toBe('accepted');
  await fleet[2].spendUntilDecided('credited', 'b', '10');
  await settled('credited', '60');

  stack.proxies.sqs.heal();
  for (const send of [...sends, ...sends]) await send.forward();
  await stack.drained('events');
  await agreeOn(fleet[0], 'credited', '60');
  expect((await fleet[0].budget('credited')).spent).toBe('60');
  await analyticsSpend(['credited'], '60');
});

const leavesEveryFeed = (id) =>
  Promise.all(
    fleet.map((instance) =>
      until(
        () => instance.feed('u1'),
        (ids) => !ids.includes(id),
      ),
    ),
  );

test.each([
  ['total', 'budget_exhausted'],
  ['daily', 'daily_budget_exhausted'],
])(
  'with too little of its %s cap left for its next spend, a campaign leaves every feed',
  async (cap, reason) => {
    await campaignEverywhere(cap, { [cap]: '10' });
    await fleet[1].spendUntilDecided(cap, 'first', '0.3');
    expect(await fleet[1].spendUntilDecided(cap, 'oversized', '50')).toBe(reason);
    await settled(cap, '0.3');
    for (const instance of fleet) expect(await instance.reasons('u1', cap)).toEqual([]);
    for (let number = 1; number < 40; number++) await fleet[1].spendUntilDecided(cap, `s${number}`, '0.3');
    await leavesEveryFeed(cap);
    expect(await fleet[2].reasons('u1', cap)).toEqual([reason]);
    expect(await fleet[2].spendUntilDecided(cap, 'smaller', '0.1')).toBe('accepted');
  },
);

test('a campaign that could never pay for a spend leaves every feed, until its cap is raised', async () => {
  await campaignEverywhere('tiny', { total: '0.1' });
  expect(await fleet[1].spendUntilDecided('tiny', 'a', '0.3')).toBe('budget_exhausted');
  await leavesEveryFeed('tiny');
  await fleet[0].setBudget('tiny', { total: '0.3' });
  await until(
    () => fleet[2].feed('u1'),
    (ids) => ids.includes('tiny'),
  );
});

test('once a lowered cap is answered, no instance accepts spend past it', async () => {
  await campaignEverywhere('lowered', { total: '10000' });
  for (const index of [1, 2]) await fleet[index].spendUntilDecided('lowered', `first-${index}`, '300');
  await fleet[0].setBudget('lowered', { total: '610' });
  const outcomes = await Promise.all(
    times(40, (number) => fleet[1 + (number % 2)].spendUntilDecided('lowered', `s${number}`, '1')),
  );
  expect(outcomes.filter((outcome) => outcome === 'accepted')).toHaveLength(10);
});
