import { until } from '../support/eventually.ts';
import { agreeOn } from '../support/money.ts';
import { times } from '../support/random.ts';
import { MAX_WAIT_MS } from './waiting.ts';

/** Clicks at a price of 1, sent to any instance until each is charged, and some sent again much later. */
export async function pricedEvents(traffic) {
  const { apis, random } = traffic;
  await apis[0].campaign('priced', { price: { per: 'click', amount: '1' } });
  for (const api of apis) await until(() => api.feed('u').then((ids) => ids.includes('priced')));
  const batches = [];
  let sent = 0;

  const send = (items) =>
    until(
      () => traffic.ask((api) => api.post('/v1/events', { items })),
      ({ charges }) => charges.length === items.length && charges.every(({ status }) => status !== 'refused'),
      MAX_WAIT_MS,
    );
  const step = async () => {
    const at = new Date().toISOString();
    const items = times(10, () => ({ id: `c${sent++}`, at, type: 'click', campaignId: 'priced' }));
    await send(items);
    batches.push(items);
    if (random.chance(0.1)) await send(random.pick(batches));
  };
  const check = async (api) => {
    await until(
      () => api.panel('summary', { filters: { campaignId: ['priced'] } }),
      ({ clicks }) => clicks === sent,
      MAX_WAIT_MS,
    );
    await agreeOn(api, 'priced', String(sent));
    return `${sent} priced clicks, each counted and charged once`;
  };
  return { step, check, clients: 1 };
}
