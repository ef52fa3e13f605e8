import assert from 'node:assert/strict';
// Everything of the rival, of the shoppers and of the shop's lists has the word "secret" in it, or the number 7777.
import { indexAll } from '../support/event-index.ts';
import { until } from '../support/eventually.ts';
import { advertiserAgreesOn, reverse } from '../support/money.ts';
import { OPENAPI, exampleRequests } from '../support/openapi.ts';
import { times } from '../support/random.ts';
import { OPEN_TO_ADVERTISERS, PANEL_NAMES } from '../support/route-scopes.ts';
import { useStack } from '../support/stack.ts';

const MARKED = /secret|7777\.77/i;
const [RIVAL, SHOPPER] = ['secret-rival', 'secret-shopper'];

const stack = useStack();
/** Both advertisers' keys are for a user named ann, as is the shop's. */
let service, brand, rival, staff;
/** The rival's and the shop's objects, by the start of their routes. */
const foreign = {};
let ownQuery;

const routeOf = ({ method, template }) => `${method.toUpperCase()} ${template}`;
const call = (api, { method, type, body }, path) =>
  api
    .request(method, path)
    .set(type ? { 'content-type': type } : {})
    .send(body);
const everything = (response) => JSON.stringify(response.headers) + (response.text ?? '');

async function addTraffic(campaignId, { clicks, amount, ...details }) {
  const event = (type, number) => ({
    id: `secret-${campaignId}-${number}`,
    type,
    at: new Date(stack.now()).toISOString(),
    userId: `${SHOPPER}-${number}`,
    sessionId: `secret-session-${number}`,
    campaignId,
    ...details,
  });
  await service.send(times(clicks, (number) => ['view', 'click'].map((type) => event(type, number))).flat());
  if (amount)
    expect(await service.spendUntilDecided(campaignId, 'secret-spend', amount, SHOPPER)).toBe('accepted');
}

beforeAll(async () => {
  // Every deferred panel is then costly, and so goes through the cache of results.
  const worker = { role: 'worker', env: { ENDCAP_DIRECT_QUERY_ROWS: '1' } };
  [service] = await Promise.all([stack.serve({ role: 'api' }), stack.serve(worker)]);
  [brand, rival] = [await service.asAdvertiser('acme'), await service.asAdvertiser(RIVAL)];
  staff = await service.as('ann', 'manage', 'report');
  await service
    .post('/v1/members', { email: 'secret@rival.example', scopes: ['read'], advertiserId: RIVAL })
    .expect(201);
  await service.segment('secret-segment', [SHOPPER]);

  const secrets = { name: 'Secret name', content: { title: 'Secret title' }, placements: ['secret-place'] };
  await service.campaign('secret-campaign', {
    ...secrets,
    advertiserId: RIVAL,
    stock: 5,
    budget: { total: '7777.77' },
  });
  await service.setBalance(RIVAL, '7777.77');
  await rival.post('/v1/campaigns', secrets).set('idempotency-key', 'same').expect(201);
  await service.campaign('spring-sale', {
    advertiserId: 'acme',
    targeted: true,
    stock: 5,
    segments: { include: ['secret-segment'] },
  });
  await service
    .patch('/v1/campaigns/spring-sale', { segments: { exclude: ['secret-segment'], include: [] } })
    .expect(200);
  const list = await service.importList('spring-sale', [`${SHOPPER}-1`], 'mode=replace&fileName=secret.csv');
  await until(
    () => service.post('/v1/campaigns/spring-sale/claims', { userId: `${SHOPPER}-1` }),
    ({ ok }) => ok,
  );
  // It was the rival's, and has become the brand's.
  await service.campaign('handed-over', { ...secrets, advertiserId: RIVAL, budget: { total: '7777.77' } });
  await service.setBudget('handed-over', { total: null });
  await service
    .patch('/v1/campaigns/handed-over', {
      advertiserId: 'acme',
      name: 'Plain',
      content: {},
      placements: null,
    })
    .expect(200);

  await addTraffic('spring-sale', { clicks: 2, amount: '3' });
  await addTraffic('secret-campaign', {
    clicks: 5,
    amount: '7777.77',
    url: 'https://secret.example/secret',
    category: 'secret',
  });
  await brand.campaign('unapproved');
  await addTraffic('unapproved', { clicks: 4, url: '/secret', category: 'secret' });
  await addTraffic('run-elsewhere', { clicks: 7, url: '/secret', category: 'secret' });
  await reverse(service, 'spring-sale', 'secret-reversal', ['secret-spend']);
  await advertiserAgreesOn(service, RIVAL, '7777.77');
  await until(
    () => service.panel('summary'),
    ({ clicks }) => clicks === 18,
  );

  // The same requests first, under the same name and key, so that any cache has the others' answers.
  const endpoints = PANEL_NAMES.map((name) => ({ path: `/${name}`, params: { period: { name: 'all' } } }));
  const queryOf = async (api, name) => {
    const { body } = await api
      .post('/v1/reports/queries', { endpoints })
      .set('idempotency-key', 'same')
      .expect(202);
    await api.patch(`/v1/reports/queries/${body.queryId}`, { name, shared: true }).expect(200);
    return api.finished(body);
  };
  const queries = [await queryOf(staff, 'Secret of the shop'), await queryOf(rival, 'Secret of the rival')];
  for (const { endpoints: results } of queries) assert.match(JSON.stringify(results), MARKED);
  ownQuery = await queryOf(brand, 'Ours');
  Object.assign(foreign, {
    '/v1/campaigns/': ['secret-campaign'],
    '/v1/advertisers/': [RIVAL],
    '/v1/segments/': ['secret-segment'],
    '/v1/users/': [SHOPPER],
    '/v1/imports/': [list.id],
    '/v1/reports/queries/': queries.map(({ queryId }) => queryId),
  });
}, 180_000);

