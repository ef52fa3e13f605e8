import { exampleRequests, sendExamples } from '../support/openapi.ts';
import { Random, times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  // No worker, so that whatever a request changes stays where it can be seen.
  service = await stack.serve({
    role: 'api',
    env: { ENDCAP_FLUSH_SECONDS: '60' },
  });
});

const ODD_TEXTS = [
  '',
  ' ',
  '\0',
  '\n',
  '\uffff',
  '😀',
  "'; DROP TABLE jobs; --",
  '../..',
  '__proto__',
  '%',
  '-1',
  '0',
  '1e400',
  'NaN',
  '9'.repeat(40),
  '0000-00-00',
  '0001-01-01',
  '9999-12-31',
  '0000-01-01T00:00:00Z',
  '9999-12-31T23:59:59-23:59',
  'a'.repeat(129),
  '😀'.repeat(128),
  'a'.repeat(5000),
];
const ODD_JSON = [
  ...ODD_TEXTS.map((text) => JSON.stringify(text)),
  '"\\ud800"',
  'null',
  'true',
  '[]',
  '{}',
  '[null]',
  '[[]]',
  '-1',
  '-0',
  '0.5',
  '1e400',
  '1e-400',
  '2147483648',
  '9007199254740991',
  '9007199254740993',
  '{"__proto__":{"x":1}}',
  '{"toString":1}',
  `${'['.repeat(20_000)}${']'.repeat(20_000)}`,
  `[${times(5000, () => '{}').join()}]`,
];
const ODD_CURSORS = [
  '1e400',
  '-1',
  '"\\u0000"',
  '"\\ud800"',
  '"999999999999999#"',
  '"000000000000000#"',
  '[1,"x"]',
  '{}',
].map((json) => Buffer.from(json).toString('base64url'));

/** The body as JSON, with one of its parts, or one that its schema names, replaced. */
function mutate(random, body, schema) {
  const copy = structuredClone(body);
  let [holder, names] = [copy, Object.keys(schema.properties ?? {})];
  for (
    let inner;
    (inner = holder[random.pick(Object.keys(holder))]) && typeof inner === 'object' && random.chance(0.7);
    names = []
  )
    holder = inner;
  holder[random.pick([...Object.keys(holder), ...names, 'extra'])] = 'ODD';
  return JSON.stringify(copy).replace('"ODD"', () => random.pick(ODD_JSON));
}

function oddRequest(random, { method, template, path, operation, type, body }, queryId) {
  const odd = () => encodeURIComponent(random.pick(ODD_TEXTS));
  const [plainPath, search = ''] = path.replace('queries/unknown', `queries/${queryId}`).split('?');
  const segments = plainPath
    .split('/')
    .map((segment, index) =>
      template.split('/')[index].startsWith('{') && random.chance(0.25) ? odd() : segment,
    );
  const query = operation.parameters
    .filter((parameter) => parameter.in === 'query' && random.chance(0.3))
    .map(({ name }) => `${name}=${name === 'cursor' ? random.pick(ODD_CURSORS) : odd()}`);
  const kept = search
    .split('&')
    .filter((pair) => pair && !query.some((other) => other.startsWith(`${pair.split('=')[0]}=`)));
  const request = service.request(method, `${segments.join('/')}?${[...kept, ...query].join('&')}`);
  for (const { name } of operation.parameters.filter((parameter) => parameter.in === 'header'))
    if (random.chance(0.3)) request.set(name, odd());
  if (body === undefined) return request;
  const json = () =>
    random.chance(0.85)
      ? mutate(random, body, operation.requestBody.content[type].schema)
      : random.pick([...ODD_JSON, ...ODD_TEXTS]);
  const contentType = random.chance(0.9)
    ? type
    : random.pick(['text/plain', 'application/json; charset=utf-16', 'x', 'constructor/toString', ';']);
  return request
    .set('content-type', contentType)
    .serialize((text) => text)
    .send(typeof body === 'string' ? random.pick(ODD_TEXTS) : json());
}

async function storedState() {
  const tables = ['campaigns', 'api_keys', 'jobs', 'report_queries'];
  const items = (name) => stack.dynamo.scan({ TableName: stack.name(name) }).then(({ Items }) => Items);
  // Only the caps, since leases move by themselves.
  const caps = (await items('budgets'))
    .map(({ total, daily, pacing }) => ({ total, daily, pacing }))
    .filter((cap) => cap.total || cap.daily);
  return JSON.stringify([
    await Promise.all(tables.map((table) => stack.sql(`SELECT * FROM ${table}`))),
    caps,
    await items('claims'),
    await stack.files(''),
    await service.metric('spends_total'),
  ]);
}

async function sendExpectingNo500(request) {
  const { status, text } = await request;
  const sent = `${request.method} ${request.url.slice(0, 300)} ${String(request._data).slice(0, 300)}`;
  expect({ sent, failure: status >= 500 && text + service.child.output.slice(-2000) }).toEqual({
    sent,
    failure: false,
  });
  return { sent, status };
}

test('malformed and extreme requests never get a 500 or a metric label of their own, and a refused one changes nothing', async () => {
  // So that the routes have a campaign, a claim and so on to act on.
  await sendExamples(service);
  const random = new Random(1);
  const { queryId } = await service.submit('summary');
  const requests = exampleRequests().toSorted(
    (a, b) => Number(a.method === 'delete') - Number(b.method === 'delete'),
  );
  let refused = 0;
  for (const example of requests) {
    const rounds = times(example.body ? 60 : 20, () => oddRequest(random, example, queryId));
    if (example.method === 'get') {
      // At once, since some wait ten seconds for a worker.
      await Promise.all(rounds.map(sendExpectingNo500));
      continue;
    }
    let before = await storedState();
    for (const request of rounds) {
      const { sent, status } = await sendExpectingNo500(request);
      const after = await storedState();
      refused += Number(status >= 400);
      expect({ sent, changed: status >= 400 && after !== before }).toEqual({ sent, changed: false });
      before = after;
    }
  }
  expect(refused).toBeGreaterThan(500);

  const { text } = await service.get('/metrics').expect(200);
  const routes = new Set([...text.matchAll(/route="([^"]*)"/g)].map(([, route]) => route));
  expect(routes.size).toBeLessThanOrEqual(requests.length + 2);
}, 600_000);
