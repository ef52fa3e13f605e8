import { eventually } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

// A long interval, so that nothing is flushed unless a test asks.
const stack = useStack({ faults: true, env: { ENDCAP_FLUSH_SECONDS: '60', ENDCAP_DRAIN_SECONDS: '0' } });
let service;
beforeAll(async () => {
  service = await stack.serve();
});

const isBudgetWrite = ({ operation, text }) => operation === 'PutItem' && text.includes('-budgets');
const items = (campaignId, ...amounts) =>
  amounts.map((amount, index) => ({ id: `s${index}`, campaignId, amount }));

async function flushed(id) {
  await eventually(() => service.flush());
  return service.budget(id);
}

test('ten spends of 0.1 fill a cap of 1 exactly, and the campaign leaves the feed until the cap is raised', async () => {
  await service.campaign('tenths', { budget: { total: 1 } });
  for (let number = 0; number < 10; number++)
    expect(await service.spend('tenths', `s${number}`, 0.1)).toBe('accepted');
  expect(await service.spend('tenths', 'more', '0.000001')).toBe('budget_exhausted');
  expect(await flushed('tenths')).toMatchObject({
    total: '1',
    spent: '1',
    spentToday: '1',
    remaining: '0',
    leased: '0',
    unconfirmed: '0',
  });
  expect(await service.feed('u1')).not.toContain('tenths');

  await service.setBudget('tenths', { total: '2' });
  expect(await service.feed('u1')).toContain('tenths');
  expect(await service.spend('tenths', 'more', '0.5')).toBe('accepted');
  await service.setBudget('tenths', { total: '1.5' });
  expect(await service.spend('tenths', 'lowered', '0.01')).toBe('budget_exhausted');
  expect(await service.setBudget('tenths', { total: null })).toMatchObject({ total: null, remaining: null });
  expect(await service.spend('tenths', 'lowered', '999999999999.999999')).toBe('accepted');
  expect((await flushed('tenths')).spent).toBe('1000000000001.499999');
});

test('a batch is answered in order, with each kind of outcome', async () => {
  await service.campaign('batch', { budget: { total: '10' } });
  await service.campaign('draft', { published: false });
  const spends = [
    ...items('batch', 6, 6, 4),
    ...items('batch', 6),
    ...items('batch', 5),
    ...items('draft', 1),
    ...items('nothing', 1),
  ];
  expect(await service.spendBatch(spends)).toEqual([
    'accepted',
    'budget_exhausted',
    'accepted',
    'duplicate',
    'id_conflict',
    'campaign_not_live',
    'unknown_campaign',
  ]);
  await service.patch('/v1/campaigns/batch', { published: false });
  expect(await service.spend('batch', 's0', '6.0')).toBe('duplicate');
});

test.each(['0', '-1', '0.0000001', '1e3', '1000000000000', 0.1 + 0.2, null])(
  'the amount %p is invalid',
  async (amount) => {
    expect(
      (await service.post('/v1/spend', { id: 's', campaignId: 'any', amount }).expect(400)).body.errors[0]
        .path,
    ).toBe('amount');
  },
);

test('a batch over 1,000 and a pace without a period are refused', async () => {
  await service.campaign('refusing');
  await service
    .post('/v1/spend/batch', { items: items('refusing', ...times(1001, () => 1)) })
    .expect(400, /at most 1000/);
  await service
    .patch('/v1/campaigns/refusing/budget', { total: '5', pacing: 'even' })
    .expect(400, /daily cap/);
});

test('what even pacing rests on cannot be removed until pacing is asap', async () => {
  await service.campaign('endless', { endAt: '2099-01-01', budget: { total: '1000', pacing: 'even' } });
  await service.patch('/v1/campaigns/endless', { endAt: null }).expect(400, /even pacing/);
  await service.setBudget('endless', { daily: '10' });
  await service.patch('/v1/campaigns/endless', { endAt: null }).expect(200);
  await service.patch('/v1/campaigns/endless/budget', { daily: null }).expect(400, /even pacing/);
  await service.setBudget('endless', { total: '0' });
  expect(await service.spend('endless', 'a', '1')).toBe('budget_exhausted');
  expect(await service.setBudget('endless', { daily: null, pacing: 'asap' })).toMatchObject({ daily: null });
});

test('a total with no period to be paced over cannot be set by way of 0', async () => {
  await service.campaign('unfunded', { endAt: '2099-01-01', budget: { total: '1', pacing: 'even' } });
  await service.setBudget('unfunded', { total: null });
  await service.patch('/v1/campaigns/unfunded', { endAt: null }).expect(200);
  await service.setBudget('unfunded', { total: '0' });
  await service.patch('/v1/campaigns/unfunded/budget', { total: '1000' }).expect(400, /without an end/);
});

test('a budget’s ETag follows its caps and not its spend, and a stale one gets 412', async () => {
  await service.campaign('tagged', { budget: { total: '100' } });
  const path = '/v1/campaigns/tagged/budget';
  const { etag } = (await service.get(path)).headers;
  await service.spend('tagged', 'a', '1');
  await service.flush();
  await service.patch(path, { total: '500' }).set('if-match', etag).expect(200);
  await service.patch(path, { total: '2000' }).set('if-match', etag).expect(412);
  expect((await service.budget('tagged')).total).toBe('500');
});

