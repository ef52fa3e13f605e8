import { until } from './eventually.ts';
import { useStack } from './stack.ts';

/** Three instances for the length of a file, and ways to wait until they agree. The first is also the worker. */
export function useBudgetFleet() {
  const stack = useStack({ faults: true });
  const fleet = [];
  beforeAll(async () => {
    fleet.push(...(await Promise.all(['all', 'api', 'api'].map((role) => stack.serve({ role })))));
  });

  async function campaignEverywhere(id, budget) {
    await fleet[0].campaign(id, { budget });
    for (const instance of fleet)
      await until(
        () => instance.feed('u1'),
        (ids) => ids.includes(id),
      );
  }

  function settled(id, spent) {
    return until(
      () => fleet[0].budget(id),
      (budget) => budget.spent === spent && budget.leased === '0' && budget.unconfirmed === '0',
    );
  }

  function analyticsSpend(campaignId, spend) {
    return until(
      () => fleet[0].panel('summary', { filters: { campaignId } }),
      (summary) => summary.spend === spend,
    );
  }

  return { stack, fleet, campaignEverywhere, settled, analyticsSpend };
}