test('a route is closed to an advertiser unless the table opens it, and its documentation says so', async () => {
  for (const request of exampleRequests()) {
    const route = routeOf(request);
    const { status } = await brand.request(request.method, request.path.replace('spring-sale', 'none'));
    const { description } = request.operation;
    const isOpen = OPEN_TO_ADVERTISERS.includes(route);
    expect({
      route,
      isOpen: status !== 403,
      isDocumented: /An advertiser's key|Needs no key/.test(description),
    }).toEqual({
      route,
      isOpen,
      isDocumented: isOpen,
    });
  }
});

test('no answer about its own things has anything of the rival, a shopper or a list', async () => {
  const isRemoval = ({ method }) => method === 'delete';
  const extras = { '/v1/campaigns': '&include=usage', '/v1/reports/queries': '&shared=true' };
  const succeeded = [];
  for (const request of exampleRequests().filter((each) => !isRemoval(each))) {
    const path = request.path.replace('unknown', ownQuery.queryId);
    const paths = [path, path.replace('spring-sale', 'handed-over'), path.replace(/campaignId=[\w-]*/, '')];
    if (request.method === 'get' && request.template in extras) paths.push(path + extras[request.template]);
    if (path.includes('/endpoints/'))
      paths.push(...PANEL_NAMES.map((_, index) => path.replace('/0/', `/${index}/`)));
    for (const each of new Set(paths)) {
      const response = await call(brand, request, each);
      expect({ path: each, answer: everything(response) }).toEqual({
        path: each,
        answer: expect.not.stringMatching(MARKED),
      });
      if (response.ok) succeeded.push(routeOf(request));
    }
  }
  // Their examples set the shop's terms, or need a query that is still running.
  const refused = [
    'POST /v1/campaigns',
    'PATCH /v1/campaigns/{id}',
    'POST /v1/campaigns/{id}/copies',
    'POST /v1/reports/queries/{queryId}/cancel',
  ];
  expect(
    OPEN_TO_ADVERTISERS.filter((route) => !succeeded.includes(route) && !route.startsWith('DELETE')),
  ).toEqual(refused);
});

