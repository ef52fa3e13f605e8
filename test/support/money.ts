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
