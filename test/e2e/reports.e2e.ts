import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service, ana;
beforeAll(async () => {
  service = await stack.serve();
  const rows = ['=1+1', '=1+1', 'セール', 'a;=b'].map(
    (category, index) => `e${index},2025-01-01,view,${category},c1,`,
  );
  await service.importEvents(
    ['id,at,type,category,campaignId,value', ...rows, 'sale,2025-01-01,conversion,,c1,12.5'].join('\n'),
  );
});
beforeEach(async () => {
  ana = await service.as('ana', 'report');
});

const DAY_MS = 86_400_000;
const QUERIES = '/v1/reports/queries';
const SUMMARY = { endpoints: [{ path: '/summary', params: { period: { name: 'all' } } }] };

test('a query ends with the results that the panels give at once', async () => {
  const panels = ['summary', 'filters', 'articles', 'categories', 'campaigns', 'timeseries'];
  const submitted = await ana.submit(...panels);
  expect(submitted).toMatchObject({
    name: null,
    status: 'in_queue',
    isFavorite: false,
    progress: 0,
    error: null,
  });
  const query = await ana.finished(submitted);
  expect(query).toMatchObject({
    status: 'processed',
    progress: 1,
    endpoints: panels.map((panel) => ({
      path: `/${panel}`,
      params: { period: { name: 'all' } },
      engine: 'duckdb',
    })),
  });
  expect(submitted.endpoints[0].engine).toBeNull();
  expect(await ana.read(`${QUERIES}/${query.queryId}?results=false`)).toEqual({
    ...query,
    endpoints: query.endpoints.map((endpoint) => ({ ...endpoint, result: undefined })),
  });
  expect(query.endpoints.map(({ result }) => result)).toEqual(
    await Promise.all(panels.map((panel) => ana.panel(panel))),
  );
});

test('bad parameters are refused on submission, by their path', async () => {
  const endpoints = [
    ...SUMMARY.endpoints,
    { path: '/articles', params: { period: { name: 'year' }, limit: 10_001 } },
  ];
  expect((await ana.post(QUERIES, { endpoints }).expect(400)).body.errors[0].path).toBe(
    'endpoints.1.params.limit',
  );
  await ana.post(QUERIES, { endpoints: times(21, () => SUMMARY.endpoints[0]) }).expect(400);
  await ana.post(QUERIES, { endpoints: [{ path: '/summary' }] }).expect(400);
});

test('to another user, a query does not exist', async () => {
  const path = `${QUERIES}/${(await ana.submit('summary')).queryId}`;
  const other = await service.as('Ana', 'report');
  for (const [method, rest] of [
    ['get', ''],
    ['patch', ''],
    ['delete', ''],
    ['post', '/cancel'],
    ['post', '/rerun'],
    ['get', '/endpoints/0/csv'],
  ]) {
    await other.request(method, path + rest, method === 'patch' ? { name: 'mine' } : undefined).expect(404);
  }
  expect((await other.read(QUERIES)).items).toEqual([]);
  expect(await ana.finished(await ana.read(path))).toMatchObject({ name: null, status: 'processed' });
});

test('a shared query is found, read, downloaded and rerun by every analyst, and changed by its owner alone', async () => {
  const [cleo, dan] = [await service.as('cleo', 'report'), await service.as('dan', 'report')];
  const share = async (api) => {
    const { queryId } = await api.finished(await api.submit('categories'));
    return (await api.patch(`${QUERIES}/${queryId}`, { shared: true }).expect(200)).body;
  };
  const [first, second, third] = [await share(cleo), await share(dan), await share(cleo)];
  const unshared = await cleo.submit('summary');
  const listed = async (api, query) =>
    (await api.readAll(`${QUERIES}${query}`, 2)).map(({ queryId }) => queryId);
  expect(await listed(dan, '?shared=true')).toEqual([third.queryId, second.queryId, first.queryId]);
  expect(await listed(dan, '?shared=true&favorite=true')).toEqual([]);
  expect(await listed(dan, '')).toEqual([second.queryId]);
  expect(await listed(cleo, '?shared=false')).toEqual([unshared.queryId]);
  await cleo
    .get(`${QUERIES}?shared=true&cursor=${(await cleo.read(`${QUERIES}?limit=1`)).nextCursor}`)
    .expect(400);

  const path = `${QUERIES}/${first.queryId}`;
  expect(await dan.read(path)).toEqual({ ...first, user: 'cleo', shared: true });
  expect((await dan.get(`${path}/endpoints/0/csv`).expect(200)).text).toContain('セール,1,0');
  expect((await dan.post(`${path}/rerun`).expect(202)).body).toMatchObject({ user: 'dan', shared: false });
  await dan.patch(path, { shared: false }).expect(403);
  await dan.post(`${path}/cancel`).expect(403);
  await dan.delete(path).expect(403);
  await (await service.as('till', 'serve', 'manage')).get(path).expect(403);

  await cleo.patch(path, { shared: false }).expect(200);
  await dan.get(path).expect(404);
});

