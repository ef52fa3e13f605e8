import assert from 'node:assert/strict';
import { until } from '../support/eventually.ts';
import { MAX_WAIT_MS } from './waiting.ts';

const CAMPAIGNS = [undefined, 'uncapped', 'listed'];

/** Two tills' receipts with one id, and two refunds of the first. Some are sent again much later, for another campaign. */
export function orders(traffic) {
  const { random } = traffic;
  const batches = [];

  const send = (events) => {
    const items = events.map((event) =>
      event.type === 'conversion' ? { ...event, campaignId: random.pick(CAMPAIGNS) } : event,
    );
    return traffic.ask((api) => api.post('/v1/events', { items }));
  };
  const step = async () => {
    const receipt = {
      id: `receipt-${batches.length}`,
      at: new Date().toISOString(),
      url: 'https://till.example/',
    };
    batches.push([
      { ...receipt, type: 'conversion', userId: 'first-shopper', value: '20' },
      { ...receipt, type: 'conversion', userId: 'second-shopper', value: '80' },
      { ...receipt, type: 'refund', userId: 'first-shopper', value: '3' },
      { ...receipt, type: 'refund', userId: 'first-shopper', value: '7' },
    ]);
    await send(batches.at(-1));
    if (random.chance(0.3)) await send(random.pick(batches));
  };
  const check = async (api) => {
    const { length } = batches;
    await until(
      () => api.panel('summary', { filters: { domain: ['till.example'] } }),
      ({ conversions, revenue, refunds }) =>
        conversions === 2 * length && revenue === String(90 * length) && refunds === String(10 * length),
      MAX_WAIT_MS,
    );
    assert.deepEqual((await api.read('/v1/events/conflicts')).items, []);
    return `${2 * length} orders and as many refunds, each counted once`;
  };
  return { step, check, clients: 1 };
}
