// What an advertiser's cap costs: the same spends on campaigns without an advertiser, and with one over them all.
import { defaultService, inTurns, show } from './harness.ts';
import { load } from './load.ts';
import { createBudgets, singleSpends, spendBatches } from './spend-traffic.ts';

async function measure(advertiserId, traffic) {
  await using service = await defaultService();
  await createBudgets(service, { advertiserId });
  if (advertiserId !== null) await service.setBalance(advertiserId, '100000000');
  await load(service.url, { ...traffic, seconds: traffic.seconds / 2 });
  const writes = () => service.metric('dynamodb_units_total{table="budgets",kind="write"}');
  const before = await writes();
  const { perSecond } = await load(service.url, traffic);
  const result = { perSecond, writes: (await writes()) - before };
  // A clean stop would first send all that the outbox holds.
  await service.stop('SIGKILL');
  return result;
}

export async function run({ seconds = 8, rounds = 5 }) {
  const kinds = {
    'Single spends a second': { ...singleSpends(), spendsEach: 1, connections: 128, seconds },
    'Spends a second in batches of 1,000': {
      ...spendBatches(1000),
      spendsEach: 1000,
      connections: 4,
      seconds: seconds / 2,
    },
  };
  for (const [label, { spendsEach, ...traffic }] of Object.entries(kinds)) {
    const each = (advertiserId) => measure(advertiserId, traffic);
    const [alone, shared] = await inTurns([null, 'acme-coffee'], rounds, each, ({ perSecond }) => perSecond);
    show(`${label}, without an advertiser`, alone.perSecond * spendsEach);
    show(`${label}, under both caps`, shared.perSecond * spendsEach);
    show('  as a share', shared.perSecond / alone.perSecond);
    show('  writes to budgets, without and with', `${alone.writes}, ${shared.writes}`);
  }
}
