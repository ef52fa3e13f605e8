// Steps that the areas on money share.
import { eventually } from '../../support/eventually.ts';

/** Long enough that an instance keeps its leases until it is killed. */
export const SLOW_FLUSH = { role: 'api', env: { ENDCAP_FLUSH_SECONDS: '60' } };

export async function charge(api, campaignId, id, amount) {
  expect(await api.spendUntilDecided(campaignId, id, amount, 'spender')).toBe('accepted');
}

/** Writes off the lease of a killed instance as spent, and answers the budget. */
export async function settle(api, campaignId) {
  const { body } = await api
    .post(`/v1/campaigns/${campaignId}/budget/settlements`, { action: 'charge' })
    .expect(200);
  expect(Number(body.spent)).toBeGreaterThan(1);
  return body;
}

/** Leaves 2 of the campaign `queued` in the queue, and 5.25 of `journaled` in the journal alone. */
export async function leaveSpendUnderWay(main) {
  await charge(main, 'queued', 'a', '2');
  await eventually(async () => expect(await main.metric('journal_backlog_spends')).toBe(0));

  main.holdCalls(/^SendMessage.*journaled/);
  await charge(main, 'journaled', 'a', '5');
  main.holdCalls(/^(Put|Update)Item.*journaled/);
  await charge(main, 'journaled', 'b', '0.25');
  expect(await main.metric('journal_backlog_spends')).toBe(2);
}
