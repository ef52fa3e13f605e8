import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

const explain = (userId, id, asOf, api = service) =>
  api.get(`/v1/users/${userId}/campaigns/${id}/explanation?asOf=${new Date(asOf).toISOString()}`);
const past = async (...args) => (await explain(...args).expect(200)).body;

/** An instant with a minute on either side in which nothing changes. */
async function quietInstant(id) {
  await stack.setClock(stack.now() + 60_000);
  // Any look at the past records the state now.
  await past('ann', id, stack.now());
  await stack.setClock(stack.now() + 60_000);
  const instant = stack.now();
  await stack.setClock(instant + 60_000);
  return instant;
}

test('the explanation goes by the campaign, lists, budget and stock as they were', async () => {
  const before = stack.now() - 1000;
  await service.segment('opt-outs');
  await service.campaign('tea', {
    targeted: true,
    stock: 1,
    segments: { exclude: ['opt-outs'] },
    budget: { total: '5' },
  });
  await service.importList('tea', 'user_id\nann\nbob\n');
  const serving = await quietInstant('tea');

  await service.spendUntilDecided('tea', 'all-of-it', '5');
  await service.flush();
  await service.importList('tea', 'user_id\nann\n', 'mode=remove');
  await until(
    () => service.reasons('bob', 'tea'),
    (reasons) => reasons.includes('budget_exhausted'),
  );
  const exhausted = await quietInstant('tea');

  await service.setBudget('tea', { total: '50' });
  await until(
    () => service.reasons('bob', 'tea'),
    (reasons) => reasons.length === 0,
  );
  await service.post('/v1/campaigns/tea/claims', { userId: 'bob' }).expect(201);
  await service.importList('@opt-outs', ['bob']);
  await until(
    () => service.reasons('bob', 'tea'),
    (reasons) => reasons.includes('sold_out'),
  );
  const soldOut = await quietInstant('tea');

  await service
    .patch('/v1/campaigns/tea', { stock: 9, frequencyCap: { impressions: 3, per: 'day' } })
    .expect(200);
  const capped = await quietInstant('tea');
  await service.delete('/v1/campaigns/tea').expect(204);

  expect(await past('ann', 'tea', before)).toEqual({ visible: false, reasons: ['not_created'], unknown: [] });
  expect(await past('ann', 'tea', serving)).toEqual({ visible: true, reasons: [], unknown: [] });
  expect(await past('ann', 'tea', exhausted)).toEqual({
    visible: false,
    reasons: ['not_in_audience', 'budget_exhausted'],
    unknown: [],
  });
  expect(await past('bob', 'tea', soldOut)).toEqual({
    visible: false,
    reasons: ['excluded', 'sold_out'],
    unknown: [],
  });
  expect(await past('bob', 'tea', capped)).toEqual({
    visible: false,
    reasons: ['excluded'],
    unknown: ['frequency_capped'],
  });
  expect((await past('ann', 'tea', stack.now())).reasons).toContain('archived');
});

test('asOf is refused for the future, past 90 days, with at, and for a serve key', async () => {
  await service.campaign('limits');
  await explain('ann', 'limits', stack.now() + 60_000).expect(400, /future/);
  await explain('ann', 'limits', stack.now() - 91 * 86_400_000).expect(400, /90 days/);
  await service
    .get('/v1/users/ann/campaigns/limits/explanation?asOf=2026-01-01T00:00:00Z&at=2026-01-01T00:00:00Z')
    .expect(400, /cannot go with at/);
  await explain('ann', 'limits', stack.now(), await service.as('app', 'serve')).expect(403);
});