test('a budget that a newer release has written is left as it is', async () => {
  await service.campaign('newer', { published: false, budget: { total: '100' } });
  const address = { TableName: stack.name('budgets'), Key: { campaignId: { S: 'newer' } } };
  const Item = { ...(await stack.dynamo.getItem(address)).Item, format: { N: '99' }, added: { S: 'later' } };
  await stack.dynamo.putItem({ TableName: address.TableName, Item });
  await service.patch('/v1/campaigns/newer/budget', { total: '5' }).expect(503, /newer release/);
  expect((await stack.dynamo.getItem(address)).Item).toEqual(Item);
});

test('an exhausted campaign cannot be claimed in the moment that it is published again', async () => {
  await service.campaign('reopened', { budget: { total: '1' } });
  await service.spend('reopened', 'all', '1');
  await service.patch('/v1/campaigns/reopened', { published: false });
  await service.flush();
  const newcomer = await stack.serve({ role: 'api' });
  await newcomer.patch('/v1/campaigns/reopened', { published: true });
  await newcomer.post('/v1/campaigns/reopened/claims', { userId: 'u1' }).expect(409, /budget_exhausted/);
  await newcomer.stop();
});

test('a flush shows a claim in the stock, and puts its event in the queue', async () => {
  await service.campaign('last-one', { stock: 1 });
  await service.post('/v1/campaigns/last-one/claims', { userId: 'quick' }).expect(201);
  await service.flush();
  expect(await service.feed('u1')).not.toContain('last-one');
  const unsent = await stack.dynamo.scan({ TableName: stack.name('claims'), IndexName: 'unsent' });
  expect(unsent.Items).toEqual([]);
});

test('spend from a lease makes no write', async () => {
  await service.campaign('quiet');
  await service.spend('quiet', 'first', '100');
  let writes = 0;
  stack.proxies.dynamodb.rule = (call) =>
    void (writes += Number(isBudgetWrite(call) && call.text.includes('"quiet"')));
  for (const { id } of items('quiet', ...times(50, () => 1)))
    expect(await service.spend('quiet', id, '1')).toBe('accepted');
  expect(writes).toBe(0);
});

test.each([
  ['Asia/Tokyo', '2027-03-01T15:00:00Z', '2027-03-02T00:00:01Z'],
  ['Europe/Berlin', '2027-10-30T22:00:00Z', '2027-10-31T22:30:00Z'],
])('a daily cap in %s starts again at %s, and not by %s', async (timeZone, midnight, laterThatDay) => {
  const id = timeZone.replace('/', '-');
  await stack.setClock(Date.parse(midnight) - 600_000);
  await service.campaign(id, { timeZone, budget: { daily: '100' } });
  expect(await service.spendBatch(items(id, 100, 1))).toEqual(['accepted', 'daily_budget_exhausted']);
  expect(await service.reasons('u1', id)).toEqual(['daily_budget_exhausted']);
  await stack.setClock(Date.parse(midnight));
  expect(await service.feed('u1')).toContain(id);
  expect(await service.spend(id, 'next-day', '100')).toBe('accepted');
  await stack.setClock(Date.parse(laterThatDay));
  expect(await service.spend(id, 'too-much', '1')).toBe('daily_budget_exhausted');
  expect(await flushed(id)).toMatchObject({ spent: '200', spentToday: '100' });
});

test('postponing a campaign to change its zone does not open a second daily cap', async () => {
  await stack.setClock(Date.parse('2027-11-01T05:00:00Z'));
  const { beginAt } = await service.campaign('postponed', {
    timeZone: 'America/Los_Angeles',
    budget: { daily: '100' },
  });
  expect(await service.spend('postponed', 'all', '100')).toBe('accepted');
  for (const changes of [{ beginAt: '2028-01-01' }, { timeZone: 'UTC' }, { beginAt }])
    await service.patch('/v1/campaigns/postponed', changes).expect(200);
  expect(await service.spend('postponed', 'more', '1')).toBe('daily_budget_exhausted');
});

test('a change of zone does not open a second daily cap', async () => {
  await stack.setClock(Date.parse('2027-11-01T05:00:00Z'));
  await service.campaign('moved', { timeZone: 'America/Los_Angeles', budget: { daily: '100' } });
  expect(await service.spend('moved', 'all', '100')).toBe('accepted');
  await service.patch('/v1/campaigns/moved', { timeZone: 'UTC' }).expect(200);
  expect(await service.spend('moved', 'more', '1')).toBe('daily_budget_exhausted');
  expect((await flushed('moved')).spentToday).toBe('100');
  await stack.setClock(Date.parse('2027-11-02T00:00:00Z'));
  expect(await service.spend('moved', 'more', '100')).toBe('accepted');
});

test('even pacing releases the day’s cap as the day goes', async () => {
  await stack.setClock(Date.parse('2027-11-02T06:00:00Z'));
  await service.campaign('paced', { beginAt: '2027-11-01', budget: { daily: '240', pacing: 'even' } });
  expect(await service.spend('paced', 'usual', '5')).toBe('accepted');
  expect(await service.spend('paced', 'outsized', '200')).toBe('paced');
  expect(await service.reasons('u1', 'paced')).toEqual([]);
  expect(await service.spendBatch(items('paced', 55, 5))).toEqual(['accepted', 'paced']);
  expect(await service.spend('paced', 's1', '5')).toBe('paced');
  expect(await service.reasons('u1', 'paced')).toEqual(['paced']);
  await stack.setClock(Date.parse('2027-11-02T06:30:00Z'));
  expect(await service.spend('paced', 's1', '5')).toBe('accepted');
});
