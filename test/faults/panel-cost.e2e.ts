import { indexAll } from '../support/event-index.ts';
import { views } from '../support/events.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true, s3: true });

const PANELS = ['summary', 'filters', 'articles', 'categories', 'campaigns', 'timeseries'];
const period = { from: '2022-01-01', to: '2022-12-31' };

/** What an instance with an empty cache downloads for the small year's panels, with and without a filter by page. */
async function bytesForDashboard(expectedViews) {
  const api = await stack.serve({ role: 'api' });
  let bytes = 0;
  stack.proxies.s3.rule = async ({ operation, forward }) => {
    const reply = await forward();
    if (operation.startsWith('GET ')) bytes += reply.body.length;
    return reply;
  };
  for (const filters of [{}, { url: ['/small'] }]) {
    for (const panel of PANELS) await api.panel(panel, { period, filters });
    expect((await api.panel('articles', { period, filters })).list).toMatchObject([{ views: expectedViews }]);
  }
  stack.proxies.s3.heal();
  await api.stop();
  return bytes;
}

test('the panels of 100 events read no more when another year has 500,000 pages', async () => {
  const service = await stack.serve();
  await service.send(views('2022-03-01', 0, 100, { url: '/small' }));
  await indexAll(stack);
  const alone = await bytesForDashboard(100);

  const rows = times(500_000, (page) => `view,2021-03-01T12:00:00Z,/page-${page}`);
  expect((await service.importEvents(['type,at,url', ...rows].join('\n'))).status).toBe('done');
  await indexAll(stack);
  expect(await bytesForDashboard(100)).toBeLessThan(2 * alone);

  // To index a late event on the spot, a panel would have to look for its page among all the others.
  await service.send(views('2022-03-02', 100, 1, { url: '/small' }));
  await stack.drained('events');
  await service.stop();
  expect(await bytesForDashboard(101)).toBeLessThan(2 * alone);
}, 240_000);
