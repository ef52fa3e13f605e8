import { once } from 'node:events';
import { get } from 'node:http';
import { json } from 'node:stream/consumers';
import { eventually } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
  await service.campaign('open');
  await service.post('/v1/campaigns/open/claims', { userId: 'u1' }).expect(201);
});

const RULE = 'must not be "." or ".."';

test.each(['.', '..'])('the id %p is refused wherever a route would take it in its path', async (id) => {
  const spend = { id: 's1', campaignId: 'open', amount: '1' };
  for (const [path, body, field] of [
    ['/v1/spend', { ...spend, id }, 'id'],
    ['/v1/spend', { ...spend, userId: id }, 'userId'],
    ['/v1/spend/batch', { items: [{ ...spend, id }] }, 'items.0.id'],
    ['/v1/campaigns/open/claims', { userId: id }, 'userId'],
    ['/v1/campaigns/open/claims/u1/redemption', { id }, 'id'],
    ['/v1/campaigns/open/reversals', { id, spendIds: ['s1'] }, 'id'],
  ]) {
    const { body: problem } = await service.post(path, body).expect(400);
    expect(problem.errors).toEqual([{ path: field, message: expect.stringContaining(RULE) }]);
  }
  for (const path of ['/v1/campaigns', '/v1/segments'])
    await service.post(path, { id, name: 'x' }).expect(400);

  const event = { id, at: '2025-01-01T00:00:00Z', type: 'view', sessionId: id };
  const { body } = await service.post('/v1/events', { items: [{ ...event, userId: id }, event] });
  expect(body).toMatchObject({ accepted: 1, rejected: [{ message: expect.stringContaining(RULE) }] });

  await service.campaign(`list-${id.length}`, { targeted: true });
  for (const imported of [
    await service.importList(`list-${id.length}`, `user_id\nu1\n${id}`),
    await service.importEvents(`at,type,userId\n2025-01-01,view,u1\n2025-01-01,view,${id}`),
  ])
    expect(imported).toMatchObject({
      status: 'failed',
      errors: [{ line: 3, message: expect.stringContaining(RULE) }],
    });
});

test('a user who is stored under such an id can still be read, downloaded and removed', async () => {
  await service.campaign('stored', { targeted: true });
  // As a download writes it.
  const list = "user_id\n'..\nu1";
  expect(await service.importList('stored', list)).toMatchObject({ status: 'done', users: 2 });
  expect((await service.get('/v1/campaigns/stored/audience')).text).toContain("'..");
  await eventually(async () => {
    const { hostname, port } = new URL(service.url);
    const headers = { authorization: `Bearer ${service.key}` };
    const [response] = await once(
      get({ hostname, port, headers, path: '/v1/users/../campaigns' }),
      'response',
    );
    expect((await json(response)).items.map(({ id }) => id)).toContain('stored');
  });
  const removal = JSON.stringify({ userIds: ['..'] });
  expect(
    await service.importList('stored', removal, 'mode=remove', { 'content-type': 'application/json' }),
  ).toMatchObject({ removed: 1 });
});
