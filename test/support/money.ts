import assert from 'node:assert/strict';
import { eventually, until } from './eventually.ts';

/** Waits until a campaign's budget, statement and analytics all have this sum, and answers the statement. */
export function agreeOn(api, campaignId, sum) {
  return eventually(async () => {
    const statement = await api.read(`/v1/statement?campaignId=${campaignId}`);
    const sums = {
      budget: (await api.budget(campaignId)).spent,
      statement: statement.net,
      analytics: (await api.panel('summary', { filters: { campaignId: [campaignId] } })).spend,
    };
    if (Object.values(sums).some((found) => found !== sum))
      throw new Error(`Not all ${sum}: ${JSON.stringify(sums)}`);
    return statement;
  }, 60_000);
}

/** Waits until an advertiser's budget has no lease out, and it and the statement have this sum. Answers the statement. */
export function advertiserAgreesOn(api, advertiserId, sum, timeoutMs = 60_000) {
  return eventually(async () => {
    const statement = await api.read(`/v1/statement?advertiserId=${advertiserId}`);
    const { spent, leased, unconfirmed } = await api.balance(advertiserId);
    const found = { spent, net: statement.net, leased, unconfirmed };
    assert.deepEqual(found, { spent: sum, net: sum, leased: '0', unconfirmed: '0' });
    return statement;
  }, timeoutMs);
}

export function lookUp(api, campaignId, spendId, isReady = () => true) {
  return until(() => api.read(`/v1/campaigns/${campaignId}/spends/${encodeURIComponent(spendId)}`), isReady);
}

export async function reverse(api, campaignId, id, spendIds) {
  await api.post(`/v1/campaigns/${campaignId}/reversals`, { id, spendIds }).expect(202);
  return until(
    () => api.read(`/v1/campaigns/${campaignId}/reversals/${id}`),
    ({ status }) => status === 'done' || status === 'failed',
  );
}
