import { times } from '../support/random.ts';
import { httpRequest } from './load.ts';

const BUDGETS = 100;
let lastId = 0;

function spendJson() {
  lastId++;
  return `{"id":"spend-${lastId}","campaignId":"c${lastId % BUDGETS}","amount":"0.01","userId":"u${(lastId * 7919) % 5_000_000}"}`;
}

export async function createBudgets(service) {
  for (let number = 0; number < BUDGETS; number++)
    await service.campaign(`c${number}`, { budget: { total: '1000000', daily: '500000' } });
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
