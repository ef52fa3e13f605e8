import { until } from '../support/eventually.ts';
import { agreeOn } from '../support/money.ts';
import { adEvent, chargesOf } from '../support/serving.ts';
import { HOSTILE, expectText, useConsole } from './browser.ts';

const site = useConsole();
const read = (id) => site.service.read(`/v1/campaigns/${id}`);
const PRICE = { per: 'click', amount: '2' };

test('an advertiser is made, and a prepayment counts once though its answer is lost', async () => {
  const tab = await site.open('/advertisers');
  await tab.press('New advertiser');
  await tab.fill({ Name: HOSTILE, ID: 'prepaid' });
  await tab.submit('Create');
  await tab.press('Add prepayment');
  await tab.fill({ Amount: '100.5' });
  await tab.submit('Add');
  await expectText(tab.find('region', 'Balance'), 'Left to spend 100.50');
  await tab.press('Add prepayment');
  await tab.fill({ Amount: '0.000001' });
  await tab.submitAcrossLostAnswer('Add');
  expect((await site.service.balance('prepaid')).total).toBe('100.500001');
  await tab.find('link', 'Advertisers').click();
  await expectText(tab.find('table', 'Advertisers'), `${HOSTILE} prepaid 0.00 of 100.500001`);
});

test('a brand makes a campaign in a console of its own, and staff review what changed', async () => {
  const { service } = site;
  await service.campaign('shops-own', { placements: ['home'] });
  const brand = await site.open('/campaigns', await service.asAdvertiser('brand'));
  const refused = [];
  brand.page.on('response', (response) => response.status() >= 400 && refused.push(response.url()));
  expect(await brand.find('navigation', 'Screens').getByRole('link').allInnerTexts()).toEqual([
    'Dashboard',
    'Campaigns',
    'Statement',
    'Account',
  ]);
  await brand.press('New campaign');
  expect(await brand.page.getByLabel(/Price|Priority|Stock|Weight|Targeted|Advertiser/).count()).toBe(0);
  await brand.fill({
    Name: 'Launch',
    ID: 'launch',
    Title: 'First title',
    Link: 'https://brand.example/',
    'Total cap': '50',
  });
  await brand.find('checkbox', 'home').check();
  await expectText(brand.find('figure', 'Preview'), 'First title https://brand.example/');
  await brand.submit('Create');
  await brand.press('Publish Launch');
  await expectText(brand.find('dialog'), 'until the shop has approved it');
  await brand.submit('Publish');
  await expectText(brand.find('main'), 'Waiting for review');
  expect((await service.budget('launch')).total).toBe('50');

  const staff = await site.open('/campaigns');
  await staff.find('link', 'Review them').click();
  await expectText(staff.find('region', 'Launch'), 'New campaign First title');
  await staff.press('Approve');
  await expectText(staff.find('dialog'), 'It has no price');
  await staff.submit('Approve');
  await expectText(staff.find('main'), 'Nothing is waiting');

  await brand.page.reload();
  await brand.press('Edit');
  await brand.fill({ Title: 'Second title' });
  await brand.field('Yes, take it off the air until the shop has approved this').check();
  await brand.submit('Save');
  await staff.page.reload();
  await expectText(
    staff.find('region', 'Launch'),
    'Last approved First title https://brand.example/ Now Second title',
  );
  await service.patch('/v1/campaigns/launch', { content: { title: 'Third title' } }).expect(200);
  await staff.press('Approve');
  await staff.pressInDialog('Approve');
  await expectText(staff.find('alert'), 'Someone else changed this');
  await staff.submit('Cancel');
  await expectText(staff.find('region', 'Launch'), 'Now Third title');
  await staff.press('Reject');
  await staff.fill({ Reason: 'No link' });
  await staff.submit('Reject');
  await brand.page.reload();
  await expectText(brand.find('main'), 'The shop has rejected it: No link.');
  await expectText(brand.find('table', 'Changes'), 'Title: First title → Second title');

  for (const [screen, text] of Object.entries({
    Dashboard: 'Top campaigns',
    Statement: 'Nothing was charged',
    Account: 'Launch',
  })) {
    await brand.find('navigation', 'Screens').getByRole('link', { name: screen }).click();
    await expectText(brand.find('main'), text);
    expect(await brand.find('main').innerText()).not.toMatch(/lease|unconfirmed|shops-own/i);
  }
  expect(refused).toEqual([]);
});

