import { eventually, until } from '../support/eventually.ts';
import { HOSTILE, expectText, useConsole } from './browser.ts';

// So low that the long period is deferred also once its events have been indexed.
const site = useConsole({ ENDCAP_DIRECT_QUERY_ROWS: '10' });
const SHORT = '/dashboard?from=2024-03-01&to=2024-03-07';
const LONG = '/dashboard?from=2024-01-01&to=2024-12-31';
const FORMULA = '=SUM(1)';

const summary = (tab) => tab.find('region', 'Summary');
const historyOf = async (api) => (await api.read('/v1/reports/queries')).items;

beforeAll(async () => {
  const view = (device, category) => ({
    type: 'view',
    at: '2024-03-02T10:00:00Z',
    device,
    category,
    url: '/a',
  });
  const events = [
    view('smart', HOSTILE),
    view('smart', HOSTILE),
    view('desktop', FORMULA),
    { type: 'conversion', at: '2024-03-03T10:00:00Z', campaignId: 'sale', value: '999999999999.000001' },
    ...Array.from({ length: 240 }, (_, index) => ({
      type: 'view',
      at: '2024-08-01T10:00:00Z',
      url: `/page-${index % 12}`,
    })),
  ];
  await site.service.campaign('sale', { name: 'Big sale' });
  await site.service.send(events.map((event, index) => ({ id: `e${index}`, ...event })));
  await until(
    async () =>
      (await site.service.finished(await site.service.submit('summary'))).endpoints[0].result.views === 243,
  );
});

test('a short period shows every panel, with exact money and users’ text as text', async () => {
  const tab = await site.open(SHORT);
  await expectText(summary(tab), 'Views 3');
  await expectText(summary(tab), 'Revenue 999,999,999,999.000001');
  await expectText(tab.find('main'), 'Mar 1 – 7, 2024');
  await expectText(tab.find('region', 'Devices'), 'Phone 66.7%');
  await expectText(tab.find('table', 'Top articles'), '/a 3');
  await expectText(tab.find('table', 'Top categories'), `${HOSTILE} 2`);
  await expectText(tab.find('table', 'Top campaigns'), 'Big sale');
  await tab.find('application', 'Views per day').focus();
  await tab.page.keyboard.press('ArrowRight');
  await expectText(tab.find('region', 'Over time'), 'Sat, Mar 2, 2024 Views: 3');
  await tab.field('As a table').check();
  await expectText(tab.find('table', 'Over time'), 'Sat, Mar 2, 2024 3');
});

test('dates and filters are in the link, and Back and Forward follow them', async () => {
  const tab = await site.open('/dashboard');
  await expectText(summary(tab), 'Views 0');
  await tab.press('Dates…');
  await tab.fill({ 'First day': '2024-03-01', 'Last day': '2024-03-07' });
  await tab.submit('Show');
  await expectText(summary(tab), 'Views 3');
  // The dialog offers the values that the panels had shown when it opened.
  await expectText(tab.find('region', 'Devices'), 'Phone');
  await tab.press('Filter…');
  await tab.field('Filter by').selectOption('Category');
  await tab.field(HOSTILE).check();
  await tab.submit('Apply');
  await expectText(summary(tab), 'Views 2');
  await tab.page.goBack();
  await expectText(summary(tab), 'Views 3');
  await tab.page.goForward();
  await tab.page.reload();
  await expectText(summary(tab), 'Views 2');
  await tab.press(`Remove Category: ${HOSTILE}`);
  await expectText(summary(tab), 'Views 3');
});

test('a mistaken link says what is wrong', async () => {
  const tab = await site.open('/dashboard?from=soon&to=later');
  await expectText(tab.find('alert'), 'This period cannot be shown.');
  await tab.go(`${SHORT}&timeZone=Mars`);
  await expectText(tab.find('alert'), 'This time zone is unknown.');
  await tab.go(`${SHORT}&url=https://shop.example/a`);
  await expectText(tab.find('alert'), 'The article “https://shop.example/a” is not a page that is counted.');
  await tab.press('Remove Article: https://shop.example/a');
  await expectText(summary(tab), 'Views 3');
});

test('a direct table downloads as CSV that is safe in Excel, and leaves no history', async () => {
  const analyst = await site.service.as('downloader', 'report');
  const tab = await site.open(SHORT, analyst);
  expect(await tab.download('Download Top categories as CSV')).toBe(
    `\uFEFFcategory,views,sessions\r\n${HOSTILE},2,0\r\n'${FORMULA},1,0\r\n`,
  );
  expect(await historyOf(analyst)).toEqual([]);
});

