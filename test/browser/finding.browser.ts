// People find things by the names and ids that they know, and links lead where they led.
import { eventually } from '../support/eventually.ts';
import { agreeOn } from '../support/money.ts';
import { times } from '../support/random.ts';
import { adEvent } from '../support/serving.ts';
import { expectText, useConsole } from './browser.ts';

const site = useConsole();

test('a click is found and reversed by its own id, and its campaign goes by its name', async () => {
  const { service, stack } = site;
  await service.campaign('x7', { name: 'Spring clicks', price: { per: 'click', amount: '2' } });
  await service.send([adEvent(stack, 'click', 'x7', 'tap-1', { userId: 'ann' })]);
  await agreeOn(service, 'x7', '2');
  const tab = await site.open('/campaigns/x7');
  await tab.fill({ 'Spend ID': 'tap-1' });
  await tab.press('Find spend');
  await expectText(tab.find('region', 'Spends'), 'was charged 2.00');
  await tab.press('Reverse spends');
  await tab.fill({ 'Spend IDs': ['tap-1', ...times(6, (number) => `lost-${number}`)].join('\n') });
  await tab.submit('Reverse 7 spends');
  await tab.page.getByText('1 reversed, 6 unknown').click();
  await expectText(tab.find('table', 'Reversals'), 'click:lost-5');
  await tab.go('/statement');
  await tab.fill({ Campaign: 'Spring clicks' });
  await tab.press('Show');
  expect(tab.page.url()).toContain('campaignId=x7');
  await expectText(tab.find('table', 'Statement'), 'Spring clicks');
  expect(await tab.download('Download CSV')).toMatch(/,campaignName\r\n.*,x7,.*,Spring clicks\r\n/);
  await tab.go('/lookup?user=ann');
  await expectText(tab.find('table', 'Activity'), 'Spring clicks');
});

test('a search ignores accents and outlasts a visit, and "Live" lists only what someone can see', async () => {
  const { service } = site;
  await service.segment('barred', ['a']);
  await service.campaign('open-cafe', { name: 'Café open' });
  await service.campaign('shut-cafe', {
    name: 'Café shut',
    targeted: true,
    segments: { exclude: ['barred'] },
  });
  await service.importList('shut-cafe', ['a']);
  await eventually(async () =>
    expect((await service.read('/v1/campaigns?q=shut&include=usage')).items[0].delivery).not.toBe('serving'),
  );
  const tab = await site.open('/campaigns?q=cafe');
  const names = () => tab.find('table', 'Campaigns').getByRole('link').allInnerTexts();
  await tab.find('link', 'Café shut').click();
  await tab.find('link', '← All campaigns').click();
  await eventually(async () => expect(await names()).toEqual(['Café shut', 'Café open']));
  expect(await tab.field('Search').inputValue()).toBe('cafe');
  await tab.select({ State: 'Live' });
  await eventually(async () => expect(await names()).toEqual(['Café open']));
});

test('after signing out, Back does not bring up a customer, and a pasted link is kept', async () => {
  const tab = await site.open('/lookup');
  await tab.fill({ 'User ID': 'private' });
  await tab.press('Look up');
  await tab.find('region', 'In the feed').waitFor();
  await tab.find('link', 'Segments').click();
  await tab.press('Sign out');
  await tab.page.reload();
  await tab.page.goBack();
  await eventually(() => expect(tab.page.url()).toMatch(/#\/$/));
  await tab.go('/lookup?user=pasted');
  await tab.signIn(site.service.key);
  await eventually(async () => expect(await tab.field('User ID').inputValue()).toBe('pasted'));

  await tab.find('link', 'Segments').click();
  await tab.press('Sign out');
  await tab.signIn(site.service.key);
  await tab.find('button', 'Sign out').waitFor();
  await tab.page.goBack();
  await eventually(() => expect(tab.page.url()).not.toMatch(/pasted|segments/));
});

test('a new segment does not show the changes of a deleted one with its id', async () => {
  const { service } = site;
  await service.segment('reused', ['a']);
  await service.delete('/v1/segments/reused').expect(204);
  await service.segment('reused');
  const tab = await site.open('/segments/reused');
  await expectText(tab.find('table', 'Changes'), 'Created the segment');
  expect(await tab.find('table', 'Changes').locator('tbody tr').count()).toBe(1);
});

test('an order that comes again with another value is pointed out', async () => {
  const at = new Date().toISOString();
  for (const value of ['100', '250']) {
    await site.service.send([{ id: '1042', at, type: 'conversion', userId: 'ann', value }]);
    await site.stack.drained('events');
  }
  const tab = await site.open('/campaigns');
  await tab.find('link', 'See the conflicts').click();
  await expectText(tab.find('table', 'Order conflicts'), '1042 100.00 250.00');
});
