import { baselineServer, defaultService, show } from './harness.ts';
import { httpRequest, load, warmLoad } from './load.ts';
import { createBudgets, singleSpends, spendBatches } from './spend-traffic.ts';

const HEALTH = {
  next: () => httpRequest('GET', '/health/live'),
  isGood: (answer) => answer.endsWith('"ok"}'),
};

export async function run({ seconds = 30 }) {
  await using service = await defaultService();
  await createBudgets(service);
  const health = await warmLoad(service.url, {
    ...HEALTH,
    seconds: 5,
    connections: 128,
  });
  await using bare = await baselineServer(service.dynamoEnv);
  const baseline = await warmLoad(bare.url, { ...singleSpends('/spend'), seconds: 5, connections: 128 });

  await load(service.url, { ...singleSpends(), seconds: 8, connections: 128 });
  // A budget's item is under 1 KB here, so a unit is a write.
  const counters = () =>
    Promise.all(
      ['dynamodb_units_total{table="budgets",kind="write"}', 'spends_waited_total'].map((name) =>
        service.metric(name),
      ),
    );
  const [writesBefore, waitsBefore] = await counters();
  const single = await load(service.url, { ...singleSpends(), seconds, connections: 128 });
  const [writes, waits] = await counters();
  show('/health/live a second', health.perSecond);
  show('Baseline, a conditional write a request: spends a second', baseline.perSecond);
  show('Single spends a second', single.perSecond);
  show('  as a share of /health/live', single.perSecond / health.perSecond);
  show('  times the baseline', single.perSecond / baseline.perSecond);
  show('  p50 and p99, ms', `${single.p50}, ${single.p99}`);
  show('  spends a DynamoDB write', single.count / (writes - writesBefore));
  show('  requests that waited for DynamoDB, %', (100 * (waits - waitsBefore)) / single.count);
  show('  left in the outbox', await service.metric('journal_backlog_spends'));

  const steady = await load(service.url, { ...spendBatches(1000), seconds, connections: 4, rate: 50 });
  show('Held at 50,000 a second in batches of 1,000: p99 of a batch, ms', steady.p99);
  show('  left in the outbox', await service.metric('journal_backlog_spends'));

  const batched = await warmLoad(service.url, {
    ...spendBatches(1000),
    seconds: seconds / 2,
    connections: 4,
  });
  show('Spends a second in batches of 1,000', batched.perSecond * 1000);
  show('  left in the outbox', await service.metric('journal_backlog_spends'));
}
