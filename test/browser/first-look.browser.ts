import { until } from '../support/eventually.ts';
import { runEndcap } from '../support/processes.ts';
import { expectText, useConsole } from './browser.ts';

const site = useConsole();

function runDemo() {
  const { url, key } = site.service;
  return runEndcap(['demo'], { env: { PORT: new URL(url).port, ENDCAP_ADMIN_KEY: key } });
}

describe('endcap demo', () => {
  let first;
  beforeAll(async () => {
    first = await runDemo();
  });

  test('fills the screens', async () => {
    expect(first).toMatchObject({ code: 0, stdout: expect.stringContaining(`${site.service.url}/console/`) });
    const tab = await site.open('/dashboard?period=year');
    await expectText(tab.find('table', 'Top articles'), '/recipes/weeknight-pasta');
    await tab.find('link', 'Campaigns').click();
    await expectText(tab.find('table', 'Campaigns'), '1,825.00 of 5,000.00');
    await tab.go('/lookup?user=u1');
    await expectText(tab.find('table', 'In the feed'), 'Welcome back coupon');
    await expectText(tab.find('table', 'Not shown'), 'All its coupons have been claimed.');
  });

  test('adds nothing twice when it is run again', async () => {
    const day = (age) => new Date(Date.now() - age * 86_400_000).toISOString().slice(0, 10);
    const period = { from: day(300), to: day(3) };
    const before = await until(
      () => site.service.panel('summary', { period }),
      ({ views }) => views > 0,
    );
    expect(await runDemo()).toMatchObject({ code: 0 });
    expect(await site.service.panel('summary', { period })).toEqual(before);
    expect((await site.service.budget('demo-free-delivery')).spent).toBe('1825');
  });

  test.each([
    ['/dashboard', 'weeknight-pasta'],
    ['/campaigns', '1,825.00 of 5,000.00'],
    ['/campaigns/demo-coffee-club', 'Replace the list'],
    ['/reviews', 'Cold brew is here'],
    ['/advertisers/demo-roastery', 'of 1,500.00'],
    ['/imports', 'Done'],
    ['/lookup?user=u1', 'It has ended.'],
  ])('%s fits a phone', async (route, text) => {
    const tab = await site.open(route, site.service, { viewport: { width: 360, height: 740 } });
    await expectText(tab.find('main'), text);
    expect(await tab.page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(360);
  });
});

test('Swagger UI loads and tries a route', async () => {
  const tab = await site.newTab();
  await tab.page.goto(`${site.service.url}/docs`);
  await tab.page.locator('.auth-wrapper .authorize').click();
  const dialog = tab.page.locator('.modal-ux');
  await dialog.getByRole('textbox').fill(site.service.key);
  await dialog.locator('button.authorize').click();
  await dialog.locator('button.btn-done').click();
  await tab.page.locator('[data-path="/v1/keys/current"]').click();
  await tab.press('Execute');
  await expectText(tab.page.locator('.live-responses-table'), '"user": "admin"');
});
