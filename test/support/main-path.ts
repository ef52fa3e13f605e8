import assert from 'node:assert/strict';
import { until } from './eventually.ts';

/** A campaign, its list, the feed, spend, an event and a report, each step on the next of `apis`. */
export async function walkMainPath(apis) {
  let step = 0;
  const next = () => apis[step++ % apis.length];
  await next().campaign('sale', { targeted: true, budget: { total: '10' } });
  assert.equal((await next().importList('sale', ['u1'])).status, 'done');
  for (const api of apis)
    await until(
      () => api.feed('u1'),
      (ids) => ids.includes('sale'),
    );
  for (const id of ['a', 'b']) assert.equal(await next().spendUntilDecided('sale', id, '0.25'), 'accepted');
  await next().send([{ id: 'e1', at: new Date().toISOString(), type: 'click', campaignId: 'sale' }]);
  for (const api of apis) await api.flush();
  assert.equal((await next().budget('sale')).spent, '0.5');
  await until(
    () => next().panel('summary'),
    ({ clicks, spend }) => clicks === 1 && spend === '0.5',
  );
  const query = await next().finished(await next().submit('campaigns'));
  await next()
    .get('/console/')
    .expect(200, /<script/);
  return query.endpoints[0].result.list;
}
