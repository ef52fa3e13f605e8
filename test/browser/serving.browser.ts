import { HOSTILE, expectFocus, expectText, useConsole } from './browser.ts';

const site = useConsole();
const read = (id) => site.service.read(`/v1/campaigns/${id}`);
const box = (tab, group, name) => tab.find('group', group).getByRole('checkbox', { name, exact: true });
const PHONE = { viewport: { width: 360, height: 740 } };

const RULES = {
  advertiserId: 'acme',
  targeted: true,
  placements: ['home', 'search'],
  weight: 3,
  hours: [{ days: ['mon', 'tue', 'wed', 'thu', 'sat'], from: '18:00', to: '24:00' }],
  segments: { include: ['gold'], exclude: ['opt-outs'] },
  frequencyCap: { impressions: 3, per: 'week' },
  price: { per: 'thousandImpressions', amount: '4.5' },
};

beforeAll(async () => {
  await site.service.post('/v1/advertisers', { id: 'acme', name: 'Acme' }).expect(201);
  await site.service.segment('gold', ['ann', 'bob']);
  await site.service.segment('opt-outs', ['bob']);
});

test('a campaign is made with every serving rule, and a refusal shows at its field', async () => {
  const tab = await site.open('/campaigns');
  await tab.press('New campaign');
  await tab.fill({
    Name: 'Evening',
    ID: 'evening',
    'New placements': 'home, sea?rch',
    Weight: '3',
    'Frequency cap': '3',
    Price: '4.5001',
  });
  await tab.find('dialog').getByLabel('Advertiser', { exact: true }).selectOption({ label: 'Acme' });
  await tab.select({ 'Cap period': 'a week', 'Charged for': 'a thousand impressions' });
  await tab.page.getByRole('checkbox', { name: 'Targeted' }).check();
  await box(tab, 'Included segments', 'gold').check();
  await box(tab, 'Excluded segments', 'opt-outs').check();
  await tab.press('Add hours');
  await box(tab, 'Days', 'Fri').uncheck();
  await box(tab, 'Days', 'Sat').check();
  await tab.fill({ From: '18:00', Until: '00:00' });
  await tab.pressInDialog('Create');
  await expectFocus(tab.field('New placements'));
  await expectText(tab.field('New placements').locator('..'), 'Must be 1 to 64 letters');
  await expectText(tab.field('Price').locator('..'), 'at most 3 decimal places');
  await expectText(tab.find('alert'), 'Placements must be');
  await tab.fill({ 'New placements': 'home, search', Price: '4.50' });
  await tab.submit('Create');
  await expectText(
    tab.find('region', 'Serving'),
    'Includes gold Excludes opt-outs Placements home, search Hours Mon, Tue, Wed, Thu, Sat 18:00–24:00 Weight 3 Frequency cap 3 impressions a week for each user Price 4.50 a thousand impressions',
  );
  expect(await read('evening')).toMatchObject(RULES);
});

test('an edit leaves the other rules alone, each can be removed, and the changes say so', async () => {
  await site.service.campaign('ruled', { ...RULES, budget: { total: '100' } });
  const tab = await site.open('/campaigns/ruled', await site.service.as('ann', 'manage'));
  await tab.press('Edit');
  await tab.fill({ Name: HOSTILE });
  await tab.submit('Save');
  expect(await read('ruled')).toMatchObject(RULES);
  await tab.press('Edit');
  await tab.fill({ 'Frequency cap': '', Price: '' });
  await tab.select({ Advertiser: 'None' });
  for (const name of RULES.placements) await box(tab, 'Placements', name).uncheck();
  await tab.page.getByRole('checkbox', { name: 'Targeted' }).uncheck();
  await tab.press('Remove');
  await tab.field('Yes, show it to everyone').check();
  await tab.submit('Save');
  expect(await read('ruled')).toMatchObject({
    advertiserId: null,
    placements: null,
    hours: null,
    frequencyCap: null,
    price: null,
    segments: { include: [], exclude: ['opt-outs'] },
  });
  await tab.press('Set budget');
  await tab.fill({ 'Total cap': '2500' });
  await tab.submit('Save');
  const changes = tab.find('table', 'Changes');
  await expectText(changes, 'ann Changed the budget Total cap: 100.00 → 2,500.00');
  await expectText(changes, `ann Edited the campaign Name: ruled → ${HOSTILE}`);
  await expectText(changes, 'Placements: home, search → Everywhere');
  await expectText(changes, 'admin Created the campaign');
});

