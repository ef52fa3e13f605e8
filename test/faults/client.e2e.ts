// Database: sqlite
import { ApiError, JobError, createClient } from '../../libs/client/index.js';
import { eventually } from '../support/eventually.ts';
import { FaultyProxy } from '../support/proxies.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service, proxy, client;
beforeAll(async () => {
  service = await stack.serve();
  proxy = await FaultyProxy.start(service.url);
  client = createClient({ url: proxy.url, key: service.key });
});
afterEach(() => proxy.heal());
afterAll(() => proxy.stop());

const at = (id, more) => ({ params: { path: { id }, ...more } });
const failureOf = (call) =>
  call.then(
    () => Promise.reject(new Error('It succeeded.')),
    (error) => error,
  );

/** Gives the next calls these fates, and passes the rest on. Answers the list of calls, which goes on growing. */
function script(...fates) {
  const calls = [];
  proxy.rule = (call) => {
    const fate = fates[calls.push({ text: call.text, atMs: performance.now() }) - 1];
    return typeof fate === 'function' ? fate(call) : fate;
  };
  return calls;
}

const refusal = (status, code, retryAfter = '0') => ({
  status,
  headers: { 'retry-after': retryAfter, 'content-type': 'application/problem+json' },
  body: JSON.stringify({ status, code, title: code, detail: code }),
});

