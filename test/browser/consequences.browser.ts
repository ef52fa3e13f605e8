// A dialog says what its button will do, by what is under way and what people hold at that moment.
import { eventually } from '../support/eventually.ts';
import { expectText, useConsole } from './browser.ts';

const site = useConsole();
const read = (id) => site.service.read(`/v1/campaigns/${id}`);
const isValid = (tab) =>
  tab
    .find('dialog')
    .locator('form')
    .evaluate((form) => form.checkValidity());

test('Publish waits for a colleague’s upload, and promises no one an ended campaign', async () => {
  const { service } = site;
  await service.campaign('over', { published: false, beginAt: '2020-01-01', endAt: '2020-01-31' });
  await service.campaign('filling', { published: false, targeted: true });
  await service.importList('filling', ['a', 'b']);
  const tab = await site.open('/campaigns/over');
  await tab.press('Publish over');
  await expectText(tab.find('dialog'), 'shown to no one, since its last day has passed');
  await tab.submit('Cancel');

  // A small upload ends between two polls, so the service's answer is held at "running".
  let isHeld = true;
  await tab.page.route(/filling\/audience\/imports/, async (route) => {
    const page = await (await route.fetch()).json();
    if (isHeld) page.items[0].status = 'running';
    await route.fulfill({ json: page });
  });
  await tab.go('/campaigns');
  await tab.page.getByRole('row', { name: 'filling' }).getByRole('checkbox').check();
  await tab.press('Publish 1 campaign');
  await expectText(tab.find('dialog'), 'An upload is changing whom it reaches');
  await tab.submit('Cancel');
  await tab.go('/campaigns/filling');
  await tab.press('Publish filling');
  await expectText(tab.find('dialog'), 'An upload is changing whom it reaches');
  expect(await tab.find('button', 'Publish').isDisabled()).toBe(true);
  await service.importList('filling', ['c'], 'mode=add');
  isHeld = false;
  await expectText(tab.find('dialog'), 'the 3 users on its list');
  await tab.submit('Publish');
  expect((await read('filling')).published).toBe(true);
  await tab.page.unrouteAll({ behavior: 'wait' });
});

test('opening a live campaign to everyone, or moving it out of its hours, needs a tick', async () => {
  const clock = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);
  const days = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
  const hours = [{ days, from: clock(-1.5), to: clock(1.5).replace('00:00', '24:00') }];
  await site.service.campaign('narrow', { targeted: true, timeZone: 'UTC', hours });
  const tab = await site.open('/campaigns/narrow');
  await tab.press('Edit');
  await tab.fill({ 'Time zone': 'Asia/Tokyo' });
  await expectText(tab.find('dialog'), 'Yes, take it off the air until its hours begin');
  expect(await isValid(tab)).toBe(false);
  await tab.fill({ 'Time zone': 'UTC' });
  expect(await isValid(tab)).toBe(true);
  await tab.page.getByRole('checkbox', { name: 'Targeted' }).uncheck();
  await expectText(tab.find('dialog'), 'Yes, show it to everyone');
  expect(await isValid(tab)).toBe(false);
});

test('Pause says what becomes of the coupons that people hold', async () => {
  await site.service.campaign('held');
  await site.service.post('/v1/campaigns/held/claims', { userId: 'holder' }).expect(201);
  const tab = await site.open('/campaigns/held');
  await tab.press('Pause held');
  await expectText(tab.find('dialog'), 'Claimed so far: 1 coupon. Those not yet used are refused');
  await tab.submit('Pause');
  await tab.go('/lookup?user=holder');
  await expectText(tab.find('table', 'Coupons'), 'Suspended while paused');
});

test('a revert shows the later uploads as undone, and a copy’s list as a copy', async () => {
  const { service } = site;
  await service.campaign('layered', { name: 'Layers', targeted: true });
  await service.importList('layered', ['a1', 'a2'], 'fileName=a.csv&mode=replace');
  await service.importList('layered', ['a1', 'b'], 'fileName=b.csv&mode=replace');
  await service.importList('layered', ['c'], 'fileName=c.csv&mode=add');
  await service.importList('layered', ['d'], 'fileName=trial.csv&mode=add&dryRun=true');
  const tab = await site.open('/campaigns/layered');
  const rowOf = (file) => tab.find('table', 'Uploads').getByRole('row').filter({ hasText: file });
  await rowOf('b.csv by admin').getByRole('button', { name: 'Revert' }).click();
  await tab.submit('Revert');
  await expectText(rowOf('c.csv'), 'Reverted');
  expect([await rowOf('c.csv').getByRole('button').count(), await rowOf('trial').count()]).toEqual([0, 0]);
  await tab.press('Copy');
  await tab.submit('Copy');
  await expectText(tab.find('table', 'Uploads'), 'Copy from Layers');
});

