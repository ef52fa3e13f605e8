import { indexAll } from '../support/event-index.ts';
import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';
import { placesHolding } from '../support/stored-text.ts';

const stack = useStack({ faults: true });
let api;
let worker;
beforeAll(async () => {
  [api, worker] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'worker' })]);
});

const requestErasure = async (userId) => (await api.delete(`/v1/users/${userId}`).expect(202)).body;
const exportOf = async (userId) =>
  (
    await until(
      () => api.get(`/v1/users/${userId}/export`),
      ({ status }) => status === 200,
    )
  ).body;
const sendNow = (events) =>
  api.send(events.map((event) => ({ ...event, at: new Date(stack.now()).toISOString() })));
const summaryOf = (campaignId) => api.panel('summary', { filters: { campaignId: [campaignId] } });

test('a user who went through every route is exported, then is in no store, and no total moves', async () => {
  const userId = 'household-7731';
  await api.campaign('soap', {
    targeted: true,
    stock: 10,
    frequencyCap: { impressions: 5, per: 'campaign' },
    price: { per: 'click', amount: '0.25' },
    budget: { total: '100' },
  });
  await api.importList('soap', [userId, 'neighbour']);
  await api.importList('soap', [userId, 'neighbour', 'third'], 'mode=replace&dryRun=true');
  await api.importList('soap', `user_id,note\n${userId},a\n,${userId}\n`);
  await api.segment('gold', [userId, 'neighbour']);
  const removal = await api.importList('@gold', [userId], 'mode=remove');
  await api.post('/v1/campaigns/soap/copies', { id: 'soap-again', name: 'Again' }).expect(201);
  await api.post('/v1/campaigns/soap/claims', { userId }).expect(201);
  await api.post(`/v1/campaigns/soap/claims/${userId}/redemption`, { id: 'order-1' }).expect(201);
  await api.spendUntilDecided('soap', 'spend-1', '2', userId);
  const sessionId = `session-of-${userId}`;
  await sendNow([
    { id: 'seen', type: 'impression', campaignId: 'soap', userId, sessionId },
    { id: 'clicked', type: 'click', campaignId: 'soap', userId, sessionId },
    { id: 'other', type: 'impression', campaignId: 'soap', userId: 'neighbour' },
  ]);
  const yesterday = new Date(stack.now() - 86_400_000).toISOString();
  const history = `id,at,type,user_id,campaign_id,value\nbought,${yesterday},conversion,${userId},soap,9\n`;
  await api.importEvents(history, 'dryRun=true');
  expect(await api.importEvents(history)).toMatchObject({ status: 'done' });
  await api.flush();
  await until(
    () => api.read(`/v1/users/${userId}/activity`),
    ({ items }) => items.length === 4,
  );
  await stack.drained('events');
  await stack.drained('impressions');
  await indexAll(stack);

  const exported = await exportOf(userId);
  expect(exported.lists.map(({ campaignId }) => campaignId)).toEqual(
    expect.arrayContaining(['soap', 'soap-again']),
  );
  expect(exported.claims).toMatchObject([{ campaignId: 'soap', redemptions: [{ id: 'order-1' }] }]);
  expect(exported.events.map(({ type }) => type).sort()).toEqual([
    'claim',
    'click',
    'conversion',
    'impression',
    'redemption',
    'spend',
    'spend',
  ]);
  const totals = async () => {
    const { users: _, sessions: __, ...summary } = await summaryOf('soap');
    return [
      summary,
      (await api.budget('soap')).spent,
      (await api.read('/v1/campaigns/soap/stock')).remaining,
    ];
  };
  const before = await totals();
  expect(await placesHolding(stack, userId)).toEqual(
    expect.arrayContaining([
      'dynamodb:targeting',
      'dynamodb:claims',
      'dynamodb:counted-users',
      'sql:jobs',
      expect.stringMatching(/^file:events/),
      expect.stringMatching(/^file:index/),
      expect.stringMatching(/^file:audiences/),
    ]),
  );

  const erasure = await requestErasure(userId);
  await until(
    () => api.read(`/v1/erasures/${erasure.id}`),
    ({ status }) => status !== 'queued',
  );
  await worker.restart('SIGKILL');
  await api.untilErased(erasure);

  expect(await placesHolding(stack, userId)).toEqual([]);
  expect(await totals()).toEqual(before);
  expect(await exportOf(userId)).toEqual({ lists: [], claims: [], events: [] });
  expect(await api.members('soap')).toEqual(['neighbour']);
  expect(await api.feed('neighbour')).toContain('soap');
  await api.revert(removal);
  expect(await api.members('@gold')).toEqual(['neighbour']);
}, 240_000);

test('events in a queue or a journal do not bring a user back, and later ones are new data', async () => {
  const userId = 'household-9004';
  await api.campaign('rice', { frequencyCap: { impressions: 5, per: 'campaign' }, budget: { total: '100' } });
  const stranded = await stack.serve({ role: 'api', env: { ENDCAP_FLUSH_SECONDS: '30' } });
  await stranded.spendUntilDecided('rice', 'in-journal', '3', userId);
  await stranded.stop('SIGKILL');
  await worker.stop();
  await sendNow([{ id: 'in-queue', type: 'impression', campaignId: 'rice', userId }]);
  const erasure = await requestErasure(userId);
  await worker.start();
  await api.untilErased(erasure);
  await stranded.start();

  await until(
    () => summaryOf('rice'),
    ({ spend, impressions }) => Number(spend) === 3 && impressions === 1,
  );
  await stack.drained('impressions');
  expect(await placesHolding(stack, userId)).toEqual([]);
  await sendNow([{ id: 'came-back', type: 'click', campaignId: 'rice', userId }]);
  await until(
    () => api.read(`/v1/users/${userId}/activity`),
    ({ items }) => items.length === 1,
  );
}, 240_000);
