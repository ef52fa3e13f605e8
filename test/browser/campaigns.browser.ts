import { HOSTILE, expectFocus, expectText, useConsole } from './browser.ts';

const site = useConsole();
const read = (id) => site.service.read(`/v1/campaigns/${id}`);

test('a campaign is created, published, paused and archived', async () => {
  const tab = await site.open('/campaigns');
  await tab.press('New campaign');
  await tab.fill({
    Name: HOSTILE,
    ID: 'spring',
    'First day': '2024-03-01',
    'Last day': '2099-03-31',
    'Time zone': 'Mars/Olympus',
    Stock: '50',
    'Other content': '{headline',
  });
  await tab.pressInDialog('Create');
  await expectText(tab.find('alert'), 'Other content must be JSON');
  await tab.fill({ 'Other content': '{"product": 9007199254740993}' });
  await tab.pressInDialog('Create');
  await expectText(tab.find('alert'), 'cannot be read exactly');
  await tab.fill({ 'Other content': JSON.stringify({ headline: HOSTILE }) });
  await tab.pressInDialog('Create');
  await expectText(tab.find('alert'), 'Time zone');
  await tab.fill({ 'Time zone': 'Asia/Tokyo' });
  await tab.submit('Create');
  await tab.find('heading', HOSTILE).waitFor();
  await expectText(
    tab.find('region', 'Details'),
    'Begins Mar 1, 2024 Ends Mar 31, 2099, at the end of the day',
  );
  expect(await read('spring')).toMatchObject({
    state: 'unpublished',
    endAt: '2099-04-01T00:00:00+09:00',
    stock: 50,
    content: { headline: HOSTILE },
  });

  await tab.press(`Publish ${HOSTILE}`);
  await tab.submit('Publish');
  expect((await read('spring')).state).toBe('live');
  await tab.press(`Pause ${HOSTILE}`);
  await tab.submit('Pause');
  expect((await read('spring')).state).toBe('unpublished');
  await tab.press('Archive');
  await tab.submit('Archive');
  await expectText(tab.find('main'), 'Archived spring');
  expect(await tab.find('main').getByRole('button').allInnerTexts()).toEqual([
    'Copy',
    'Reverse spends',
    'Find spend',
  ]);
});

test('editing moves no date that was left alone', async () => {
  const before = await site.service.campaign('dated', {
    beginAt: '2024-03-01T09:30:45',
    endAt: '2099-03-31',
    timeZone: 'Asia/Tokyo',
  });
  const tab = await site.open('/campaigns/dated');
  await tab.press('Edit');
  expect(await tab.field('Last day').inputValue()).toBe('2099-03-31');
  await tab.fill({ Name: 'Renamed' });
  await tab.submit('Save');
  expect(await read('dated')).toEqual({ ...before, name: 'Renamed' });
  await tab.press('Edit');
  await tab.fill({ 'Ends at': '18:00' });
  await tab.submit('Save');
  expect(await read('dated')).toMatchObject({ beginAt: before.beginAt, endAt: '2099-03-31T18:00:00+09:00' });
});

test('an edit does not overwrite someone else’s', async () => {
  await site.service.campaign('shared');
  const tab = await site.open('/campaigns/shared');
  await tab.press('Edit');
  await site.service.patch('/v1/campaigns/shared', { name: 'Theirs' }).expect(200);
  await tab.fill({ Name: 'Mine' });
  await tab.pressInDialog('Save');
  await expectText(tab.find('alert'), 'Someone else changed this');
  await tab.submit('Cancel');
  await tab.find('heading', 'Theirs').waitFor();
  expect((await read('shared')).name).toBe('Theirs');
});

test('a budget is set to the last digit, and a cap is removed by emptying it', async () => {
  await site.service.campaign('funded', { endAt: '2099-03-31' });
  const tab = await site.open('/campaigns/funded');
  await tab.press('Set budget');
  await tab.fill({ 'Total cap': '999999999999.999999', 'Daily cap': '12.50' });
  await tab.field('Pacing').selectOption('even');
  await tab.submit('Save');
  await expectText(tab.find('region', 'Budget'), '0.00 of 999,999,999,999.999999');
  await tab.press('Set budget');
  await tab.fill({ 'Daily cap': '' });
  await tab.submit('Save');
  expect(await site.service.budget('funded')).toMatchObject({
    total: '999999999999.999999',
    daily: null,
    pacing: 'even',
  });
});

