import { expectText, useConsole } from './browser.ts';

const site = useConsole();
const read = (id) => site.service.read(`/v1/campaigns/${id}`);

test('each write to a campaign is made once and reported as made, though its answer is lost', async () => {
  const { service } = site;
  const tab = await site.open('/campaigns');
  await tab.press('New campaign');
  await tab.fill({ Name: 'Flaky' });
  await tab.submitAcrossLostAnswer('Create');
  await tab.press('Edit');
  await tab.fill({ Price: '0.50', 'Other content': '{ "a":1 }', 'Last day': '2099-03-31' });
  await tab.submitAcrossLostAnswer('Save');
  await tab.press('Set budget');
  await tab.fill({ 'Total cap': '500.00' });
  await tab.submitAcrossLostAnswer('Save');
  for (const verb of ['Publish', 'Pause']) {
    await tab.press(`${verb} Flaky`);
    await tab.submitAcrossLostAnswer(verb);
  }
  const { items } = await service.read('/v1/campaigns?q=Flaky&include=usage');
  expect(items).toMatchObject([{ published: false, price: { amount: '0.5' }, usage: { total: '500' } }]);
  await tab.press('Archive');
  await tab.submitAcrossLostAnswer('Archive');
  expect((await read(items[0].id)).state).toBe('archived');
});

test('each write to a segment is made once and reported as made, though its answer is lost', async () => {
  const tab = await site.open('/segments');
  await tab.press('New segment');
  await tab.fill({ Name: 'Flaky', ID: 'flaky' });
  await tab.submitAcrossLostAnswer('Create');
  await tab.press('Rename');
  await tab.fill({ Name: 'Steady' });
  await tab.submitAcrossLostAnswer('Save');
  await tab.press('Delete');
  await tab.submitAcrossLostAnswer('Delete');
  const { items } = await site.service.read('/v1/changes?segmentId=flaky');
  expect(items.map(({ action }) => action)).toEqual(['segment.delete', 'segment.change', 'segment.create']);
});

test('a form that is changed after a lost answer makes no second campaign', async () => {
  const tab = await site.open('/campaigns');
  await tab.press('New campaign');
  await tab.fill({ Name: 'Twice' });
  await tab.loseAnswers(() => tab.find('button', 'Create').dblclick());
  await tab.fill({ Name: 'Twice over' });
  await tab.pressInDialog('Create');
  await expectText(tab.find('alert'), 'Your earlier try went through');
  expect((await site.service.read('/v1/campaigns?q=Twice')).items).toMatchObject([{ name: 'Twice' }]);
});

test('an edit that is taken back after a lost answer is not reported as saved', async () => {
  await site.service.campaign('restocked', { stock: 100 });
  const tab = await site.open('/campaigns/restocked');
  await tab.press('Edit');
  await tab.fill({ Stock: '5000' });
  await tab.loseAnswers(() => tab.pressInDialog('Save'));
  await tab.fill({ Stock: '100' });
  await tab.pressInDialog('Save');
  await expectText(tab.find('dialog').getByRole('alert'), 'perhaps by your earlier try');
  expect((await read('restocked')).stock).toBe(5000);
});

test('an edit whose repeat is refused after a lost answer is not blamed on someone else', async () => {
  await site.service.campaign('skipped', { timeZone: 'Europe/Paris' });
  const tab = await site.open('/campaigns/skipped');
  await tab.press('Edit');
  // Daylight saving skips this time, so what is stored differs from what was sent.
  await tab.fill({ 'Last day': '2099-03-29', 'Ends at': '02:30' });
  let edits = 0;
  await tab.page.route('**/v1/campaigns/skipped', (route) =>
    route.request().method() === 'PATCH' && edits++ === 0
      ? route.fetch().then(() => route.abort())
      : route.fallback(),
  );
  await tab.pressInDialog('Save');
  await expectText(tab.find('dialog').getByRole('alert'), 'The connection was lost while saving');
  await tab.pressInDialog('Save');
  await expectText(tab.find('dialog').getByRole('alert'), 'perhaps by your earlier try');
});

test('publishing describes the campaign as it is now, and publishes no other', async () => {
  const { service } = site;
  await service.campaign('promised', { published: false, targeted: true });
  const tab = await site.open('/campaigns?q=promised');
  await tab.find('button', 'Publish promised').waitFor();
  await service.importList('promised', ['a', 'b']);
  const expectRefusal = async (promise, change, refusal) => {
    await tab.press('Publish promised');
    await expectText(tab.find('dialog'), promise);
    await change();
    await tab.pressInDialog('Publish');
    await expectText(tab.find('alert'), refusal);
    await tab.submit('Cancel');
  };
  await expectRefusal(
    'the 2 users on its list',
    () => service.importList('promised', ['c'], 'mode=add'),
    'Its list has changed',
  );
  await expectRefusal(
    'the 3 users on its list',
    () => service.patch('/v1/campaigns/promised', { targeted: false }).expect(200),
    'Someone else changed',
  );
  expect((await read('promised')).published).toBe(false);
});

test('saving a campaign that has been archived is refused in its dialog', async () => {
  await site.service.campaign('gone');
  const tab = await site.open('/campaigns/gone');
  await tab.press('Edit');
  await site.service.delete('/v1/campaigns/gone').expect(204);
  await tab.fill({ Name: 'Too late' });
  await tab.pressInDialog('Save');
  await expectText(tab.find('main'), 'Archived gone');
  await expectText(tab.find('dialog').getByRole('alert'), 'can no longer be edited');
});

test('a segment that a colleague has changed is neither renamed nor deleted', async () => {
  const { service } = site;
  await service.segment('contested', ['a']);
  const tab = await site.open('/segments/contested');
  await tab.press('Rename');
  await service.patch('/v1/segments/contested', { name: 'Theirs' }).expect(200);
  await tab.fill({ Name: 'Mine' });
  await tab.pressInDialog('Save');
  await expectText(tab.find('alert'), 'Someone else changed');
  await tab.submit('Cancel');
  await tab.press('Delete');
  await service.importList('@contested', ['b'], 'mode=add');
  await tab.pressInDialog('Delete');
  await expectText(tab.find('alert'), 'Its list has changed');
  expect(await service.read('/v1/segments/contested')).toMatchObject({ name: 'Theirs', users: 2 });
});

test('a slow save cannot be cancelled, and says so if it fails after its page was left', async () => {
  await site.service.campaign('slow');
  const tab = await site.open('/campaigns/slow');
  await tab.press('Edit');
  await tab.fill({ Name: 'Slower' });
  const left = Promise.withResolvers();
  await tab.page.route('**/v1/campaigns/slow', (route) =>
    route.request().method() === 'PATCH' ? left.promise.then(() => route.abort()) : route.fallback(),
  );
  await tab.pressInDialog('Save');
  await tab.page.getByRole('button', { name: 'Cancel', disabled: true }).waitFor();
  await tab.page.keyboard.press('Escape');
  expect(await tab.field('Name').isDisabled()).toBe(true);
  expect(await tab.find('dialog').isVisible()).toBe(true);
  await tab.go('/segments');
  await tab.find('dialog').waitFor({ state: 'detached' });
  left.resolve();
  await expectText(tab.page.locator('.toasts'), 'Edit the campaign: The service cannot be reached');
});
