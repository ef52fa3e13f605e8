// Database: sqlite
import { once } from 'node:events';
import { connect } from 'node:net';
import { until } from '../support/eventually.ts';
import { OPENAPI, exampleRequests } from '../support/openapi.ts';
import { ADMIN_KEY } from '../support/processes.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });
let service;
beforeAll(async () => {
  service = await stack.serve({
    role: 'api',
    env: { ENDCAP_FLUSH_SECONDS: '60', ENDCAP_MAX_REQUESTS: '20' },
  });
});

test('the served OpenAPI document is the committed one', async () => {
  expect(await service.read('/openapi.json')).toEqual(OPENAPI);
});

test.each([
  ['/v1/spend', 'application/json', 10 ** 6],
  ['/v1/events', 'application/json', 10 ** 7],
  ['/v1/events/imports', 'text/csv', 10 ** 10],
])('an oversized body for %s is refused before any of it is sent', async (path, type, bytes) => {
  const socket = connect(Number(new URL(service.url).port), '127.0.0.1');
  socket.write(
    `POST ${path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${ADMIN_KEY}\r\nContent-Type: ${type}\r\nContent-Length: ${bytes}\r\n\r\n`,
  );
  expect(String(await once(socket, 'data'))).toMatch(/^HTTP\/1.1 413/);
  socket.destroy();
});

test('past its limit of requests, an instance sheds load, stays healthy and recovers', async () => {
  const { promise: released, resolve } = Promise.withResolvers();
  let held = 0;
  // Small requests share messages, so it is the events that are counted.
  stack.proxies.sqs.rule = ({ text }) => {
    const events = text.split('held-up').length - 1;
    held += events;
    return events > 0 ? released : undefined;
  };
  const event = { id: 'held-up', at: '2025-01-01T00:00:00Z', type: 'view' };
  const waiting = Promise.all(times(20, () => service.send([event])));
  await until(() => held >= 20);
  await service
    .get('/v1/users/u1/campaigns')
    .expect(503, /overloaded/)
    .expect('retry-after', '1');
  await service.get('/health/ready').expect(200);
  resolve();
  await waiting;
  await service.get('/v1/users/u1/campaigns').expect(200);
  expect(await service.metric('http_shed_total')).toBeGreaterThan(0);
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