describe('after a lost reply', () => {
  test('a spend is charged once', async () => {
    await service.campaign('spent', { budget: { total: '10' } });
    script('lose-reply', 'lose-request');
    const { data } = await client.POST('/v1/spend', { body: { id: 's1', campaignId: 'spent', amount: '3' } });
    expect(data.status).toBe('duplicate');
    await service.flush();
    expect((await service.budget('spent')).spent).toBe('3');
  });

  test('one campaign is made, under a key that is new for each call', async () => {
    script('lose-reply');
    const create = () => client.POST('/v1/campaigns', { body: { name: 'Made by the client' } });
    const ids = [(await create()).data.id, (await create()).data.id];
    const { items } = await service.read('/v1/campaigns?q=Made by the client');
    expect(new Set(items.map(({ id }) => id))).toEqual(new Set(ids));
    expect(new Set(ids).size).toBe(2);
  });

  test('the caller’s own Idempotency-Key is kept', async () => {
    script('lose-reply');
    const options = { body: { name: 'Own key' }, params: { header: { 'Idempotency-Key': 'own' } } };
    const first = await client.POST('/v1/campaigns', options);
    expect((await client.POST('/v1/campaigns', options)).data.id).toBe(first.data.id);
  });

  test('a key is not issued twice, and the error says that it may have been once', async () => {
    const calls = script('lose-reply');
    const error = await failureOf(client.POST('/v1/keys', { body: { user: 'lost', scopes: ['read'] } }));
    expect(error).toBeInstanceOf(ApiError);
    expect(error).toMatchObject({ status: 0, outcomeUnknown: true });
    expect(calls).toHaveLength(1);
    expect((await service.read('/v1/keys')).items.filter(({ user }) => user === 'lost')).toHaveLength(1);
  });

  test('a conditional edit is not taken for someone else’s, however its values are spelt', async () => {
    await service.campaign('edited');
    for (const [path, body, expected] of [
      ['/v1/campaigns/{id}/budget', { total: '500.00', daily: 20 }, { total: '500', daily: '20' }],
      [
        '/v1/campaigns/{id}',
        { endAt: '2099-01-01T09:00:00+09:00', content: { a: [1, { b: null }] }, stock: null },
        { endAt: '2099-01-01T00:00:00Z' },
      ],
      [
        '/v1/campaigns/{id}',
        { timeZone: 'Asia/Tokyo', beginAt: '2098-01-01', endAt: '2099-03-31' },
        { beginAt: '2098-01-01T00:00:00+09:00', endAt: '2099-04-01T00:00:00+09:00' },
      ],
      ['/v1/campaigns/{id}', { endAt: '2099-03-31T18:30:00' }, { endAt: '2099-03-31T18:30:00+09:00' }],
    ]) {
      const header = { 'If-Match': (await client.GET(path, at('edited'))).response.headers.get('etag') };
      script('lose-reply');
      const { data, response } = await client.PATCH(path, { ...at('edited', { header }), body });
      expect(data).toMatchObject(expected);
      expect(response.headers.get('etag')).toBe(
        (await client.GET(path, at('edited'))).response.headers.get('etag'),
      );
    }
    const { items } = await service.read('/v1/changes?campaignId=edited');
    expect(items.map(({ action }) => action)).toEqual([
      ...times(3, () => 'campaign.change'),
      'budget.change',
      'campaign.create',
    ]);
  });

  test.each([
    ['before', false],
    ['after', true],
  ])('a conditional edit never overwrites a colleague’s that came %s it', async (id, arrives) => {
    await service.campaign(id);
    const path = '/v1/campaigns/{id}/budget';
    const header = { 'If-Match': (await client.GET(path, at(id))).response.headers.get('etag') };
    script(async ({ forward }) => {
      if (arrives) await forward();
      await service.setBudget(id, { total: '2000' });
      return 'lose-request';
    });
    const error = await failureOf(client.PATCH(path, { ...at(id, { header }), body: { total: '500' } }));
    expect(error).toMatchObject({ status: 412, outcomeUnknown: true });
    expect((await service.budget(id)).total).toBe('2000');
  });

  test('a deletion and a conditional archiving succeed', async () => {
    await client.POST('/v1/segments', { body: { id: 'deleted', name: 'Deleted' } });
    script('lose-reply');
    expect((await client.DELETE('/v1/segments/{id}', at('deleted'))).response.status).toBe(204);
    const again = await failureOf(client.DELETE('/v1/segments/{id}', at('deleted')));
    expect(again).toMatchObject({ code: 'not_found', outcomeUnknown: false });

    const { response } = await client.POST('/v1/campaigns', { body: { id: 'archived', name: 'Archived' } });
    script('lose-reply');
    const header = { 'If-Match': response.headers.get('etag') };
    expect((await client.DELETE('/v1/campaigns/{id}', at('archived', { header }))).response.status).toBe(204);
  });

  test('undoing a redemption that never was does not succeed', async () => {
    await service.campaign('unredeemed');
    script(refusal(503, 'unavailable'));
    const params = { path: { id: 'unredeemed', userId: 'ann', redemptionId: 'wrong' } };
    const error = await failureOf(
      client.DELETE('/v1/campaigns/{id}/claims/{userId}/redemption/{redemptionId}', { params }),
    );
    expect(error).toMatchObject({ status: 404, code: 'not_found' });
  });

  test('a settlement is sent again only if it names its amount', async () => {
    await service.campaign('settled', { budget: { total: '10' } });
    const settle = (body) => client.POST('/v1/campaigns/{id}/budget/settlements', { ...at('settled'), body });
    const calls = script('lose-reply', 'lose-reply');
    expect(await failureOf(settle({ action: 'release' }))).toMatchObject({ status: 0, outcomeUnknown: true });
    expect(calls).toHaveLength(1);
    expect((await settle({ action: 'release', unconfirmed: '0' })).data.unconfirmed).toBe('0');
    expect(calls).toHaveLength(3);
  });

  test('a dry run is sent again, and a stream is not', async () => {
    const upload = (body) =>
      client.POST('/v1/events/imports', {
        params: { query: { dryRun: true } },
        headers: { 'content-type': 'text/csv' },
        body,
      });
    const file = new Blob(['at,type\n2024-05-02,view']);
    const calls = script('lose-reply', undefined, 'lose-reply');
    expect((await upload(file)).data.dryRun).toBe(true);
    expect((await failureOf(upload(file.stream()))).status).toBe(0);
    expect(calls.map(({ text }) => text)).toEqual(Array(3).fill(await file.text()));
  });
});

test('a stale edit whose reply arrives is refused, even if it asks for what is there', async () => {
  await service.campaign('stale');
  const options = { ...at('stale', { header: { 'If-Match': '"99"' } }), body: { name: 'stale' } };
  const error = await failureOf(client.PATCH('/v1/campaigns/{id}', options));
  expect(error).toMatchObject({ status: 412, code: 'precondition_failed', outcomeUnknown: false });
});

test('a read gets past a hang, a stalled body, a cut one and a proxy’s error page', async () => {
  script('hang', 'stall', 'cut', { status: 502, headers: {}, body: '<h1>Bad gateway</h1>' });
  const { data } = await client.GET('/v1/keys/current', { timeoutMs: 1500 });
  expect(data.scopes).toEqual(['admin']);
});