test('a long period becomes one deferred query, at an address that a colleague can open', async () => {
  const analyst = await site.service.as('patient', 'report');
  const tab = await site.open(SHORT, analyst);
  await expectText(summary(tab), 'Views 3');
  await tab.find('link', 'All time').click();
  await expectText(summary(tab), 'Views 243');
  await expectText(tab.find('region', 'Top articles'), '1–10 of 13');
  await tab.find('region', 'Top articles').getByRole('button', { name: 'Next' }).click();
  await expectText(tab.find('table', 'Top articles'), '/a 3');
  expect(await tab.download('Download Top articles as CSV')).toContain('/page-11,,20,0');
  await expectText(tab.find('region', 'History'), 'All time');
  const route = new URL(tab.page.url()).hash.slice(1);
  await tab.page.goBack();
  await expectText(summary(tab), 'Views 3');
  await tab.page.goForward();
  await tab.page.reload();
  await expectText(summary(tab), 'Views 243');
  expect(await historyOf(analyst)).toHaveLength(1);
  await expectText(
    summary(await site.open(route, await site.service.as('colleague', 'report'))),
    'Views 243',
  );

  await tab.select({ Per: 'Week' });
  await tab.find('application', 'Views per week').waitFor();
  expect(await historyOf(analyst)).toHaveLength(1);

  await tab.press('Refresh');
  await until(
    () => historyOf(analyst),
    (queries) => queries.length === 2,
  );
  await tab.press('Save query…');
  await tab.submit('Save');
  await expectText(tab.find('region', 'Saved'), 'All time');
  await tab.find('application', 'Views per week').waitFor();
  await tab.page.goBack();
  await expectText(tab.find('main'), 'Saved as “All time”');
  expect(await tab.find('button', 'Save query…').count()).toBe(0);
  expect(await historyOf(analyst)).toHaveLength(2);
});

test('too many steps on a deferred period leave the other panels and the menu in place', async () => {
  const analyst = await site.service.as('hourly', 'report');
  const tab = await site.open('/dashboard?from=2020-01-01&to=2024-12-31&interval=hour', analyst);
  await expectText(summary(tab), 'Views 243');
  await expectText(tab.find('alert'), 'too many of the steps');
  await tab.select({ Per: 'Month' });
  await tab.find('application', 'Views per month').waitFor();
});

test('where the dashboard’s own period is deferred, neither a visit nor a deletion makes another query', async () => {
  const analyst = await site.service.as('regular', 'report');
  const tab = await site.open(SHORT, analyst);
  await expectText(summary(tab), 'Views 3');
  // Recent events would change the other tests' totals, so the refusal is given on the way.
  await tab.page.route('**/v1/analytics/summary', (route) =>
    route.fulfill({ status: 422, json: { code: 'use_deferred_query', detail: 'Defer it.' } }),
  );
  const visit = async () => {
    await tab.find('link', 'Statement').click();
    await tab.find('link', 'Dashboard').click();
    await expectText(tab.find('main'), 'All panels are ready');
  };
  await visit();
  await visit();
  expect(await historyOf(analyst)).toHaveLength(1);

  await tab.find('region', 'History').getByRole('link').click();
  await tab.press('Delete');
  await tab.submit('Delete');
  await expectText(tab.find('main'), 'too many events to show at once');
  expect(await historyOf(analyst)).toEqual([]);
  await tab.press('Run it in the background');
  await expectText(summary(tab), 'Views 0');
  expect(await historyOf(analyst)).toHaveLength(1);
});

test('a save that is double-clicked, or tried again after a lost answer, makes one query', async () => {
  const analyst = await site.service.as('hasty', 'report');
  const tab = await site.open(SHORT, analyst);
  await expectText(summary(tab), 'Views 3');
  await tab.press('Save query…');
  await tab.loseAnswers(() => tab.page.getByRole('dialog').getByRole('button', { name: 'Save' }).dblclick());
  await tab.submit('Save');
  await expectText(tab.find('region', 'Saved'), 'Mar 1');
  expect(await historyOf(analyst)).toMatchObject([{ isFavorite: true }]);
});

test('a shared query is listed for colleagues, who can download and rerun it but not change it', async () => {
  const owner = await site.open(SHORT, await site.service.as('sharer', 'report'));
  await expectText(summary(owner), 'Views 3');
  await owner.press('Save query…');
  await owner.fill({ Name: 'For the board' });
  await owner.submit('Save');
  await owner.press('Share…');
  expect(await owner.field('Its link').inputValue()).toBe(owner.page.url());
  await owner.submit('Share');

  const reader = await site.service.as('reader', 'report');
  const tab = await site.open('/dashboard', reader);
  await tab.find('region', 'Shared').getByRole('link', { name: 'For the board' }).click();
  await expectText(tab.find('main'), 'Shared by sharer');
  expect(await tab.download('Download Top articles as CSV')).toContain('/a,,3,0');
  expect(await tab.find('button', 'Delete').count()).toBe(0);
  await tab.press('Run again');
  await expectText(tab.find('region', 'History'), 'For the board');

  await owner.press('Share…');
  await owner.submit('Stop sharing');
  await tab.page.goBack();
  await expectText(tab.find('main'), 'This query is not in your history');
});

