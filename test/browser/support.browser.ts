import { eventually } from '../support/eventually.ts';
import { expectText, useConsole } from './browser.ts';

const site = useConsole();
const rowOf = (tab, table, name) => tab.find('table', table).getByRole('row').filter({ hasText: name });
const claim = (id, userId) => site.service.post(`/v1/campaigns/${id}/claims`, { userId }).expect(201);

test('the look-up shows a user’s coupons and what became of them', async () => {
  const { service } = site;
  for (const id of ['kept', 'used']) {
    await service.campaign(id, { content: { offer: '10% off' } });
    await claim(id, 'cy');
    await service.post(`/v1/campaigns/${id}/claims/cy/redemption`, { id: `order-${id}` }).expect(201);
  }
  await service.delete('/v1/campaigns/kept/claims/cy/redemption/order-kept').expect(204);
  await service.patch('/v1/campaigns/kept', { content: { offer: '5% off' } }).expect(200);
  await eventually(async () => {
    await service.flush();
    expect((await service.read('/v1/users/cy/activity')).items).toHaveLength(5);
  });
  const tab = await site.open('/lookup?user=cy', await service.as('support', 'read'));
  await expectText(rowOf(tab, 'Coupons', 'used'), 'Redeemed');
  await tab.page.getByText('Its content was different when claimed').click();
  await expectText(rowOf(tab, 'Coupons', 'kept'), '10% off');
  await expectText(rowOf(tab, 'Coupons', 'kept'), 'Available');
  await expectText(tab.find('table', 'Activity'), 'Got a coupon back kept');
  await expectText(tab.find('table', 'Activity'), 'Redeemed a coupon used');
  expect(await tab.find('region', 'Personal data').count()).toBe(0);
});

test('the look-up judges the past by its records, and says where it has none', async () => {
  const { service } = site;
  await service.campaign('since-paused');
  await service.campaign('capped', { frequencyCap: { impressions: 1, per: 'day' } });
  await service.campaign('since-archived');
  let then;
  // A new campaign's budget is on record only once the service has read it.
  await eventually(async () => {
    then = new Date().toISOString();
    for (const id of ['since-paused', 'since-archived'])
      expect((await service.read(`/v1/users/di/campaigns/${id}/explanation?asOf=${then}`)).unknown).toEqual(
        [],
      );
  });
  await service.patch('/v1/campaigns/since-paused', { published: false }).expect(200);
  await service.delete('/v1/campaigns/since-archived').expect(204);
  await service.campaign('since-made');
  const tab = await site.open(`/lookup?user=di&asOf=${then}`);
  await expectText(rowOf(tab, 'In the past', 'since-paused'), 'Visible');
  await expectText(rowOf(tab, 'In the past', 'since-made'), 'Hidden It did not exist yet.');
  await expectText(
    rowOf(tab, 'In the past', 'capped'),
    'no record of whether this user had reached its frequency cap',
  );
  await tab.field('Look among archived campaigns').check();
  await expectText(rowOf(tab, 'In the past', 'since-archived'), 'Visible');

  const lastWeek = new Date(Date.now() - 7 * 86_400_000).toISOString().slice(0, 16);
  await tab.fill({ 'At another time (optional)': lastWeek });
  await tab.press('Look up');
  await expectText(rowOf(tab, 'In the past', 'since-archived'), 'It did not exist yet.');
});

test('a key with only the scope privacy exports a user, and erases them', async () => {
  const { service } = site;
  await service.segment('regulars', ['leaver', 'stayer']);
  const tab = await site.open('/', await service.as('legal', 'privacy'));
  await tab.fill({ 'User ID': 'leaver' });
  await tab.press('Look up');
  await tab.page.route('**/export', (route) => route.fulfill({ status: 202, json: { status: 'running' } }), {
    times: 2,
  });
  expect(JSON.parse(await tab.download('Export')).lists).toMatchObject([{ segmentId: 'regulars' }]);

  await tab.press('Erase');
  await tab.fill({ 'Type the user ID to confirm': 'stayer' });
  await tab.pressInDialog('Erase');
  await expectText(tab.find('alert'), 'nothing was erased');
  await tab.fill({ 'Type the user ID to confirm': 'leaver' });
  await tab.loseAnswers(() => tab.pressInDialog('Erase'));
  await eventually(async () => expect(await service.members('@regulars')).toEqual(['stayer']));
  await tab.submit('Erase');
  await tab.page.reload();
  await expectText(tab.find('region', 'Personal data'), 'from 1 list');
  expect(await tab.find('alert').count()).toBe(0);
});

test('an admin issues a key with the scope privacy, and revokes it', async () => {
  const tab = await site.open('/keys');
  await tab.press('New key');
  await tab.fill({ User: 'counsel' });
  await tab.page.getByRole('checkbox', { name: 'privacy' }).check();
  await tab.submitAcrossLostAnswer('Issue');
  const keys = await site.service.readAll('/v1/keys', 50);
  expect(keys.filter(({ user }) => user === 'counsel')).toHaveLength(1);
  const key = await tab.find('main').locator('code').innerText();
  const asCounsel = () => site.service.get('/v1/keys/current').auth(key, { type: 'bearer' });
  await asCounsel().expect(200, { user: 'counsel', scopes: ['privacy'] });
  await tab.press('Revoke the key of counsel');
  await tab.submitAcrossLostAnswer('Revoke');
  await rowOf(tab, 'Keys', 'counsel').waitFor({ state: 'detached' });
  await asCounsel().expect(401);
});
