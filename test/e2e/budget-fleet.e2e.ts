import { useBudgetFleet } from '../support/budget-fleet.ts';
import { until } from '../support/eventually.ts';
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
  await until(
    () => stack.sql('SELECT * FROM repeated_charges'),
    (rows) => rows.length === 0,
  );
  expect((await fleet[0].budget('credited')).spent).toBe('60');
  await analyticsSpend(['credited'], '60');
});
