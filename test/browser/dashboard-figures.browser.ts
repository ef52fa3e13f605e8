import { eventually, until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { expectText, useConsole } from './browser.ts';

const site = useConsole();
const [HOUR_MS, DAY_MS] = [3_600_000, 86_400_000];
const WEEK = '/dashboard?from=2024-03-11&to=2024-03-17&timeZone=UTC';
const TITLES = ['Summary', 'Over time', 'Devices', 'Top articles', 'Top categories', 'Top campaigns'];
let lastId = 0;

const summary = (tab) => tab.find('region', 'Summary');

/** Sends events, and waits until panels count them. */
async function record(events) {
  const counted = async () => {
    const { views, clicks, conversions } = await site.service.panel('summary');
    return views + clicks + conversions;
  };
  const before = await counted();
  await site.service.send(events.map((event) => ({ id: `e${++lastId}`, type: 'view', ...event })));
  await until(counted, (count) => count === before + events.length);
}

const viewsNow = (count, category) =>
  record(times(count, () => ({ at: new Date(site.stack.now()).toISOString(), category })));

async function filterBy(tab, dimension, text) {
  await tab.press('Filter…');
  await tab.select({ 'Filter by': dimension });
  await tab.fill({ 'Find or type a value': text });
}

beforeAll(async () => {
  await site.service.campaign('c1', { name: 'Promo 120 shoes', advertiserId: 'acme' });
  await site.service.campaign('c2', { name: 'Coffee club', advertiserId: 'beans' });
  await record([
    ...times(4, () => ({ at: '2024-03-05T10:00:00Z', category: 'Shoes', url: '/a' })),
    ...times(5, () => ({ at: '2024-03-12T10:00:00Z', category: 'Shoes', url: '/a' })),
    { at: '2024-03-13T10:00:00Z', category: '-Shoelaces', url: '/b' },
    { at: '2024-03-12T10:00:00Z', type: 'click', campaignId: 'c1' },
    ...times(2, () => ({ at: '2024-03-13T10:00:00Z', type: 'click', campaignId: 'c1' })),
    ...times(4, () => ({ at: '2024-03-13T10:00:00Z', type: 'click', campaignId: 'c2' })),
    { at: '2024-03-14T10:00:00Z', type: 'conversion', campaignId: 'c1', value: '12345678' },
    { at: '2024-06-01T16:00:00Z', type: 'conversion', value: '1980' },
    { at: '2024-06-02T10:00:00Z', type: 'conversion', value: '0.3' },
  ]);
});

test('a download and a saved query hold the figures on screen, and Refresh brings newer ones', async () => {
  await viewsNow(10, 'growing');
  const tab = await site.open('/dashboard?period=last7Days&category=growing');
  await expectText(summary(tab), 'Views 10');
  await viewsNow(3, 'growing');
  expect(await tab.download('Download Summary as CSV')).toMatch(/^\uFEFFviews,.*\r\n10,/);
  const asOf = await tab.page.getByText('Figures as of').innerText();
  await tab.press('Save query…');
  await tab.submit('Save');
  await expectText(tab.find('main'), 'All panels are ready');
  await expectText(summary(tab), 'Views 10');
  expect(await tab.page.getByText('Figures as of').innerText()).toBe(asOf);

  await tab.page.goBack();
  await expectText(summary(tab), 'Views 13');
  await viewsNow(1, 'growing');
  await tab.press('Refresh');
  await expectText(summary(tab), 'Views 14');
  await expectText(tab.find('table', 'Top categories'), 'growing 14');
});

test('a slow panel agrees with the others, whatever arrives meanwhile', async () => {
  await viewsNow(2, 'slow');
  const tab = await site.open(WEEK);
  await expectText(tab.find('table', 'Top categories'), 'Shoes');
  const { promise: released, resolve: release } = Promise.withResolvers();
  await tab.page.route('**/v1/analytics/categories', (route) => released.then(() => route.continue()));
  await tab.go('/dashboard?period=last7Days&category=slow');
  await expectText(summary(tab), 'Views 2');
  await viewsNow(5, 'slow');
  release();
  await expectText(tab.find('table', 'Top categories'), 'slow 2');
});

test('after midnight, Today is still the day on screen: in its file, when saved, and when filtered', async () => {
  const noon = (Math.floor(site.stack.now() / DAY_MS) + 1.5) * DAY_MS;
  await site.stack.setClock(noon);
  await viewsNow(3, 'overnight');
  const tab = await site.open('/dashboard?period=today&timeZone=UTC&category=overnight');
  await expectText(summary(tab), 'Views 3');
  await site.stack.setClock(noon + DAY_MS);
  const [file] = await Promise.all([
    tab.page.waitForEvent('download'),
    tab.download('Download Summary as CSV'),
  ]);
  expect(file.suggestedFilename()).toBe(`endcap-summary-${new Date(noon).toISOString().slice(0, 10)}.csv`);
  await tab.press('Save query…');
  await tab.submit('Save');
  await expectText(tab.find('main'), 'All panels are ready');
  await expectText(summary(tab), 'Views 3');
  await tab.press('Filter…');
  await tab.field('Unknown').check();
  await tab.submit('Apply');
  await tab.find('button', 'Refresh').waitFor();
  await expectText(summary(tab), 'Views 3');
});

test('figures whose data is gone still download, and are not saved as other figures', async () => {
  await record([{ at: '2024-09-01T10:00:00Z', userId: 'leaver' }]);
  const analyst = await site.service.as('late', 'report');
  const tab = await site.open('/dashboard?from=2024-09-01&to=2024-09-01&timeZone=UTC', analyst);
  await expectText(summary(tab), 'Users 1');
  const { body: erasure } = await site.service.delete('/v1/users/leaver').expect(202);
  await site.service.untilErased(erasure, 45_000);
  expect(await tab.download('Download Summary as CSV')).toContain('\r\n1,0,1,');
  await tab.press('Save query…');
  await tab.pressInDialog('Save');
  await expectText(tab.find('alert'), 'Refresh them first.');
  expect((await analyst.read('/v1/reports/queries')).items).toEqual([]);
});

test('the zone is shown, is in the address, and is remembered once chosen', async () => {
  const day = '/dashboard?from=2024-06-02&to=2024-06-02';
  const tab = await site.open(day, site.service, { timezoneId: 'Asia/Tokyo' });
  await expectText(summary(tab), 'Revenue 1,980.30');
  expect(tab.page.url()).toContain('timeZone=Asia%2FTokyo');
  await tab.press('Time zone: Asia/Tokyo');
  await tab.fill({ 'Time zone': 'Mars' });
  await tab.pressInDialog('Use this zone');
  await expectText(tab.find('alert'), '“Mars” is not a time zone');
  await tab.fill({ 'Time zone': 'utc' });
  await tab.submit('Use this zone');
  await expectText(summary(tab), 'Revenue 0.30');
  await tab.go('/dashboard');
  await tab.page.reload();
  await tab.find('button', 'Time zone: UTC').waitFor();
});

test('a typed value filters without a tick, unless it only served to find another', async () => {
  const tab = await site.open(WEEK);
  await expectText(tab.find('table', 'Top categories'), 'Shoes');
  await filterBy(tab, 'Category', 'Shoes');
  await tab.page.keyboard.press('Enter');
  await expectText(summary(tab), 'Views 5');
  await filterBy(tab, 'Category', 'lace');
  await tab.field('-Shoelaces').check();
  await tab.submit('Apply');
  await expectText(summary(tab), 'Views 6');
  expect(new URLSearchParams(tab.page.url()).getAll('category')).toEqual(['Shoes', '-Shoelaces']);
});

test('campaigns are filtered by name and by advertiser, and shown by day', async () => {
  const tab = await site.open(WEEK);
  await expectText(tab.find('table', 'Top campaigns'), 'Promo 120 shoes');
  await filterBy(tab, 'Campaign', 'promo shoes');
  await tab.submit('Apply');
  await expectText(summary(tab), 'Clicks 3');
  await tab.select({ 'A row per': 'Day' });
  await expectText(tab.find('table', 'Top campaigns'), 'Promo 120 shoes Wed, Mar 13, 2024 0 2');
  await tab.press('Remove Campaign: Promo 120 shoes');
  await filterBy(tab, 'Advertiser', '');
  await tab.field('beans').check();
  await tab.submit('Apply');
  await expectText(summary(tab), 'Clicks 4');
});

test('a key that only reports filters by a name that a panel has shown, with or without accents', async () => {
  const tab = await site.open(WEEK, await site.service.as('analyst', 'report'));
  await expectText(tab.find('table', 'Top campaigns'), 'Coffee club');
  await filterBy(tab, 'Campaign', 'coffée');
  await tab.submit('Apply');
  await expectText(summary(tab), 'Clicks 4');
  await tab.find('button', 'Remove Campaign: Coffee club').waitFor();
});

test('a comparison shows changes and a second line, and the chart goes by weeks', async () => {
  const tab = await site.open(WEEK);
  await tab.select({ 'Compare with': 'The period before' });
  await expectText(summary(tab), 'Views 6 +50.0% from 4');
  await expectText(summary(tab), 'Clicks 7 was 0');
  await expectText(summary(tab), 'Compared with Mar 4 – 10, 2024');
  await tab.find('application', 'Views per day').focus();
  await tab.page.keyboard.press('ArrowRight');
  await expectText(tab.find('region', 'Over time'), 'Tue, Mar 12, 2024 Views: 5 Tue, Mar 5, 2024 Views: 4');
  expect(await tab.page.locator('.recharts-area-curve').count()).toBe(2);
  await tab.field('As a table').check();
  await tab.select({ Per: 'Week' });
  await expectText(tab.find('table', 'Over time'), 'Week of Mar 11, 2024 6 Week of Mar 4, 2024 4');
  await tab.go('/dashboard?from=2024-03-01&to=2024-03-31&timeZone=UTC&compare=previous&interval=month');
  await expectText(tab.find('table', 'Over time'), 'March 2024 10 From Jan 30, 2024 0');
});

test.each(['', '&compare=previous&campaignsPer=day'])(
  'every panel downloads as the service’s own CSV of it (%s)',
  async (options) => {
    const tab = await site.open(WEEK + options);
    await expectText(summary(tab), 'Views 6');
    const files = [];
    for (const title of TITLES) files.push(await tab.download(`Download ${title} as CSV`));
    await tab.press('Save query…');
    await tab.submit('Save');
    const { queryId } = await site.service.finished({ queryId: tab.page.url().split('/').at(-1) });
    expect(files.at(-1)).toMatch(/,name\r\n.*c1,.*,Promo 120 shoes\r\n/);
    for (const [index, file] of files.entries())
      expect(file).toBe(
        (await site.service.get(`/v1/reports/queries/${queryId}/endpoints/${index}/csv`)).text,
      );
  },
);

test('a metric that a result lacks, since it was saved before the metric existed, shows as a dash', async () => {
  const tab = await site.open('/dashboard');
  await tab.page.route('**/v1/analytics/summary', async (route) => {
    const result = await (await route.fetch()).json();
    await route.fulfill({ json: { ...result, redemptions: undefined, refunds: undefined } });
  });
  await tab.go(WEEK);
  await expectText(summary(tab), 'Redemptions –');
  await expectText(summary(tab), 'Refunds –');
  await tab.page.unrouteAll({ behavior: 'wait' });
});

test('no number is cut or broken, at any width', async () => {
  const tab = await site.newTab();
  // Counts this large would take minutes to send.
  await tab.page.route('**/v1/analytics/categories', async (route) => {
    const result = await (await route.fetch()).json();
    const list = [{ category: 'Household-and-cleaning', views: 130_448_000, sessions: 30_448_000 }];
    await route.fulfill({ json: { ...result, list } });
  });
  await tab.page.route('**/v1/analytics/campaigns', async (route) => {
    const result = await (await route.fetch()).json();
    const [count, sum] = [130_448_000, '12345678901.25'];
    const large = {
      impressions: count,
      clicks: count,
      claims: count,
      revenue: sum,
      refunds: sum,
      spend: sum,
    };
    await route.fulfill({ json: { ...result, list: result.list.map((row) => ({ ...row, ...large })) } });
  });
  await tab.go(`${WEEK}&compare=previous`);
  await tab.signIn(site.service.key);
  for (const text of ['130,448,000', 'Promo 120 shoes', '/b']) await expectText(tab.find('main'), text);
  for (const width of [360, 840, 1024, 1160, 1220, 1280]) {
    await tab.page.setViewportSize({ width, height: 800 });
    const findFaults = () =>
      tab.page.evaluate(`[
      ...[...document.querySelectorAll('html, .table')].filter((box) => box.scrollWidth > box.clientWidth),
      ...[...document.querySelectorAll('.figures dd, td.numeric')].filter((cell) => {
        const range = document.createRange();
        range.selectNode(cell.firstChild);
        return range.getClientRects().length > 1;
      }),
    ].map((element) => element.textContent.slice(0, 40))`);
    await eventually(async () =>
      expect({ width, faults: await findFaults() }).toEqual({ width, faults: [] }),
    );
  }
});

test('part of a value is no filter, and a second typed value joins the first', async () => {
  const tab = await site.open(WEEK);
  await expectText(tab.find('table', 'Top categories'), 'Shoes');
  await filterBy(tab, 'Category', 'Sho');
  await tab.pressInDialog('Apply');
  await expectText(tab.find('alert'), '“Sho” is only part of these values');
  await tab.fill({ 'Find or type a value': 'Hats' });
  await tab.field('Find or type a value').selectText();
  await tab.page.keyboard.type('Gloves');
  await tab.submit('Apply');
  expect(new URLSearchParams(tab.page.url()).getAll('category')).toEqual(['Hats', 'Gloves']);
});

test('too many steps leave their menu in place, and an offset is not taken for a zone', async () => {
  const tab = await site.open('/dashboard?from=2020-01-01&to=2024-12-31&interval=hour');
  await tab.find('alert').waitFor();
  await tab.select({ Per: 'Month' });
  await tab.find('application', 'Views per month').waitFor();
  await tab.press('Time zone: America/Los_Angeles');
  await tab.fill({ 'Time zone': '+09:00' });
  await tab.pressInDialog('Use this zone');
  await expectText(tab.find('alert'), '“+09:00” is not a time zone');
});

test('the chart of a day under way ends at the present, beside the same hours of the day before', async () => {
  const midnight = (Math.floor(site.stack.now() / DAY_MS) + 2) * DAY_MS;
  await site.stack.setClock(midnight + 2.5 * HOUR_MS);
  const hours = times(27, (hour) => new Date(midnight + (hour - 24) * HOUR_MS).toISOString());
  await record(hours.map((at) => ({ at, category: 'flat' })));
  const tab = await site.open('/dashboard?period=today&timeZone=UTC&category=flat&compare=previous');
  await expectText(summary(tab), 'Views 3 0.0% from 3');
  await tab.field('As a table').check();
  const rows = tab.find('table', 'Over time').locator('tbody tr');
  await expectText(rows.last(), '2:00 AM (partial) 1');
  expect(await rows.count()).toBe(3);
});

test('other steps on a saved month keep its figures and its comparison', async () => {
  const tab = await site.open('/dashboard?period=lastMonth&timeZone=UTC&compare=previous');
  await expectText(summary(tab), 'Compared with');
  await tab.press('Save query…');
  await tab.submit('Save');
  await expectText(tab.find('main'), 'All panels are ready');
  const [saved, [page]] = [await summary(tab).innerText(), tab.page.url().split('?')];
  await tab.select({ Per: 'Week' });
  await expectText(tab.find('region', 'Over time'), 'In these steps it was worked out just now');
  expect([await summary(tab).innerText(), tab.page.url().split('?')[0]]).toEqual([saved, page]);
});
