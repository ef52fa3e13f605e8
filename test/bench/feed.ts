import { Random } from '../support/random.ts';
import { CAMPAIGNS, PER_USER, content, loadCampaigns } from './feed-data.ts';
import { baselineServer, defaultService, secondsOf, show } from './harness.ts';
import { alternate, httpRequest, warmLoad } from './load.ts';

export async function run({ rows = 60_000, seconds = 7 }) {
  const users = Math.ceil(rows / PER_USER);
  const random = new Random(1);
  const asking = (path, isGood) => ({
    next: () => httpRequest('GET', path(`user-${random.int(0, users - 1)}`)),
    isGood,
    seconds,
  });
  const feeds = asking(
    (user) => `/v1/users/${user}/campaigns?placement=home&limit=3`,
    (answer) => answer.endsWith('}}],"degraded":false}'),
  );
  const isListed = (answer) => answer.includes('#1"');

  await using service = await defaultService();
  for (let number = 0; number < PER_USER; number++) await service.campaign(`open${number}`, { content });
  show('Feeds a second, with 30 untargeted campaigns', (await warmLoad(service.url, feeds)).perSecond);
  for (let number = 0; number < PER_USER; number++) await service.delete(`/v1/campaigns/open${number}`);

  const loading = await secondsOf(() => loadCampaigns(service, users));
  show(`Loading ${CAMPAIGNS} lists of ${rows} rows in all, and counts, s`, loading);

  await using bare = await baselineServer(service);
  const against = (routes, connections) =>
    alternate(
      [
        { url: service.url, ...feeds, connections },
        ...routes.map((route) => ({
          url: bare.url,
          ...asking((user) => `/${route}/${user}`, isListed),
          connections,
        })),
      ],
      seconds,
    );
  const [product, query] = await against(['query'], 32);
  show('Feeds a second, with every rule and limit=3', product.perSecond);
  show('  a bare handler with the same Query', query.perSecond);
  show('  as a share of that', product.perSecond / query.perSecond);
  show(
    'Read units a feed',
    (await service.metric('feed_read_units_sum')) / (await service.metric('feed_read_units_count')),
  );
  show(
    '  baseline, by key: as the stand-in reports',
    (await (await fetch(`${bare.url}/by-key/user-7`)).json()).units,
  );
  for (const connections of [1, 8]) {
    const [feed, byKey, bareQuery] = await against(['by-key', 'query'], connections);
    show(
      `p90 with ${connections} at once, ms: feed, baseline, bare Query`,
      `${feed.p90}, ${byKey.p90}, ${bareQuery.p90}`,
    );
    show('  the feed as a share of the baseline', feed.p90 / byKey.p90);
  }
}