test('every read and write of another’s object is answered as if there were none, and changes nothing', async () => {
  const state = async () => {
    const queries = await Promise.all([rival, staff].map((api) => api.readAll('/v1/reports/queries', 50)));
    const changes = (await service.readAll('/v1/changes', 500)).filter(
      ({ advertiserId }) => advertiserId !== 'acme',
    );
    return { queries, changes };
  };
  const before = await state();
  let tried = 0;
  for (const request of exampleRequests()) {
    const [start, ids = []] =
      Object.entries(foreign).find(([prefix]) => request.template.startsWith(`${prefix}{`)) ?? [];
    const answerFor = async (id) => {
      const path = start + id + request.path.slice(start.length).replace(/^[^/?]*/, '');
      const { status, body } = await call(brand, request, path);
      return { route: routeOf(request), status, detail: body.detail?.replace(id, 'ID') };
    };
    for (const id of ids) {
      const answer = await answerFor(id);
      expect(answer).toEqual(await answerFor('absent'));
      expect(answer.status).toBe(OPEN_TO_ADVERTISERS.includes(answer.route) ? 404 : 403);
      tried++;
    }
  }
  expect(tried).toBeGreaterThan(Object.keys(OPENAPI.paths).length / 2);
  for (const path of ['statement', 'statement/csv', 'changes'])
    for (const filter of [`advertiserId=${RIVAL}`, 'campaignId=secret-campaign'])
      await brand.get(`/v1/${path}?${filter}`).expect(404);
  await brand.get(`/v1/campaigns?advertiserId=${RIVAL}`).expect(404);
  expect(await state()).toEqual(before);
});

test('panels count only its own approved campaigns, whatever the filters ask for', async () => {
  const clicks = async (filters) => (await brand.panel('summary', { filters })).clicks;
  expect(await brand.panel('summary')).toMatchObject({ clicks: 2, users: expect.any(Number), views: 2 });
  expect(await clicks({ advertiserId: [RIVAL, 'acme'] })).toBe(2);
  for (const filters of [
    { advertiserId: [RIVAL] },
    { campaignId: ['secret-campaign', 'run-elsewhere', 'unapproved'] },
    { category: ['secret'] },
  ])
    expect(await clicks(filters)).toBe(0);
  expect(ownQuery.endpoints[0].result).toMatchObject({ clicks: 2, views: 2 });
  expect(ownQuery.endpoints[4].result).toMatchObject({
    total: 1,
    list: [{ campaignId: 'spring-sale', name: 'spring-sale' }],
  });
});

test('an id that events name is taken, before and after they are indexed, and only staff can use it', async () => {
  const taken = await brand.post('/v1/campaigns', { id: 'spring-sale', name: 'Ours' }).expect(409);
  const expectTaken = async (id) => {
    for (const path of ['/v1/campaigns', '/v1/campaigns/unapproved/copies']) {
      const { body } = await brand.post(path, { id, name: 'Ours' }).expect(409);
      expect(body.detail).toBe(taken.body.detail.replace('spring-sale', id));
    }
  };
  await indexAll(stack);
  await addTraffic('just-ran', { clicks: 1 });
  await stack.drained('events');
  for (const id of ['run-elsewhere', 'just-ran']) await expectTaken(id);
  await brand.post('/v1/campaigns', { id: 'never-ran', name: 'Ours' }).expect(201);
  await staff.post('/v1/campaigns', { id: 'just-ran', name: 'The shop’s' }).expect(201);
});

test('users of the same name share nothing, and colleagues share their queries', async () => {
  const { body } = await brand
    .post('/v1/campaigns', { name: 'Ours' })
    .set('idempotency-key', 'same')
    .expect(201);
  expect(body).toMatchObject({ name: 'Ours', advertiserId: 'acme' });
  const colleague = await service.asAdvertiser('acme', 'bo');
  expect(await colleague.readAll('/v1/reports/queries?shared=true', 50)).toMatchObject([
    { queryId: ownQuery.queryId, user: 'ann' },
  ]);
  await colleague.delete(`/v1/reports/queries/${ownQuery.queryId}`).expect(403);
  for (const api of [rival, staff]) await api.get(`/v1/reports/queries/${ownQuery.queryId}`).expect(404);
});
