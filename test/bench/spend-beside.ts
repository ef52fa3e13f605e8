// Spend and the service's other work at once, in the role `all`.
import { Random } from '../support/random.ts';
import { dashboard, indexedFolder } from './analytics.ts';
import { generateEvents } from './event-data.ts';
import { loadCampaigns } from './feed-data.ts';
import { defaultService, show } from './harness.ts';
import { addHistograms, httpRequest, load, percentileOf } from './load.ts';
import { createBudgets, singleSpends } from './spend-traffic.ts';

const FEED_USERS = 1000;
const FEEDS_A_SECOND = 200;
const DASHBOARDS = 5;

async function feedsBesideSpend(seconds) {
  await using service = await defaultService();
  await loadCampaigns(service, FEED_USERS);
  // Spend has campaigns of its own, since those of the feed would run out of money. They are not in this feed.
  await createBudgets(service, { placements: ['checkout'] });
  const random = new Random(1);
  const feeds = {
    next: () =>
      httpRequest('GET', `/v1/users/user-${random.int(0, FEED_USERS - 1)}/campaigns?placement=home&limit=3`),
    isGood: (answer) => answer.endsWith('}}],"degraded":false}'),
    rate: FEEDS_A_SECOND,
    connections: 32,
  };
  const spends = { ...singleSpends(), rate: 5000, connections: 128 };
  const both = (length) =>
    Promise.all([feeds, spends].map((traffic) => load(service.url, { ...traffic, seconds: length })));
  await both(Math.min(seconds, 8));
  const [feed, spend] = await both(seconds);
  show(`${FEEDS_A_SECOND} feeds a second beside 5,000 spends: p50 and p99, ms`, `${feed.p50}, ${feed.p99}`);
  show(
    '  the spends then: a second, p50 and p99',
    `${Math.round(spend.perSecond)}, ${spend.p50}, ${spend.p99}`,
  );
}

async function spendBesideDashboard(rows) {
  await using service = await defaultService(await indexedFolder(await generateEvents(rows, 365), rows));
  await createBudgets(service);
  const spends = { ...singleSpends(), rate: 2000, connections: 128 };
  const [histograms, seconds] = [[], []];
  for (let round = 0; round < DASHBOARDS; round++) {
    // These spends reach the event files meanwhile, so no panel is answered from the cache.
    await load(service.url, { ...spends, seconds: round === 0 ? 6 : 3 });
    const [{ histogram }] = await Promise.all([
      load(service.url, { ...spends, isOver: () => seconds.length > round }),
      dashboard(service, 'year', {}).then((finished) => seconds.push(finished.seconds)),
    ]);
    histograms.push(histogram);
  }
  const [p50, p99] = [0.5, 0.99].map((share) => percentileOf(addHistograms(histograms), share));
  show("2,000 spends a second beside the year's dashboard: p50 and p99, ms", `${p50}, ${p99}`);
  show(`  the dashboards of ${rows} events then, s`, seconds.map((each) => each.toFixed(1)).join(', '));
}

export async function run({ seconds = 20, rows = 30_000_000 }) {
  await feedsBesideSpend(seconds);
  await spendBesideDashboard(rows);
}
