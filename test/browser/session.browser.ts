import { expectText, useConsole } from './browser.ts';

// No test here makes a campaign or an event, since several expect the empty screens.
const site = useConsole();

test('the console is served under a strict policy', async () => {
  const { status, headers } = await site.service.get('/console').redirects(1);
  expect(status).toBe(200);
  expect(headers['content-security-policy']).toContain("default-src 'none'");
  expect(headers['content-security-policy']).not.toContain('unsafe');
});

test('a key signs in, lasts as long as the tab, and goes on signing out', async () => {
  const tab = await site.newTab();
  await tab.go('/campaigns');
  await tab.signIn('not-a-key');
  await expectText(tab.find('alert'), 'unknown or has been revoked');
  await tab.signIn('鍵');
  await expectText(tab.find('alert'), 'not an API key');
  await tab.signIn(` ${site.service.key} `);
  await expectText(tab.find('main'), 'No campaigns yet');
  await tab.page.reload();
  await expectText(tab.find('main'), 'No campaigns yet');
  expect(tab.page.url()).toBe(`${site.service.url}/console/#/campaigns`);
  expect(await tab.page.evaluate('localStorage.length + document.cookie.length')).toBe(0);
  await tab.press('Sign out');
  await expectText(tab.find('main'), 'Sign in to Endcap');
  expect(await tab.page.evaluate('Object.keys(sessionStorage)')).toEqual(['endcap-sign-outs']);
});

test.each([
  [
    'admin',
    [
      'Dashboard',
      'Campaigns',
      'Reviews',
      'Advertisers',
      'Segments',
      'Statement',
      'Imports',
      'User look-up',
      'Members',
      'Keys',
      'Damaged files',
    ],
    'Nothing to show',
  ],
  ['report', ['Dashboard', 'Statement'], 'Nothing to show'],
  [
    'manage',
    ['Campaigns', 'Reviews', 'Advertisers', 'Segments', 'Statement', 'Imports', 'User look-up'],
    'New campaign',
  ],
  [
    'read',
    ['Campaigns', 'Reviews', 'Advertisers', 'Segments', 'Statement', 'Imports', 'User look-up'],
    'No campaigns yet',
  ],
  ['serve', ['User look-up'], 'Enter a user ID'],
  ['privacy', ['User look-up'], 'Export or erase'],
  ['metrics', [], 'Nothing here for this key'],
])('the scope %s shows %j', async (scope, screens, firstSight) => {
  const tab = await site.open('/', await site.service.as('ann', scope));
  await expectText(tab.find('main'), firstSight);
  expect(await tab.find('navigation', 'Screens').getByRole('link').allInnerTexts()).toEqual(screens);
});

test('a revoked key returns to sign-in', async () => {
  const { body } = await site.service.post('/v1/keys', { user: 'leaver', scopes: ['read'] });
  const tab = await site.open('/lookup', body);
  await tab.fill({ 'User ID': 'u1' });
  await site.service.delete(`/v1/keys/${body.id}`).expect(204);
  await tab.press('Look up');
  await expectText(tab.find('main'), 'Your key no longer works');
});

test('a lost connection is explained, and can be tried again', async () => {
  const tab = await site.open('/lookup');
  await tab.page.context().setOffline(true);
  await tab.find('link', 'Campaigns').click();
  await expectText(tab.find('alert'), 'cannot be reached');
  await tab.page.context().setOffline(false);
  await tab.press('Try again');
  await expectText(tab.find('main'), 'No campaigns yet');
});
