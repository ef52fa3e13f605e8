// Database: sqlite
import { memoryMb } from '../bench/harness.ts';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ s3: true });
const PAGES = 6000;
const pageOf = (index) => `/${String(index).padStart(4, '0')}/${'x'.repeat(4000)}`;
let api, query, path;

beforeAll(async () => {
  [api] = await Promise.all([stack.serve({ role: 'api', usualHeap: true }), stack.serve({ role: 'worker' })]);
  await api.importEvents(
    ['at,type,url', ...times(PAGES, (index) => `2025-01-01,view,${pageOf(index)}`)].join('\n'),
  );
  path = `/v1/reports/queries/${(await api.submit(...times(5, () => ['articles', { limit: PAGES }]))).queryId}`;
  query = await until(
    () => api.read(`${path}?results=false`),
    ({ finishedAt }) => finishedAt !== null,
    120_000,
  );
}, 240_000);

const open = (rest = '') => fetch(api.url + path + rest, { headers: { authorization: `Bearer ${api.key}` } });

test('a query fails at the panel that takes its results past the limit, and keeps the others', async () => {
  expect(query).toMatchObject({ status: 'failed', error: expect.stringMatching(/^Endpoint 4 .* 100 MB/) });
  const { endpoints } = await (await open()).json();
  expect(endpoints.map(({ result }) => result?.list.length)).toEqual([PAGES, PAGES, PAGES, PAGES, undefined]);
});

test('its CSV is whole', async () => {
  const lines = (await (await open('/endpoints/3/csv')).text()).split('\r\n');
  expect(lines).toEqual([
    'url,domain,views,sessions',
    ...times(PAGES, (index) => `${pageOf(index)},,1,0`),
    '',
  ]);
});

test('six polls at once take far less memory than their answers', async () => {
  await api.restart();
  const { pid } = api.child.process;
  const before = memoryMb(pid);
  let bytes = 0;
  const poll = async () => {
    for await (const chunk of (await open()).body) bytes += chunk.length;
  };
  await Promise.all(times(6, poll));
  expect(bytes).toBeGreaterThan(570e6);
  expect(memoryMb(pid) - before).toBeLessThan(150);
});
