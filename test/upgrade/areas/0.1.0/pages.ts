import { eventually, until } from '../../../support/eventually.ts';

/** The first day is merged and has a rollup by the upgrade. The second has neither. */
const DAYS = ['2024-03-01', '2024-03-02'];
const QUEUED_DAY = '2024-03-05';
const SPELLINGS = [
  'https://old.example./a%5B1%5D',
  'https://old.example/a[1]',
  'https://old.example./%40me/a%2Cb%7C%5E',
  'https://old.example/@me/a,b|^',
  'https://old.example/50%-off%2F',
  'https://old.example/50%25-off%2f',
];
const PAGES = ['/50%25-off%2F', '/@me/a,b|^', '/a[1]'];
const BOTH_DAYS = { period: { from: DAYS[0], to: DAYS[1] } };
/** The release read these filters as `/a[1]` and `old.example`. */
const WIDENED = { ...BOTH_DAYS, filters: { url: ['/a[1]?utm=x#top'], domain: ['old.example/shop'] } };
const queries = {};

const viewsOn = (day) =>
  SPELLINGS.map((url, id) => ({ id, type: 'view', at: `${day}T10:00:00Z`, url, sessionId: `${day}-${id}` }));

async function send(api, day, events) {
  await api.send(events);
  await eventually(async () =>
    expect(await api.panel('summary', { period: { from: day, to: day } })).toMatchObject({
      views: events.length,
    }),
  );
}

export async function fill(deployment) {
  const { main } = deployment;
  // In a file that needs rewriting, and with activity. One test erases this user while the upgrade runs.
  const at = new Date(deployment.now() - 3 * 86_400_000).toISOString();
  await main.send([{ id: 'last', type: 'click', at, userId: 'leaver', url: SPELLINGS[0] }]);
  await send(main, DAYS[0], viewsOn(DAYS[0]).slice(0, 1));
  await send(main, DAYS[0], viewsOn(DAYS[0]));
  queries.saved = await main.finished(
    await main.submit(['summary', WIDENED], ['timeseries', BOTH_DAYS], ['articles', BOTH_DAYS]),
  );
}

export async function interrupt(deployment) {
  const day = Date.parse(DAYS[0]) / 86_400_000;
  await until(
    () => deployment.sql(`SELECT hasRollup FROM event_files WHERE retiredIn IS NULL AND day = ${day}`),
    (files) => files.length === 1 && Boolean(files[0].hasRollup),
  );
  await send(deployment.main, DAYS[1], viewsOn(DAYS[1]));
}

export async function enqueue({ main }) {
  await main.send(viewsOn(QUEUED_DAY));
  queries.waiting = await main.submit(['summary', { ...WIDENED, filters: { url: WIDENED.filters.url } }]);
}

/** Pages in both spellings come to lie in one file, which has every column. */
export async function carryOn(deployment) {
  const { main } = deployment;
  const day = Date.parse(DAYS[1]) / 86_400_000;
  await main.send([{ id: 'merged', type: 'impression', at: `${DAYS[1]}T11:00:00Z` }]);
  await eventually(async () =>
    expect(await main.panel('summary', BOTH_DAYS)).toMatchObject({ impressions: 1 }),
  );
  await deployment.sql(`UPDATE event_days SET lastBatchAt = 1 WHERE day = ${day}`);
  await until(
    () => deployment.sql(`SELECT id FROM event_files WHERE retiredIn IS NULL AND day = ${day}`),
    (files) => files.length === 1,
  );
}

export function check(deployment) {
  const { main } = deployment;

  test("only files with outdated rows are written again, and each day's manifest names what is stored", async () => {
    await until(async () => (await deployment.sql('SELECT name FROM pending_upgrades')).length === 0);
    const keysOn = async (date) =>
      (
        await deployment.sql(
          `SELECT storageKey FROM event_files WHERE retiredIn IS NULL AND day = ${Date.parse(date) / 86_400_000}`,
        )
      ).map(({ storageKey }) => storageKey);
    const [rewritten] = await keysOn(DAYS[0]);
    expect(rewritten).toMatch(/\.\w{8}\.parquet$/);
    expect(await keysOn('2023-09-01')).toEqual([expect.stringMatching(/\/[\w-]{36}\.parquet$/)]);
    expect(await deployment.files(rewritten.split('.')[0])).toEqual([rewritten]);
    expect(String(await deployment.readBytes(`manifests/day=${DAYS[0]}/symlink.txt`))).toContain(rewritten);
  });

  test('what the release kept as two pages is one, in merged files and others', async () => {
    expect(queries.saved.endpoints[2].result.total).toBe(6);
    expect((await main.panel('articles', BOTH_DAYS)).list).toEqual(
      PAGES.map((url) => ({ url, domain: 'old.example', views: 4, sessions: 4 })),
    );
    expect((await main.panel('filters', BOTH_DAYS)).domains).toEqual({ 'old.example': 12 });
  });

  test('pages that were waiting in the queue are stored in the current spelling', async () => {
    await eventually(async () =>
      expect((await main.panel('articles', { period: { from: QUEUED_DAY, to: QUEUED_DAY } })).list).toEqual(
        PAGES.map((url) => ({ url, domain: 'old.example', views: 2, sessions: 2 })),
      ),
    );
  });

  test.each(SPELLINGS)('a filter for %s finds each of its spellings', async (address) => {
    const [, domain, url] = /\/\/([^/]+)(.*)/.exec(address);
    const params = { ...BOTH_DAYS, filters: { domain: [domain], url: [url] } };
    expect(await main.panel('summary', params)).toMatchObject({ views: 4, refunds: '0' });
    expect((await main.panel('articles', params)).list).toMatchObject([{ views: 4 }]);
  });

  test('an event that is sent again in the new spelling is the same event', async () => {
    await main.send([...viewsOn(DAYS[1]), { id: 'after', type: 'click', at: `${DAYS[1]}T11:00:00Z` }]);
    await eventually(async () =>
      expect(await main.panel('summary', BOTH_DAYS)).toMatchObject({ views: 12, clicks: 1 }),
    );
    expect(await main.metric('events_conflicting_total')).toBe(0);
  });

  test('a saved result gains the refunds, of which there were none', async () => {
    const saved = await main.query(queries.saved);
    expect(saved).toMatchObject(queries.saved);
    expect(saved.endpoints.slice(0, 2).map(({ result }) => result)).toMatchObject([
      { refunds: '0' },
      { interval: 'day', list: [{ refunds: '0' }, { refunds: '0' }] },
    ]);
    const { text } = await main.get(`/v1/reports/queries/${saved.queryId}/endpoints/0/csv`).expect(200);
    expect(text).toMatch(/,refunds,redemptions,invalidClicks\r\n.*,0,,0\r\n$/);
  });

  test('a filter that is now refused finishes as it was accepted, and a rerun says what is wrong', async () => {
    expect(await main.finished(queries.waiting)).toMatchObject({
      status: 'processed',
      endpoints: [{ result: { views: 4 } }],
    });
    await main.post(`/v1/reports/queries/${queries.saved.queryId}/rerun`).expect(400, /filters\.url\.0/);
  });
}
