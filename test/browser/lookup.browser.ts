import { times } from '../support/random.ts';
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
  await expectText(reasonFor(tab, 'Future'), 'From Dec 31, 2098, 4:00 PM PST It has not begun yet.');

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

test('asking again reads again', async () => {
  const { service } = site;
  const app = await site.open('/lookup?user=joiner', await service.as('app', 'serve'));
  const staff = await site.open('/lookup?user=joiner');
  await service.campaign('joined', { targeted: true });
  await app.fill({ 'Campaign ID': 'joined' });
  await app.press('Explain');
  await expectText(app.find('region', 'Not shown'), 'not on its list');
  await staff.press('Look up');
  await expectText(reasonFor(staff, 'joined'), 'not on its list');
  await service.importList('joined', ['joiner']);
  await app.press('Explain');
  await expectText(app.find('region', 'Not shown'), 'Nothing hides it');
});

test('what is not shown is found behind any number of campaigns in the feed', async () => {
  const ids = times(55, (number) => `filler-${number}`);
  for (const id of ids) await site.service.campaign(id);
  const tab = await site.open('/lookup?user=stranger');
  await expectText(reasonFor(tab, 'Draft'), 'It is not published.');
  for (const id of ids) await site.service.delete(`/v1/campaigns/${id}`).expect(204);
});

test('signing out takes the customer out of the address, also on going back', async () => {
  const tab = await site.open('/lookup?user=first');
  await tab.fill({ 'User ID': 'second' });
  await tab.press('Look up');
  await tab.press('Sign out');
  await tab.page.waitForURL(/#\/$/);
  await tab.page.goBack();
  await tab.page.waitForURL(/#\/$/);
});
