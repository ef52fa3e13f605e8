import { eventually, until } from './eventually.ts';
import { useStack } from './stack.ts';

/** Three instances for the length of a file, and ways to wait until they agree. The first is also the worker. */
export function useBudgetFleet() {
  const stack = useStack({ faults: true });
  const fleet = [];
  beforeAll(async () => {
    fleet.push(...(await Promise.all(['all', 'api', 'api'].map((role) => stack.serve({ role })))));
  });

  async function campaignEverywhere(id, budget, fields) {
    await fleet[0].campaign(id, { budget, ...fields });
    for (const instance of fleet)
      await until(
        () => instance.feed('u1'),
        (ids) => ids.includes(id),
      );
  }

  /** A spend that two instances charged is credited only once a killed worker's messages and leases have come free. */
  function settled(id, spent) {
    return eventually(
      async () => expect(await fleet[0].budget(id)).toMatchObject({ spent, leased: '0', unconfirmed: '0' }),
      120_000,
    );
  }

  function analyticsSpend(campaignId, spend) {
    return until(
      () => fleet[0].panel('summary', { filters: { campaignId } }),
      (summary) => summary.spend === spend,
      120_000,
    );
  }

  return { stack, fleet, campaignEverywhere, settled, analyticsSpend };
}