test('the list and the page say what keeps a live campaign from everyone', async () => {
  await site.service.campaign('listless', { targeted: true });
  await site.service.campaign('segmented', { targeted: true, segments: RULES.segments });
  const tab = await site.open('/campaigns');
  await expectText(tab.find('table', 'Campaigns'), 'No one to show it to');
  await tab.find('link', 'segmented').click();
  await expectText(tab.find('region', 'Serving'), 'Right now Being shown');
  await expectText(tab.find('region', 'Details'), 'Meant for 1 segment except 1 segment');
  expect(await tab.find('main').innerText()).not.toContain('reaches no one');
});

test('a copy is made once, though its first answer is lost', async () => {
  const { service } = site;
  await service.campaign('original', RULES);
  const tab = await site.open('/campaigns/original');
  await tab.press('Copy');
  await tab.submitAcrossLostAnswer('Copy');
  await tab.find('heading', 'original (copy)').waitFor();
  expect((await service.read('/v1/campaigns?q=(copy)')).items).toMatchObject([
    { ...RULES, published: false },
  ]);
});

test('a segment is made, filled, reverted, renamed, and deleted once no campaign names it', async () => {
  const { service } = site;
  const tab = await site.open('/segments');
  await tab.press('New segment');
  await tab.fill({ Name: 'Staff', ID: 'staff' });
  await tab.submit('Create');
  await tab.press('Upload a list');
  await tab.chooseFile('staff.csv', 'user_id\n007\n008\n');
  await tab.press('Check the file');
  await tab.pressInDialog('Confirm');
  await expectText(tab.page.getByRole('dialog'), 'The list is updated.');
  await tab.submit('Close');
  await expectText(tab.find('region', 'Members'), '2 users on the list');
  expect(await tab.download('Download CSV')).toMatch(/007\s+008/);
  await tab.press('Revert');
  await tab.submit('Revert');
  await expectText(tab.find('table', 'Uploads'), 'Reverted');
  expect(await service.members('@staff')).toEqual([]);

  await tab.press('Rename');
  await tab.fill({ Name: HOSTILE });
  await tab.submit('Save');
  await expectText(tab.find('region', 'Changes'), `Edited the segment Name: Staff → ${HOSTILE}`);
  await expectText(tab.find('region', 'Changes'), 'Uploaded a list Action: Replace the list');

  await service.campaign('not-for-staff', { segments: { exclude: ['staff'] } });
  await tab.press('Delete');
  await tab.pressInDialog('Delete');
  await expectText(tab.find('alert'), 'not-for-staff');
  await service.delete('/v1/campaigns/not-for-staff').expect(204);
  await tab.submit('Delete');
  await expectText(tab.find('table', 'Segments'), 'gold');
  expect(await tab.find('table', 'Segments').getByRole('link').allInnerTexts()).toEqual(['gold', 'opt-outs']);
});

test('a reader sees a segment and cannot change it', async () => {
  const tab = await site.open('/segments/gold', await site.service.as('reader', 'read'));
  await expectText(tab.find('table', 'Uploads'), 'Replace the list');
  expect(await tab.find('main').getByRole('button').allInnerTexts()).toEqual([
    'Download for Excel',
    'Download CSV',
  ]);
});

test('the look-up takes a placement, and words the serving rules', async () => {
  const { service } = site;
  await service.campaign('in-search', { placements: ['search'], segments: { exclude: ['opt-outs'] } });
  const tab = await site.open('/lookup');
  await tab.fill({ 'User ID': 'bob', 'Placement (optional)': 'home' });
  await tab.press('Look up');
  await expectText(
    tab.find('table', 'Not shown').getByRole('row').filter({ hasText: 'in-search' }),
    'This user is in a segment that it excludes, or has opted out. It is for other placements.',
  );
  await tab.fill({ 'User ID': 'ann', 'Placement (optional)': 'search' });
  await tab.press('Look up');
  await expectText(tab.find('region', 'In the feed'), 'in-search');
});

test('the form and the pages fit a phone', async () => {
  await site.service.campaign('narrow', RULES);
  const tab = await site.open('/segments/gold', site.service, PHONE);
  const width = () => tab.page.evaluate('document.documentElement.scrollWidth');
  await expectText(tab.find('main'), 'Replace the list');
  expect(await width()).toBeLessThanOrEqual(360);
  await tab.go('/campaigns/narrow');
  await expectText(tab.find('main'), 'Created the campaign');
  expect(await width()).toBeLessThanOrEqual(360);
  await tab.press('Edit');
  expect(
    await tab.page.getByRole('dialog').evaluate((dialog) => dialog.scrollWidth - dialog.clientWidth),
  ).toBe(0);
});