test('panels appear one by one, with progress', async () => {
  const tab = await site.open('/dashboard', await site.service.as('watcher', 'report'));
  // A query this small ends between two polls, so the service's answers are held at the first panel.
  let isHeld = true;
  await tab.page.route(/\/v1\/reports\/queries\/[^/]+$/, async (route) => {
    const query = await (await route.fetch()).json();
    if (isHeld) {
      Object.assign(query, { status: 'processing', progress: 1 / 6 });
      for (const endpoint of query.endpoints.slice(1)) endpoint.result = null;
    }
    await route.fulfill({ json: query });
  });
  await tab.go(LONG);
  await tab.find('progressbar', '1 of 6 panels ready').waitFor();
  await expectText(summary(tab), 'Views 243');
  await expectText(tab.find('region', 'Devices'), 'Loading');
  isHeld = false;
  await expectText(tab.find('main'), 'All panels are ready');
  await expectText(tab.find('region', 'Devices'), 'Phone');
  await tab.page.unrouteAll({ behavior: 'wait' });
});

test('a failed query gives its reason, and keeps the panels that it had finished', async () => {
  const analyst = await site.service.as('unlucky', 'report');
  const { queryId } = await analyst.finished(await analyst.submit('summary', 'articles'));
  const tab = await site.open('/dashboard', analyst);
  // The service fails a query only after three killed workers, so its answer is changed on the way.
  await tab.page.route(/\/v1\/reports\/queries\/[^/]+$/, async (route) => {
    const query = await (await route.fetch()).json();
    query.endpoints[1].result = null;
    await route.fulfill({ json: { ...query, status: 'failed', error: 'Try a shorter period.' } });
  });
  await tab.go(`/dashboard/${queryId}`);
  await expectText(tab.find('alert'), 'The query failed. Try a shorter period.');
  await expectText(summary(tab), 'Views 243');
  expect(await tab.find('region', 'Top articles').count()).toBe(0);
  await tab.page.unrouteAll({ behavior: 'wait' });
});

test('a saved query has its own link, and can be renamed, unsaved and deleted', async () => {
  const analyst = await site.service.as('saver', 'report');
  const first = await site.open(SHORT, analyst);
  await expectText(summary(first), 'Views 3');
  await first.press('Save query…');
  await first.fill({ Name: 'March' });
  await first.submit('Save');
  await expectText(first.find('region', 'Saved'), 'March');
  const route = new URL(first.page.url()).hash.slice(1);

  await expectText((await site.open(route)).find('main'), 'This query is not in your history');

  const tab = await site.open(route, analyst);
  await expectText(summary(tab), 'Views 3');
  await tab.press('Rename');
  await tab.fill({ Name: HOSTILE });
  await tab.submit('Rename');
  await expectText(tab.find('region', 'Saved'), HOSTILE);
  await tab.press('Saved');
  await expectText(tab.find('region', 'History'), HOSTILE);
  await expectText(tab.find('main'), 'Kept until');
  await tab.press('Delete');
  expect(await historyOf(analyst)).toHaveLength(1);
  await tab.submit('Delete');
  await eventually(async () => expect(await historyOf(analyst)).toEqual([]));
});

test('a waiting query can be cancelled, and run again', async () => {
  const analyst = await site.service.as('fickle', 'report');
  // With no worker running, the query stays in the queue.
  const { options, url } = site.service;
  const samePort = { PORT: new URL(url).port };
  options.role = 'api';
  await site.service.restart('SIGTERM', samePort);
  const tab = await site.open(LONG, analyst);
  await expectText(tab.find('main'), 'Waiting for its turn');
  await tab.press('Cancel query');
  await expectText(tab.find('region', 'History'), 'Cancelled');
  await tab.page.reload();
  await expectText(tab.find('main'), 'too many events to show at once');
  expect(await historyOf(analyst)).toHaveLength(1);
  options.role = 'all';
  await site.service.restart('SIGTERM', samePort);
  await tab.press('Run it in the background');
  await expectText(summary(tab), 'Views 243');
  expect(await historyOf(analyst)).toHaveLength(2);
});
