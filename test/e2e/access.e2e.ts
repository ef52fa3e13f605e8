import supertest from 'supertest';
import { Api } from '../support/api.ts';
import { eventually } from '../support/eventually.ts';
import { exampleRequests } from '../support/openapi.ts';
import { ADMIN_KEY } from '../support/processes.ts';
import { NO_KEY, ROUTE_SCOPES, SCOPES } from '../support/route-scopes.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service, other;
beforeAll(async () => {
  [service, other] = await Promise.all([stack.serve(), stack.serve({ role: 'api' })]);
});

test('only health and the documentation need no key', async () => {
  const open = [];
  for (const { method, path } of exampleRequests()) {
    const response = await supertest(service.url)[method](path);
    if (response.status !== 401) open.push(path);
  }
  expect(open).toEqual(['/health/live', '/health/ready']);
  for (const path of ['/docs', '/docs/swagger-ui-init.js', '/openapi.json'])
    await supertest(service.url).get(path).expect(200);
});

const routeOf = ({ method, template }) => `${method.toUpperCase()} ${template}`;

test('the table in route-scopes.ts has every route, with the scopes that its documentation names', () => {
  const documented = exampleRequests().map((request) => {
    const { description } = request.operation;
    const named = SCOPES.filter((scope) => description.split('Scope:')[1]?.includes(`\`${scope}\``));
    return [routeOf(request), description.includes('Needs no key') ? NO_KEY : new Set(named)];
  });
  const expected = Object.entries(ROUTE_SCOPES).map(([route, scopes]) => [
    route,
    scopes === NO_KEY ? NO_KEY : new Set(scopes),
  ]);
  expect(Object.fromEntries(documented)).toEqual(Object.fromEntries(expected));
});

test.each(SCOPES)('the scope %s opens the routes that the table gives it, and no others', async (scope) => {
  const caller = await service.as(`user-${scope}`, scope);
  for (const request of exampleRequests()) {
    const route = routeOf(request);
    const scopes = ROUTE_SCOPES[route] ?? [];
    const allowed = scope === 'admin' || scopes === NO_KEY || scopes.includes(scope);
    const { status } = await caller.request(request.method, request.path);
    expect({ route, allowed: status !== 403 }).toEqual({ route, allowed });
  }
});

test('a read key changes nothing', async () => {
  const reader = await service.as('reader', 'read');
  for (const { method, path } of exampleRequests().filter((request) => request.method !== 'get'))
    await reader.request(method, path).expect(403);
});

test('a key is stored hashed, listed without its secret, and revoked on every instance', async () => {
  const { body } = await service.post('/v1/keys', { user: 'app', scopes: ['serve'] }).expect(201);
  const feedWith = (instance) => new Api(instance.url, body.key).get('/v1/users/u1/campaigns');
  await feedWith(service).expect(200);
  await feedWith(other).expect(200);
  expect(
    JSON.stringify([await stack.sql('SELECT * FROM api_keys'), await service.readAll('/v1/keys', 2)]),
  ).not.toContain(body.key);

  await service.delete(`/v1/keys/${body.id}`).expect(204);
  await feedWith(service).expect(401).expect('www-authenticate', 'Bearer');
  await eventually(() => feedWith(other).expect(401));
  await service.delete(`/v1/keys/${body.id}`).expect(404);
});

test('a new key works at once on another instance, also for requests sent together and beside a guesser', async () => {
  const { body } = await service.post('/v1/keys', { user: 'eager', scopes: ['serve'] }).expect(201);
  const keys = ['ek_a-guess', ...Array.from({ length: 8 }, () => body.key)];
  const answers = await Promise.all(keys.map((key) => new Api(other.url, key).get('/v1/users/u1/campaigns')));
  expect(answers.map(({ status }) => status)).toEqual(keys.map((key) => (key === body.key ? 200 : 401)));
});

test('errors are problem+json with a stable code', async () => {
  const post = (body, type = 'application/json') =>
    service.upload('/v1/campaigns', body, { 'content-type': type });
  const cases = [
    [service.get('/v1/nothing'), 404, 'not_found'],
    [service.get('/v1/users/%zz/campaigns'), 400, 'invalid_request'],
    [service.get('/v1/campaigns?colour=red'), 400, 'invalid_request'],
    [service.get('/v1/campaigns?cursor=nonsense'), 400, 'invalid_request'],
    [post('{"name": '), 400, 'invalid_request'],
    [post(Buffer.from('{"name":"\xff"}', 'latin1')), 400, 'invalid_request'],
    [post('name=x', 'application/x-www-form-urlencoded'), 415, 'unsupported_media_type'],
    [post(JSON.stringify({ name: 'x'.repeat(70_000) })), 413, 'too_large'],
  ];
  for (const [request, status, code] of cases) {
    const { body } = await request.expect('content-type', /^application\/problem\+json/);
    expect(body).toMatchObject({ status, code, detail: expect.any(String), requestId: expect.any(String) });
  }
});

test('an empty filter is no filter, and an empty option of a write is refused', async () => {
  await service.campaign('listed');
  const { items } = await service.read('/v1/campaigns?state=&q=&limit=&cursor=');
  expect(items).toContainEqual(expect.objectContaining({ id: 'listed' }));
  expect(items).toEqual((await service.read('/v1/campaigns')).items);
  await service.post('/v1/campaigns/listed/audience/imports?mode=add&dryRun=', { userIds: [] }).expect(400);
});

test('logs are JSON with request ids, and hold no keys or user ids', async () => {
  await service
    .get('/v1/users/private-user/claims')
    .set('x-request-id', 'trace-17')
    .expect('x-request-id', 'trace-17');
  await service.child.waitFor(/trace-17/);
  const lines = service.child.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(
    expect.objectContaining({ requestId: 'trace-17', route: 'GET /v1/users/:userId/claims', status: 200 }),
  );
  for (const secret of ['private-user', ADMIN_KEY, 'ek_']) expect(service.child.output).not.toContain(secret);
});

test('a worker answers only health and metrics', async () => {
  const worker = await stack.serve({ role: 'worker' });
  for (const path of ['/health/live', '/health/ready', '/metrics']) await worker.get(path).expect(200);
  for (const path of ['/v1/campaigns', '/docs']) await worker.get(path).expect(404);
});

test('no periodic task is left out when the roles run apart', async () => {
  const tasksOf = async (instance) =>
    (await instance.get('/metrics')).text.match(/(?<=task_failures_total\{task=")[^"]+/g);
  const apart = await Promise.all(['api', 'worker'].map((role) => stack.serve({ role })));
  await eventually(async () => {
    const known = (await Promise.all(apart.map(tasksOf))).flat();
    expect(await tasksOf(service)).toContain('expire-shortages');
    expect((await tasksOf(service)).filter((task) => !known.includes(task))).toEqual([]);
  });
});

test('while it drains, an instance serves but is not ready', async () => {
  const draining = await stack.serve({ role: 'api', env: { ENDCAP_DRAIN_SECONDS: '300' } });
  draining.child.process.kill('SIGTERM');
  await eventually(() => draining.get('/health/ready').expect(503).expect('retry-after', '1'));
  draining.child.process.kill('SIGTERM');
  await draining.get('/v1/users/u1/campaigns').expect(200);
});

test('an id that is chosen for a key is never given to another', async () => {
  const request = { id: 'chosen-by-the-caller', user: 'ann', scopes: ['read'] };
  await service.post('/v1/keys', request).expect(201);
  await service.delete(`/v1/keys/${request.id}`).expect(204);
  await service.post('/v1/keys', request).expect(409, /already_exists/);
});
