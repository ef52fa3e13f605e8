import { HOSTILE, expectText, useConsole } from './browser.ts';

const site = useConsole();
const MEMBER = 'a/b?c&d#e 100%';

beforeAll(async () => {
  const { service } = site;
  await service.campaign('open', { name: HOSTILE });
  await service.campaign('club', { name: 'Club', targeted: true, priority: 5 });
  await service.importList('club', [MEMBER]);
  await service.campaign('draft', { name: 'Draft', published: false });
  await service.campaign('future', { name: 'Future', beginAt: '2099-01-01' });
});

const reasonFor = (tab, name) => tab.find('table', 'Not shown').getByRole('row').filter({ hasText: name });

test('it shows what a user sees, and why not the rest', async () => {
  const tab = await site.open('/lookup');
  await tab.fill({ 'User ID': MEMBER });
  await tab.press('Look up');
  await expectText(tab.find('region', 'In the feed'), `${MEMBER} sees 2 campaigns`);
  expect(await tab.find('table', 'In the feed').getByRole('link').allInnerTexts()).toEqual(['Club', HOSTILE]);
  await expectText(reasonFor(tab, 'Draft'), 'It is not published.');
  await expectText(reasonFor(tab, 'Future'), 'It has not begun yet.');

  await tab.fill({ 'User ID': 'stranger' });
  await tab.press('Look up');
  await expectText(reasonFor(tab, 'Club'), 'This user is not on its list');
  await tab.page.goBack();
  await expectText(tab.find('region', 'In the feed'), `${MEMBER} sees 2 campaigns`);
  expect(await tab.field('User ID').inputValue()).toBe(MEMBER);
});

test('it looks ahead to another time', async () => {
  const tab = await site.open('/lookup');
  await tab.fill({ 'User ID': 'stranger', 'At another time (optional)': '2098-12-31T16:00' });
  await tab.press('Look up');
  await expectText(tab.find('table', 'In the feed'), 'Future');
  await tab.page.reload();
  expect(await tab.field('At another time (optional)').inputValue()).toBe('2098-12-31T16:00');
});

test('a key that only serves asks about one campaign at a time', async () => {
  const tab = await site.open('/lookup?user=stranger', await site.service.as('app', 'serve'));
  await tab.fill({ 'Campaign ID': 'club' });
  await tab.press('Explain');
  await expectText(tab.find('region', 'Not shown'), 'This user is not on its list');
  expect(await tab.field('At another time (optional)').count()).toBe(0);
  expect(await tab.find('main').getByRole('link').count()).toBe(0);
});