test('erasing shows what is held before it asks, and what was removed after, for that user alone', async () => {
  const { service } = site;
  await service.segment('regulars', ['Quinn', 'lapsed']);
  await service.importList('@regulars', ['Quinn']);
  const tab = await site.open('/segments');
  await tab.press('New segment');
  await tab.fill({ Name: 'No ads', ID: 'no-ads' });
  await tab.page.getByLabel('Opt-out segment').check();
  await tab.submit('Create');
  await tab.find('button', 'End the opt-out').waitFor();
  await service.importList('@no-ads', ['Quinn']);
  await eventually(async () => expect(await service.feed('Quinn')).toEqual([]));

  const card = tab.find('region', 'Personal data');
  const erase = async (userId, held) => {
    await tab.go(`/lookup?user=${userId}`);
    await tab.press('Erase');
    await expectText(tab.find('dialog'), held);
    await tab.fill({ 'Type the user ID to confirm': userId });
    await tab.submit('Erase');
  };
  await erase('quinn', 'Nothing is held on quinn');
  await expectText(card, 'Nothing was held on this ID, so nothing was erased');
  await erase('lapsed', 'Held on lapsed: 1 list');
  await expectText(card, 'from 1 list, 0 coupons and 0 events.');
  await erase('Quinn', 'Held on Quinn: 2 lists, 0 coupons and 0 events');
  await expectText(card, 'from 1 list, 0 coupons and 0 events. They stay opted out, in No ads.');
  await tab.page.goto(tab.page.url().replace('user=Quinn', 'user=other'));
  await eventually(async () => expect(await tab.field('User ID').inputValue()).toBe('other'));
  expect(await card.innerText()).not.toContain('Erased on');
});

test('an upload to an opt-out segment adds, and ends an opt-out only with a tick', async () => {
  const { service } = site;
  await service.post('/v1/segments', { id: 'quiet', name: 'Quiet', optOut: true }).expect(201);
  await service.importList('@quiet', ['q1', 'q2']);
  const tab = await site.open('/segments/quiet');
  await tab.press('Upload a list');
  expect(await tab.field('What to do').inputValue()).toBe('add');
  await tab.select({ 'What to do': 'Replace the list' });
  await tab.chooseFile('quiet.csv', 'user_id\nq2\nq3');
  await tab.pressInDialog('Check the file');
  await expectText(tab.find('dialog'), 'This would end the opt-out of 1 user');
  await expectText(tab.find('dialog'), 'To add 1 To remove 1 Users afterwards 2');
  expect(await tab.find('button', 'Confirm').isDisabled()).toBe(true);
  await tab.submit('Cancel');

  await service.campaign('penniless', { published: false, budget: { total: '0' } });
  await tab.go('/campaigns/penniless');
  await tab.press('Publish penniless');
  await expectText(tab.find('dialog'), 'It is meant for everyone. Users who have opted out will not see it.');
  await expectText(tab.find('dialog'), 'No one will see it until it has more budget.');
});

test('revoking a key of one’s own gives a warning', async () => {
  const tab = await site.open('/keys', await site.service.as('boss', 'admin'));
  await tab.press('Revoke the key of boss');
  await expectText(tab.find('dialog'), 'you will be signed out');
});

test('neither Escape, Back nor a colleague’s changes cost a form its work', async () => {
  const { service } = site;
  await service.campaign('busy');
  await service.segment('fleeting');
  const tab = await site.open('/campaigns');
  await tab.find('link', 'busy').click();
  await tab.press('Edit');
  await tab.fill({ Name: 'Mine' });
  await tab.find('group', 'Excluded segments').getByLabel('fleeting').check();
  for (let presses = 0; presses < 2; presses++) await tab.page.keyboard.press('Escape');
  await tab.page.goBack();
  await service.patch('/v1/campaigns/busy', { priority: 7 }).expect(200);
  await service.delete('/v1/segments/fleeting').expect(204);
  await tab.field('fleeting (deleted)').click();
  await tab.pressInDialog('Save');
  await expectText(tab.find('alert'), 'Someone else changed this while you were editing: Priority');
  await tab.submit('Save');
  expect(await read('busy')).toMatchObject({ name: 'Mine', priority: 7, segments: null });
});

test('a form that fails leaves no looser cap behind, says what it has saved, and takes in a colleague’s caps', async () => {
  const { service } = site;
  await service.campaign('halves', { budget: { total: '100' } });
  const caps = () => service.read('/v1/campaigns/halves/budget');
  const tab = await site.open('/campaigns/halves');
  await tab.press('Edit');
  await tab.fill({ Name: 'Mine', 'Total cap': '5000' });
  await service.patch('/v1/campaigns/halves', { priority: 3 }).expect(200);
  await tab.pressInDialog('Save');
  await expectText(tab.find('alert'), 'Someone else changed this while you were editing: Priority');
  expect(await caps()).toMatchObject({ total: '100' });

  await service.setBudget('halves', { daily: '9' });
  await tab.pressInDialog('Save');
  await expectText(tab.find('dialog'), 'Someone else changed this while you were editing: Daily cap');
  await expectText(tab.find('dialog'), 'Your changes outside the budget have been saved');
  await tab.submit('Save');
  expect([await caps(), await read('halves')]).toMatchObject([
    { total: '5000', daily: '9' },
    { name: 'Mine' },
  ]);
});