test('any request that was turned away is sent again, no sooner than Retry-After says', async () => {
  const calls = script(refusal(503, 'overloaded', '1'), refusal(429, 'too_many_waiting'));
  await client.POST('/v1/keys', { body: { user: 'patient', scopes: ['read'] } });
  expect(calls).toHaveLength(3);
  expect(calls[1].atMs - calls[0].atMs).toBeGreaterThanOrEqual(1000);
});

test.each([
  ['a refusal', [refusal(409, 'already_exists')], {}, 1],
  ['a Retry-After that is too long', [refusal(429, 'too_many_waiting', '31')], {}, 1],
  ['an outage that outlasts the retries', times(3, () => refusal(503, 'unavailable')), { retries: 2 }, 3],
])('it gives up on %s', async (_, fates, options, attempts) => {
  const calls = script(...fates);
  expect((await failureOf(client.GET('/v1/segments', options))).status).toBe(fates[0].status);
  expect(calls).toHaveLength(attempts);
});

test('an abort ends the wait for a retry', async () => {
  const controller = new AbortController();
  const calls = script(refusal(503, 'overloaded', '30'));
  const failure = failureOf(client.GET('/v1/segments', { signal: controller.signal }));
  await eventually(() => expect(calls).toHaveLength(1));
  controller.abort('enough');
  expect(await failure).toBe('enough');
});

test.each(['', '.', '..', undefined])(
  'the id %p, which would reach another route, is not sent',
  async (userId) => {
    const calls = script();
    const error = await failureOf(
      client.GET('/v1/users/{userId}/campaigns', { params: { path: { userId } } }),
    );
    expect(error).toMatchObject({ status: 400, problem: { errors: [{ path: 'userId' }] } });
    expect(calls).toEqual([]);
  },
);

test('pages are followed with their filter, past a lost one, and only as far as they are read', async () => {
  const ids = times(5, (index) => `paged-${index}`);
  for (const id of ids) await service.campaign(id);
  const list = () => client.paginate('/v1/campaigns', { params: { query: { q: 'paged-', limit: 2 } } });
  script(undefined, 'lose-reply');
  expect((await Array.fromAsync(list(), ({ id }) => id)).sort()).toEqual(ids);
  const calls = script();
  await list().next();
  expect(calls).toHaveLength(1);
});

test('every kind of job is followed to its end, through lost replies', async () => {
  await service.campaign('followed', { targeted: true });
  const follow = (route, path, options) => {
    script('lose-reply');
    return client.follow(route, { params: { path }, ...options });
  };
  const list = await client.POST('/v1/campaigns/{id}/audience/imports', {
    ...at('followed', { query: { mode: 'replace' } }),
    body: { userIds: ['a/b?', 'c'] },
  });
  const seen = [];
  const done = await follow(
    '/v1/imports/{id}',
    { id: list.data.id },
    { onProgress: (job) => seen.push(job) },
  );
  expect([done.added, seen.at(-1)]).toEqual([2, done]);
  expect((await client.GET('/v1/campaigns/{id}/audience', at('followed'))).data).toContain('a/b?');

  await client.POST('/v1/campaigns/{id}/reversals', {
    ...at('followed'),
    body: { id: 'r', spendIds: ['none'] },
  });
  const reversal = await follow('/v1/campaigns/{id}/reversals/{reversalId}', {
    id: 'followed',
    reversalId: 'r',
  });
  expect(reversal.results).toMatchObject([{ status: 'unknown' }]);

  const endpoints = [{ path: '/summary', params: { period: { name: 'last7Days' } } }];
  const { queryId } = (await client.POST('/v1/reports/queries', { body: { endpoints } })).data;
  expect((await follow('/v1/reports/queries/{queryId}', { queryId })).status).toBe('processed');

  expect((await follow('/v1/users/{userId}/export', { userId: 'a/b?' })).lists).toHaveLength(1);
  const erasure = await client.DELETE('/v1/users/{userId}', { params: { path: { userId: 'c' } } });
  expect((await follow('/v1/erasures/{id}', { id: erasure.data.id })).status).toBe('done');
});

test('following a job that fails throws, with the job', async () => {
  const { data } = await client.POST('/v1/events/imports', {
    body: new Blob(['at,type\nnever,view'], { type: 'text/csv' }),
  });
  const error = await failureOf(client.follow('/v1/imports/{id}', at(data.id)));
  expect(error).toBeInstanceOf(JobError);
  expect(error.job).toMatchObject({ status: 'failed', errors: [{ line: 2 }] });
});
