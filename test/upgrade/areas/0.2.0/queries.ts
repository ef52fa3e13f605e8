// Shared and pinned queries, and the event index.
import { Api } from '../../../support/api.ts';
import { until } from '../../../support/eventually.ts';
import { times } from '../../../support/random.ts';
import { PANELS } from '../0.1.0/events.ts';

const QUERIES = '/v1/reports/queries';
const PARAMS = { period: { from: '2023-09-01', to: '2023-09-02' } };
const VIEWS = times(40, (number) => ({
  id: `view-${number}`,
  at: `2023-09-0${1 + (number % 2)}T10:00:00Z`,
  type: 'view',
  userId: `reader-${number % 5}`,
  sessionId: `session-${number % 9}`,
  url: `https://shop.example/${['セール', 'a[1]', '#/cart'][number % 3]}`,
  category: ['food', 'toys'][number % 2],
  campaignId: 'browsed',
}));
const UNINDEXED =
  'SELECT id FROM event_files WHERE retiredIn IS NULL AND id NOT IN (SELECT fileId FROM event_indexes)';
const before = { panels: {} };
const queries = {};
const keys = {};

const as = (user, { url }) => new Api(url, keys[user]);
const csvOf = async (api) =>
  (await api.get(`${QUERIES}/${queries.shared.queryId}/endpoints/2/csv`).expect(200)).text;

async function sendViews(api, views, total) {
  await api.send(views);
  await until(
    () => api.panel('summary', PARAMS),
    (summary) => summary.views === total,
  );
}

export async function fill({ main }) {
  for (const user of ['author', 'colleague']) keys[user] = (await main.as(user, 'report')).key;
  await sendViews(main, VIEWS, 40);
  const author = as('author', main);
  const query = await author.finished(await author.submit(...PANELS.map((panel) => [panel, PARAMS])));
  await author.patch(`${QUERIES}/${query.queryId}`, { shared: true, isFavorite: true }).expect(200);
  queries.shared = await author.query(query);
  before.csv = await csvOf(author);
}

export async function interrupt(deployment) {
  const { main } = deployment;
  // 0.2.0 indexes a file a minute after a worker first saw it.
  const isIndexed = async () => {
    await deployment.advanceClock(5000);
    return (await deployment.sql(UNINDEXED)).length === 0;
  };
  await until(isIndexed, Boolean, 90_000);
  before.version = await main.read('/v1/analytics/version');
  await sendViews(main, [{ ...VIEWS[0], id: 'later' }], 41);
  for (const panel of PANELS) before.panels[panel] = await main.panel(panel, PARAMS);
}

export async function enqueue({ main }) {
  const { version, asOf } = before.version;
  const request = { version, asOf, endpoints: [{ path: '/summary', params: PARAMS }] };
  queries.pinned = (await as('author', main).post(QUERIES, request).expect(202)).body;
}

export function check({ main }) {
  test.each(PANELS)('the panel "%s" is the same from files with and without an index', async (panel) => {
    expect(await main.panel(panel, PARAMS)).toMatchObject(before.panels[panel]);
  });

  test('a shared query keeps its results and its CSV, for a colleague too', async () => {
    const colleague = as('colleague', main);
    expect(await colleague.query(queries.shared)).toMatchObject(queries.shared);
    expect(await csvOf(colleague)).toBe(before.csv);
    expect(await colleague.readAll(`${QUERIES}?shared=true`, 10)).toMatchObject([
      { queryId: queries.shared.queryId },
    ]);
  });

  test('a waiting query reads the version that it pinned', async () => {
    expect(await as('author', main).finished(queries.pinned)).toMatchObject({
      status: 'processed',
      endpoints: [{ result: { views: 40, sessions: 9, users: 5 } }],
    });
  });
}