test('given a version and its moment, a query has the figures of then, and its rerun those of now', async () => {
  const params = { period: { name: 'today' }, timeZone: 'Asia/Tokyo' };
  const { version } = await ana.read('/v1/analytics/version');
  const asOf = '2025-01-01T12:00:00Z';
  const shown = await ana.panel('summary', { ...params, version, asOf });
  await service.send([{ id: 'later', type: 'click', at: '2025-01-01T01:00:00Z' }]);
  await until(
    () => ana.panel('summary', { ...params, asOf }),
    ({ clicks }) => clicks === 1,
  );

  const request = { isFavorite: true, version, asOf, endpoints: [{ path: '/summary', params }] };
  const saved = await ana.finished((await ana.post(QUERIES, request).expect(202)).body);
  expect(shown).toMatchObject({ views: 4, clicks: 0 });
  expect(saved).toMatchObject({
    asOf,
    isFavorite: true,
    endpoints: [{ timeZone: 'Asia/Tokyo', result: shown }],
  });
  const again = await ana.finished((await ana.post(`${QUERIES}/${saved.queryId}/rerun`).expect(202)).body);
  expect(again.endpoints[0].result.views).toBe(0);
  expect(Date.parse(again.asOf)).toBeGreaterThanOrEqual(Date.parse(again.createdAt));

  for (const [changes, path] of [
    [{ asOf: undefined }, 'asOf'],
    [{ version: version + 1000 }, 'version'],
    [{ endpoints: [{ path: '/summary', params: { ...params, version } }] }, 'endpoints.0.params'],
  ])
    expect((await ana.post(QUERIES, { ...request, ...changes }).expect(400)).body.errors[0].path).toBe(path);
});

test('racing submissions with one Idempotency-Key make one query', async () => {
  const submit = (body) => ana.post(QUERIES, body).set('idempotency-key', 'once');
  const answers = await Promise.all(times(6, () => submit(SUMMARY).expect(202)));
  expect(new Set(answers.map(({ body }) => body.queryId)).size).toBe(1);
  expect((await submit({ ...SUMMARY, name: 'Other' }).expect(422)).body.code).toBe('idempotency_key_reused');
});

test('CSV is readable in Excel, formulas stay text, and numbers stay numbers', async () => {
  const { queryId } = await ana.finished(await ana.submit('categories', 'campaigns', 'filters'));
  const csv = async (index) =>
    (
      await ana
        .get(`${QUERIES}/${queryId}/endpoints/${index}/csv`)
        .expect(200)
        .expect('content-type', /^text\/csv/)
    ).text;
  expect(await csv(0)).toBe('\ufeffcategory,views,sessions\r\n\'=1+1,2,0\r\n"a;=b",1,0\r\nセール,1,0\r\n');
  expect((await csv(1)).split('\r\n')[1]).toBe('c1,4,0,0,0,0,1,0,,12.5,0,0,0,0,');
  expect(await csv(2)).toContain("category,'=1+1,2\r\n");
  await ana.get(`${QUERIES}/${queryId}/endpoints/3/csv`).expect(404);
});

test('history, favourites, rerun, delete and expiry', async () => {
  const ben = await service.as('ben', 'report');
  const ids = [];
  for (let count = 0; count < 4; count++)
    ids.unshift((await ben.finished(await ben.submit(['summary', { period: { name: 'today' } }]))).queryId);
  const history = async (query = '') =>
    (await ben.readAll(`${QUERIES}${query}`, 3)).map(({ queryId }) => queryId);
  expect(await history()).toEqual(ids);
  expect((await ben.read(QUERIES)).items[0].endpoints).toEqual([
    { path: '/summary', params: { period: { name: 'today' } }, timeZone: 'UTC', engine: 'duckdb' },
  ]);

  const { body: kept } = await ben
    .patch(`${QUERIES}/${ids[2]}`, { isFavorite: true, name: 'Kept' })
    .expect(200);
  await ben.post(`${QUERIES}/${ids[2]}/cancel`).expect(409);
  await ben.delete(`${QUERIES}/${ids[0]}`).expect(204);
  expect([
    await history('?favorite=true&status=processed'),
    await history('?status=failed'),
    await history('?status=processed'),
  ]).toEqual([[ids[2]], [], ids.slice(1)]);
  expect(await stack.files(`results/${ids[0]}`)).toEqual([]);

  const star = async (id, isFavorite) =>
    (await ben.patch(`${QUERIES}/${id}`, { isFavorite }).expect(200)).body;
  await star(ids[1], true);
  await star(ids[1], false);
  await star(ids[3], true);
  await stack.setClock(stack.now() + 91 * DAY_MS);
  // An old favourite gets its 90 days from when it stops being one.
  const { expiresAt } = await star(ids[3], false);
  expect([kept.expiresAt, Math.round((Date.parse(expiresAt) - stack.now()) / DAY_MS)]).toEqual([null, 90]);
  ben.url = (await service.restart()).url;
  await until(history, (left) => !left.includes(ids[1]));
  expect(await history()).toEqual(ids.slice(2));
  expect(await ben.query(kept)).toEqual(kept);
  const again = await ben.finished((await ben.post(`${QUERIES}/${ids[2]}/rerun`).expect(202)).body);
  expect(again).toMatchObject({ name: 'Kept', isFavorite: false, status: 'processed' });
  expect(again.endpoints[0].result.period.from > kept.endpoints[0].result.period.from).toBe(true);
});
