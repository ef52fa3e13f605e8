// What leases save, against a conditional write to DynamoDB for each spend.
import { baselineServer, defaultService, show } from './harness.ts';
import { httpRequest, load, warmLoad } from './load.ts';
import { createBudgets, singleSpends } from './spend-traffic.ts';

const HEALTH = {
  next: () => httpRequest('GET', '/health/live'),
  isGood: (answer) => answer.endsWith('"ok"}'),
};

export async function run({ seconds = 10 }) {
  await using service = await defaultService();
  await createBudgets(service);
  const brief = { seconds: Math.min(seconds, 3), connections: 128 };
  const health = await warmLoad(service.url, { ...HEALTH, ...brief }, 2);
  await using bare = await baselineServer(service);
  const baseline = await warmLoad(bare.url, { ...singleSpends('/spend'), ...brief }, 2);

  await load(service.url, { ...singleSpends(), seconds: Math.min(seconds, 8), connections: 128 });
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
  show('  spends a DynamoDB write', single.count / (writes - writesBefore));
  show('  requests that waited for DynamoDB, %', (100 * (waits - waitsBefore)) / single.count);
}