test('content stays text, a link is never a script, and other JSON outlives an edit', async () => {
  const others = { badge: { tone: 'red' }, image: { small: 'a.png' }, ['__proto__']: 1 };
  await site.service.campaign('hostile', {
    content: { title: HOSTILE, link: ' Java\tScript:alert(1)', ...others },
  });
  const tab = await site.open('/campaigns/hostile');
  await expectText(
    tab.find('figure', 'Preview'),
    `${HOSTILE} Java Script:alert(1) Its link or image is a script`,
  );
  expect(await tab.find('figure', 'Preview').locator('a, img').count()).toBe(0);
  await tab.press('Edit');
  expect(await tab.field('Link').evaluate((input) => input.validationMessage)).toContain('not a script');
  await tab.fill({ Link: 'shop://offers/1', Text: 'Two\nlines', Image: 'https://images.example/a.png' });
  await tab.pressInDialog('Save');
  await expectText(tab.find('dialog').getByRole('alert').last(), 'The image is also in Other content');
  await tab.fill({ Image: '' });
  await tab.submit('Save');
  const { content } = await read('hostile');
  expect(new Map(Object.entries(content))).toEqual(
    new Map(Object.entries({ title: HOSTILE, link: 'shop://offers/1', text: 'Two\nlines', ...others })),
  );
});

test('the form sets the budget, Publish warns of a price without a cap, and the page opens with results', async () => {
  const { service, stack } = site;
  await service.campaign('priced', { published: false, price: PRICE, endAt: '2099-01-01' });
  const tab = await site.open('/campaigns/priced');
  await tab.press('Publish priced');
  await expectText(tab.find('dialog'), 'It has a price and no cap');
  await tab.submit('Cancel');
  await tab.press('Edit');
  await tab.fill({ Name: 'Capped', 'Total cap': '40' });
  await tab.submitAcrossLostAnswer('Save');
  expect([(await read('priced')).name, (await service.budget('priced')).total]).toEqual(['Capped', '40']);
  await tab.press('Publish Capped');
  await expectText(tab.find('dialog'), 'It will be shown to everyone');
  expect(await tab.find('dialog').innerText()).not.toContain('no cap');
  await tab.submit('Publish');

  await chargesOf(
    service,
    ['impression', 'impression', 'click'].map((type, number) => adEvent(stack, type, 'priced', `e${number}`)),
  );
  await agreeOn(service, 'priced', '2');
  await until(
    () => service.panel('summary', { filters: { campaignId: ['priced'] } }),
    ({ impressions }) => impressions === 2,
  );
  await tab.page.reload();
  const results = tab.find('region', 'Results');
  await expectText(results, 'Impressions 2 Clicks 1 Click rate 50.0% Spend 2.00');
  await expectText(results, 'Spent so far Even pace Total cap: 40.00');
  const reader = await site.open('/campaigns/priced', await service.as('reader', 'read'));
  await expectText(reader.find('region', 'Results'), 'Results Spend 2.00');
});

test('several campaigns are published, paused and archived at once, and one that fails is named', async () => {
  const ids = ['bulk-1', 'bulk-2', 'bulk-3'];
  for (const id of ids)
    await site.service.campaign(id, { published: false, price: id === 'bulk-2' ? PRICE : null });
  const states = async () => Promise.all(ids.map(async (id) => (await read(id)).state));
  const tab = await site.open('/campaigns?q=bulk');
  await tab.field('Select all shown').check();
  await tab.press('Publish 3 campaigns');
  await expectText(tab.find('dialog'), 'bulk-2 For everyone. It has a price and no cap');
  await site.service.patch('/v1/campaigns/bulk-3', { priority: 5 }).expect(200);
  await tab.pressInDialog('Publish');
  await expectText(tab.find('alert'), '2 campaigns published. “bulk-3”: Someone else changed this');
  await tab.submit('Cancel');
  expect(await states()).toEqual(['live', 'live', 'unpublished']);
  await tab.press('Pause 2 campaigns');
  await expectText(tab.find('dialog'), 'bulk-1');
  await tab.submit('Pause');
  for (const id of ['bulk-1', 'bulk-3']) await tab.field(`Select ${id}`).check();
  await tab.press('Archive 2 campaigns');
  await expectText(tab.find('dialog'), 'bulk-1');
  await tab.submitAcrossLostAnswer('Archive');
  expect(await states()).toEqual(['archived', 'unpublished', 'archived']);
});
