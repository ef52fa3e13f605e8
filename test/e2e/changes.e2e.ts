import { ROUTE_SCOPES } from '../support/route-scopes.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

/** A flush only brings forward what happens anyway. A settlement needs a dead instance, and giving up a file a damaged one: both are in the fault tests. */
const ELSEWHERE = [
  'POST /v1/flush',
  'POST /v1/campaigns/{id}/budget/settlements',
  'POST /v1/damaged-files/abandon',
];

test('every write of manage and admin is logged once with its actor, and holds no key or customer', async () => {
  const ann = await service.as('ann', 'admin');
  const list = 'user_id\ncustomer-1\n';
  const logged = [];
  const write = async (route, action, send) => {
    const { body, status } = await send();
    expect([route, status < 300]).toEqual([route, true]);
    if (route.includes('imports')) await ann.ended(body);
    logged.push([route, action]);
    return body;
  };
  const tea = '/v1/campaigns/tea';
  await write('POST /v1/campaigns', 'campaign.create', () =>
    ann.post('/v1/campaigns', { id: 'tea', name: 'Tea', targeted: true }),
  );
  await write('PATCH /v1/campaigns/{id}', 'campaign.change', () =>
    ann.patch(tea, { priority: 5, published: true }),
  );
  await write('PATCH /v1/campaigns/{id}/budget', 'budget.change', () =>
    ann.patch(`${tea}/budget`, { total: '10' }),
  );
  await write('POST /v1/campaigns/{id}/copies', 'campaign.create', () =>
    ann.post(`${tea}/copies`, { name: 'Copy' }),
  );
  const imported = await write('POST /v1/campaigns/{id}/audience/imports', 'list.import', () =>
    ann.upload(`${tea}/audience/imports?mode=add`, list),
  );
  await write('POST /v1/imports/{id}/revert', 'import.revert', () =>
    ann.post(`/v1/imports/${imported.id}/revert`),
  );
  await write('POST /v1/campaigns/{id}/reversals', 'reversal.create', () =>
    ann.post(`${tea}/reversals`, { id: 'r', spendIds: ['s'] }),
  );

  await write('DELETE /v1/campaigns/{id}', 'campaign.archive', () => ann.delete(tea));
  await write('POST /v1/segments', 'segment.create', () =>
    ann.post('/v1/segments', { id: 'gold', name: 'Gold' }),
  );
  await write('PATCH /v1/segments/{id}', 'segment.change', () =>
    ann.patch('/v1/segments/gold', { name: 'Best' }),
  );
  await write('POST /v1/segments/{id}/imports', 'list.import', () =>
    ann.upload('/v1/segments/gold/imports?mode=add', list),
  );
  await write('DELETE /v1/segments/{id}', 'segment.delete', () => ann.delete('/v1/segments/gold'));
  await write('POST /v1/events/imports', 'events.import', () =>
    ann.upload('/v1/events/imports', `at,type,user_id\n${new Date().toISOString()},page_view,customer-1\n`),
  );
  await write('POST /v1/events/dead-letters/replay', 'dead_letters.replay', () =>
    ann.post('/v1/events/dead-letters/replay'),
  );
  const issued = await write('POST /v1/keys', 'key.create', () =>
    ann.post('/v1/keys', { user: 'bob', scopes: ['read'] }),
  );
  await write('DELETE /v1/keys/{id}', 'key.revoke', () => ann.delete(`/v1/keys/${issued.id}`));
  await write('POST /v1/advertisers', 'advertiser.create', () =>
    ann.post('/v1/advertisers', { id: 'acme', name: 'Acme' }),
  );
  await write('PATCH /v1/advertisers/{id}', 'advertiser.change', () =>
    ann.patch('/v1/advertisers/acme', { name: 'Acme Foods' }),
  );
  await write('PATCH /v1/advertisers/{id}/budget', 'budget.change', () =>
    ann.patch('/v1/advertisers/acme/budget', { total: '10' }),
  );
  await (await service.asAdvertiser('acme', 'cy')).campaign('own');
  await write('POST /v1/campaigns/{id}/review', 'campaign.review', () =>
    ann.post('/v1/campaigns/own/review', { decision: 'approved' }),
  );
  const member = await write('POST /v1/members', 'member.create', () =>
    ann.post('/v1/members', { email: 'bo@shop.example', scopes: ['read'] }),
  );
  await write('DELETE /v1/members/{id}', 'member.delete', () => ann.delete(`/v1/members/${member.id}`));
  await ann.patch(tea, { priority: 6 }).expect(409);

  const writeRoutes = Object.entries(ROUTE_SCOPES)
    .filter(([route, scopes]) => !route.startsWith('GET') && ['manage', 'admin'].includes(String(scopes)))
    .map(([route]) => route);
  expect(new Set([...logged.map(([route]) => route), ...ELSEWHERE])).toEqual(new Set(writeRoutes));
  const changes = await ann.readAll('/v1/changes?actor=ann', 5);
  expect(changes.map(({ action }) => action).reverse()).toEqual(logged.map(([, action]) => action));
  expect(JSON.stringify(changes)).not.toMatch(new RegExp(`customer-1|${issued.key}`));

  const reader = await service.as('support', 'read');
  expect(
    (await reader.readAll('/v1/changes', 100)).filter(({ action }) => /^(key|member)\./.test(action)),
  ).toEqual([]);
  expect((await reader.read('/v1/changes?segmentId=gold')).items).toHaveLength(4);
  expect((await reader.read('/v1/changes?campaignId=tea')).items.slice(-3, -1)).toMatchObject([
    { before: { total: null }, after: { total: '10' } },
    { before: { priority: 0, published: false }, after: { priority: 5, published: true } },
  ]);
});
