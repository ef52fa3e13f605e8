import { exampleRequests } from '../support/openapi.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

test('every route refuses a query parameter that it does not take, by name', async () => {
  const answers = {};
  for (const { method, template, path, body } of exampleRequests()) {
    const { status, body: problem } = await service.request(
      method,
      `${path}${path.includes('?') ? '&' : '?'}nonsense=1`,
      body,
    );
    answers[`${method} ${template}`] = [status, problem.errors?.[0].path];
  }
  expect(answers).toEqual(
    Object.fromEntries(Object.keys(answers).map((route) => [route, [400, 'nonsense']])),
  );
});

test('a dryRun that a route would ignore archives and charges nothing', async () => {
  await service.campaign('kept');
  await service
    .post('/v1/spend?dryRun=true', { id: 's1', campaignId: 'kept', amount: '1' })
    .expect(400, /dryRun/);
  await service.delete('/v1/campaigns/kept?dryRun').expect(400, /dryRun/);
  expect(await service.spend('kept', 's1', '1')).toBe('accepted');
});
