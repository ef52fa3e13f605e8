import { createClient } from '../../libs/client/index.js';
import { until } from '../support/eventually.ts';
import { OPENAPI, exampleRequests } from '../support/openapi.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();

const SUBMIT = 'POST /v1/reports/queries';
const CANCEL = 'POST /v1/reports/queries/{queryId}/cancel';

/** The ids that the service makes, which a person pastes in: the route that gives each, and the field of its answer. */
const GENERATED_IDS = [
  ['/v1/keys/{id}', 'POST /v1/keys', 'id'],
  ['/v1/erasures/{id}', 'DELETE /v1/users/{userId}', 'id'],
  ['/v1/imports/{id}', 'POST /v1/events/imports', 'id'],
  ['/v1/reports/queries/{queryId}', SUBMIT, 'queryId'],
];

/** Where to follow the job that a route starts, from its answer. */
const JOBS = [
  [/imports$|revert$/, ({ id }) => `/v1/imports/${id}`],
  [/reversals$/, ({ id }) => `/v1/campaigns/spring-sale/reversals/${id}`],
  [/queries$|rerun$/, ({ queryId }) => `/v1/reports/queries/${queryId}`],
  [/\{userId\}$/, ({ id }) => `/v1/erasures/${id}`],
];

const routeOf = ({ method, template }) => `${method.toUpperCase()} ${template}`;

/** As the page has them from the top down, but what removes a thing comes after all that need it. */
function inOrder(requests) {
  const place = ({ operation }) => OPENAPI.tags.findIndex(({ name }) => name === operation.tags[0]);
  const sorted = requests.toSorted((a, b) => place(a) - place(b));
  const isRemoval = (request) =>
    routeOf(request) === CANCEL || /^DELETE .*\{(id|queryId)\}$/.test(routeOf(request));
  return [...sorted.filter((request) => !isRemoval(request)), ...sorted.filter(isRemoval).toReversed()];
}

test('every example succeeds as Swagger UI prefills it, in each media type, and so does its job', async () => {
  const service = await stack.serve();
  const client = createClient({ url: service.url, key: service.key });
  const answers = {};

  async function send(request, { follow = true } = {}) {
    const route = routeOf(request);
    const [, source, field] = GENERATED_IDS.find(([start]) => request.template.startsWith(start)) ?? [];
    const path = source ? request.path.replace('unknown', answers[source][field]) : request.path;
    expect(path).not.toContain('unknown');
    for (const [type, body] of request.type ? Object.entries(request.bodies) : [[]]) {
      const response = await service
        .request(request.method, path)
        .set(type ? { 'content-type': type } : {})
        .serialize((sent) => (typeof sent === 'string' ? sent : JSON.stringify(sent)))
        .send(body);
      const isDocumented = response.ok && response.status in request.operation.responses;
      expect({ route, type, failure: isDocumented ? null : response.text }).toEqual({
        route,
        type,
        failure: null,
      });
      const [, jobPath] = (follow && response.status === 202 && JOBS.find(([end]) => end.test(route))) || [];
      answers[route] = jobPath
        ? await client.follow(jobPath(response.body), {}).catch((error) => error.job)
        : response.body;
      expect({ route, type, ...answers[route] }).not.toMatchObject({ status: 'failed' });
    }
  }

  const requests = inOrder(exampleRequests());
  for (const request of requests) {
    if (routeOf(request) === CANCEL) {
      // Only a query that has not ended can be cancelled, so this one is left without a worker.
      service.options.role = 'api';
      await service.restart();
      await send(
        requests.find((other) => routeOf(other) === SUBMIT),
        { follow: false },
      );
    }
    await send(request);
    if (routeOf(request) === 'POST /v1/spend')
      await until(async () => (await service.get('/v1/campaigns/spring-sale/spends/click-8431')).ok);
  }

  // A success that did nothing would teach nothing.
  expect(answers).toMatchObject({
    'GET /v1/campaigns/{id}': { targeted: true },
    'GET /v1/users/{userId}/campaigns': { items: [{ id: 'spring-sale' }] },
    'POST /v1/events': { accepted: 1 },
    'POST /v1/events/imports': { added: 1 },
    'POST /v1/spend': { status: 'accepted' },
    'POST /v1/campaigns/{id}/reversals': { amount: '0.25' },
    'GET /v1/statement': { lines: expect.arrayContaining([expect.objectContaining({ charged: '0.25' })]) },
    'GET /v1/changes': { items: expect.arrayContaining([expect.anything()]) },
  });
}, 300_000);
