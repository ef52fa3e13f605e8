// Database: sqlite
import { eventually, until } from '../support/eventually.ts';
import { Random, times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });
let service;
beforeAll(async () => {
  service = await stack.serve();
});

const claim = (id, userId, instance = service) => instance.post(`/v1/campaigns/${id}/claims`, { userId });
const stock = (id) => service.read(`/v1/campaigns/${id}/stock`);

test('a claim that DynamoDB keeps waiting gets 503, and its repeat takes one unit', async () => {
  await service.campaign('slow', { stock: 5 });
  const { promise: answering, resolve: answer } = Promise.withResolvers();
  stack.proxies.dynamodb.rule = ({ text }) => (text.includes('patient-user') ? answering : undefined);
  expect((await claim('slow', 'patient-user').expect(503).expect('retry-after', '1')).body.detail).toMatch(
    /not answering/,
  );
  answer();
  expect((await claim('slow', 'patient-user')).body).toMatchObject({ userId: 'patient-user' });
  await eventually(async () => expect(await stock('slow')).toEqual({ stock: 5, claimed: 1, remaining: 4 }));
});

test('a reply that breaks off is asked for again', async () => {
  let calls = 0;
  stack.proxies.dynamodb.rule = ({ text }) =>
    text.includes('cut-off-user') && ++calls === 1 ? 'cut' : undefined;
  await service.get('/v1/users/cut-off-user/claims').expect(200);
  expect(calls).toBe(2);
});

test('a flash sale on three processes, with lost replies and a kill, sells exactly its stock', async () => {
  await service.campaign('flash', { stock: 40 });
  const fleet = [service, ...(await Promise.all(times(2, () => stack.serve({ role: 'api' }))))];
  const random = new Random(3);
  let takes = 0;
  stack.proxies.dynamodb.rule = ({ operation, text }) => {
    if (
      operation === 'UpdateItem' &&
      text.includes('flash#') &&
      text.includes('serial + :one') &&
      ++takes === 15
    )
      fleet[2].child.process.kill('SIGKILL');
    return /^(Put|Update)Item$/.test(operation) && random.chance(0.25) ? 'lose-reply' : undefined;
  };
  const claimUntilDecided = (userId) =>
    until(
      () => claim('flash', userId, random.pick(fleet)),
      ({ status }) => status < 500,
      90_000,
    );
  const answers = await Promise.all(times(160, (number) => claimUntilDecided(`buyer${number % 80}`)));
  stack.proxies.dynamodb.heal();

  const winners = new Set(answers.filter(({ status }) => status < 300).map(({ body }) => body.userId));
  expect(winners.size).toBe(40);
  expect(answers.filter(({ body }) => body.code === 'sold_out')).toHaveLength(80);
  expect(
    new Set((await service.readAll('/v1/campaigns/flash/claims', 7)).map(({ userId }) => userId)),
  ).toEqual(winners);
  expect(await stock('flash')).toEqual({ stock: 40, claimed: 40, remaining: 0 });
  await until(
    () => fleet[1].feed('anyone'),
    (ids) => !ids.includes('flash'),
  );
  await eventually(async () =>
    expect(await service.panel('summary', { filters: { campaignId: ['flash'] } })).toMatchObject({
      claims: 40,
      users: 40,
    }),
  );
}, 240_000);
