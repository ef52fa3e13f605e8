import { times } from '../support/random.ts';
import { httpRequest } from './load.ts';

export const CAMPAIGN_IDS = times(100, (number) => `b${number}`);
export const CAPS = { total: '1000000', daily: '500000' };
let lastId = 0;

function spendJson() {
  lastId++;
  return `{"id":"spend-${lastId}","campaignId":"${CAMPAIGN_IDS[lastId % CAMPAIGN_IDS.length]}","amount":"0.01","userId":"u${(lastId * 7919) % 5_000_000}"}`;
}

export async function createBudgets(service, fields = {}) {
  for (const id of CAMPAIGN_IDS) await service.campaign(id, { ...fields, budget: CAPS });
}

export function singleSpends(path = '/v1/spend') {
  return {
    next: () => httpRequest('POST', path, spendJson()),
    isGood: (answer) => answer.endsWith('{"status":"accepted"}'),
  };
}

export function spendBatches(size) {
  return {
    next: () => httpRequest('POST', '/v1/spend/batch', `{"items":[${times(size, spendJson).join(',')}]}`),
    isGood: (answer) => answer.endsWith('"accepted"}]}') && !answer.includes('refused'),
  };
}