test('the list shows state, audience, stock and spend, and a reader can change nothing', async () => {
  const { service } = site;
  await service.campaign('coupon', { targeted: true, stock: 10, budget: { total: '100' } });
  await service.importList('coupon', ['a', 'b', 'c']);
  await service.post('/v1/campaigns/coupon/claims', { userId: 'a' }).expect(201);
  await service.spendUntilDecided('coupon', 's1', '12.5');
  await service.flush();
  const tab = await site.open('/campaigns', await service.as('reader', 'read'));
  await tab.field('Search').pressSequentially('coupon');
  await expectText(tab.find('table', 'Campaigns'), 'Live None 3 users 1 of 10 claimed 12.50 of 100.00');
  expect(await tab.find('main').getByRole('button').count()).toBe(0);
  await tab.field('State').selectOption('Ended');
  await expectText(tab.find('main'), 'No campaign matches');
  await tab.page.goBack();
  await tab.find('link', 'coupon').click();
  await expectText(tab.find('region', 'Audience'), '3 users on the list');
  expect(await tab.find('main').getByRole('button').allInnerTexts()).toEqual([
    'Find spend',
    'Download for Excel',
    'Download CSV',
  ]);
});

test('a long list has the newest first, is searched by words, and costs a request a page', async () => {
  for (let number = 100; number < 160; number++)
    await site.service.campaign(`many-${number}`, { name: `Promo ${number} shoes`, stock: 5 });
  const tab = await site.open('/campaigns?q=shoes+promo');
  const links = tab.find('table', 'Campaigns').getByRole('link');
  await expectText(links.first(), 'Promo 159 shoes');
  await tab.press('Show more');
  await expectText(links.last(), 'Promo 100 shoes');
  expect(await links.count()).toBe(60);
  const paths = new Set();
  tab.page.on('request', (request) => paths.add(new URL(request.url()).pathname));
  await tab.press('Pause Promo 120 shoes');
  await tab.submit('Pause');
  await tab.find('button', 'Publish Promo 120 shoes').waitFor();
  expect(
    [...paths].filter((path) => path.startsWith('/v1/campaigns')).sort((a, b) => a.length - b.length),
  ).toEqual(['/v1/campaigns', '/v1/campaigns/many-120', '/v1/campaigns/many-120/stock']);
});

test('an open page follows the campaign, and is not green once nobody can see it', async () => {
  await site.service.campaign('drained');
  const tab = await site.newTab();
  await tab.page.clock.install();
  await tab.go('/campaigns/drained');
  await tab.signIn(site.service.key);
  await expectText(tab.find('main'), 'Live drained');
  await site.service.setBudget('drained', { total: '0' });
  await tab.page.clock.fastForward(10_000);
  await expectText(tab.find('main'), 'Budget used up drained');
  expect(await tab.page.locator('.badge.good').count()).toBe(0);
});

test('a new zone cannot be empty, and takes nothing off the air unannounced', async () => {
  const endAt = new Date(Date.now() + 3 * 3_600_000).toISOString();
  const before = await site.service.campaign('moved', { timeZone: 'UTC', endAt });
  const tab = await site.open('/campaigns/moved');
  const isValid = () =>
    tab
      .find('dialog')
      .locator('form')
      .evaluate((form) => form.checkValidity());
  await tab.press('Edit');
  await tab.fill({ 'Time zone': '' });
  expect(await isValid()).toBe(false);
  await tab.fill({ 'Time zone': 'Asia/Tokyo' });
  await expectText(tab.find('dialog'), 'Yes, end it now');
  expect(await isValid()).toBe(false);
  await tab.fill({ 'Time zone': 'America/Phoenix' });
  await tab.submit('Save');
  const after = await read('moved');
  expect([after.state, Date.parse(after.beginAt)]).toEqual(['live', Date.parse(before.beginAt)]);
});

test('a refusal is in the form’s words, and in view', async () => {
  await site.service.campaign('refused', { endAt: '2099-03-31', budget: { total: '100', pacing: 'even' } });
  const tab = await site.open('/campaigns/refused', site.service, { viewport: { width: 390, height: 600 } });
  await tab.press('Edit');
  await tab.fill({ Priority: '99999999999' });
  await tab.field('Priority').press('Enter');
  await expectText(tab.find('alert'), 'Priority must be at most 2,147,483,647.');
  const { y, height } = await tab.find('alert').boundingBox();
  expect([y > 0, y + height < 600]).toEqual([true, true]);
  await tab.fill({ Priority: '1', 'Last day': '' });
  await tab.pressInDialog('Save');
  await expectText(tab.find('alert'), 'or set the pacing to “As fast as it comes”.');
});

test('a campaign can be made with the keyboard alone', async () => {
  const tab = await site.newTab();
  const { keyboard } = tab.page;
  await tab.go('/campaigns');
  await expectFocus(tab.field('API key'));
  await keyboard.type(`${site.service.key}\n`);
  await expectFocus(tab.find('main'));
  await keyboard.press('Tab');
  await keyboard.press('Enter');
  await expectFocus(tab.field('Name'));
  await keyboard.press('Escape');
  await expectFocus(tab.find('button', 'New campaign'));
  await tab.page.locator('dialog').waitFor({ state: 'detached' });
  await keyboard.press('Space');
  await expectFocus(tab.field('Name'));
  await keyboard.type('Typed\n');
  await tab.find('heading', 'Typed').waitFor();
  await expectFocus(tab.find('main'));
});
