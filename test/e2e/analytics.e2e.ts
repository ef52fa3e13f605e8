import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
const beforeAnyEvent = {};
beforeAll(async () => {
  service = await stack.serve();
  for (const panel of ['summary', 'filters', 'articles', 'categories', 'campaigns'])
    beforeAnyEvent[panel] = await service.panel(panel);
  beforeAnyEvent.timeseries = await service.panel('timeseries', { period: { name: 'year' } });
});

let lastId = 0;
const events = (count, type, at, more) => times(count, () => ({ id: `e${++lastId}`, type, at, ...more }));
const on = (from, to = from) => ({ period: { from, to } });

async function ingest(items) {
  await service.send(items);
  await stack.drained('events');
}

test('before any event, every panel answers', () => {
  expect(beforeAnyEvent.summary).toMatchObject({
    views: 0,
    users: 0,
    ctr: null,
    revenue: '0',
    spend: '0',
  });
  expect(beforeAnyEvent.filters).toMatchObject({ devices: {}, domains: {}, categories: {} });
  for (const panel of ['articles', 'categories', 'campaigns'])
    expect(beforeAnyEvent[panel]).toMatchObject({ list: [], total: 0 });
  expect(beforeAnyEvent.timeseries.list).toHaveLength(365);
});

test('a bad event is rejected by its index, and the rest are taken', async () => {
  const good = {
    id: 7,
    at: '2025-01-01T00:00:00Z',
    type: 'view',
    device: 'mobile',
    url: 'https://WWW.Example.com:8443/a.html?x=1#y',
  };
  const faults = [
    { at: '2025-01-01 00:00' },
    { at: '1989-12-31T23:59:59Z' },
    { at: '2999-01-01T00:00:00Z' },
    { type: 'spend' },
    { value: '1' },
    { url: 'a.html' },
    { colour: 1 },
    { id: ' x' },
  ];
  const { body } = await service
    .post('/v1/events', { items: [good, ...faults.map((fault) => ({ ...good, ...fault })), null] })
    .expect(202);
  expect(body.accepted).toBe(1);
  expect(body.rejected.slice(0, -1)).toEqual(
    faults.map((fault, index) => ({
      index: index + 1,
      message: expect.stringMatching(`^${Object.keys(fault)[0]}: `),
    })),
  );
  await until(
    () => service.panel('filters', on('2025-01-01')),
    ({ devices }) => devices.smart === 1,
  );
  expect((await service.panel('articles', on('2025-01-01'))).list).toEqual([
    { url: '/a.html', domain: 'www.example.com', views: 1, sessions: 0 },
  ]);
});

test('daily uniques are not summed, and rates are not averaged', async () => {
  await ingest([
    ...events(10, 'impression', '2025-02-03T10:00:00Z', { userId: 'A' }),
    ...events(1, 'click', '2025-02-03T10:00:00Z'),
    ...events(90, 'impression', '2025-02-04T11:00:00Z', { userId: 'A' }),
    ...events(1, 'click', '2025-02-04T11:00:00Z', { userId: 'B' }),
  ]);
  expect(await service.panel('summary', on('2025-02-03', '2025-02-04'))).toMatchObject({
    users: 2,
    ctr: 0.02,
  });
});

test('sums of money stay exact past 64 bits', async () => {
  await ingest(events(20, 'conversion', '2025-02-10T10:00:00Z', { value: '999999999999.999999' }));
  expect((await service.panel('summary', on('2025-02-10'))).revenue).toBe('19999999999999.99998');
});

test.each([
  ['2026-10-25', 25, '2026-10-25T02:00:00+01:00'],
  ['2026-03-29', 23, '2026-03-29T04:00:00+02:00'],
])('the hours of %s in Berlin are %i', async (date, hours, fourth) => {
  const { list } = await service.panel('timeseries', {
    ...on(date),
    timeZone: 'Europe/Berlin',
    interval: 'hour',
  });
  expect([list.length, list[3].start]).toEqual([hours, fourth]);
});

test('the zone of the process changes no answer', async () => {
  await ingest(['2025-03-03T10:00:00Z', '2025-03-04T23:30:00Z'].flatMap((at) => events(2, 'view', at)));
  const inTokyo = await stack.serve({ role: 'api', env: { TZ: 'Asia/Tokyo' } });
  const params = { ...on('2025-03-02', '2025-03-05'), timeZone: 'America/Los_Angeles', interval: 'hour' };
  expect(await inTokyo.panel('timeseries', params)).toEqual(await service.panel('timeseries', params));
  await inTokyo.stop('SIGKILL');
});

test('a period with too many events is to be deferred, and a bad one is refused', async () => {
  await ingest([
    ...events(10, 'view', '2025-04-03T10:00:00Z'),
    ...events(90, 'view', '2025-04-04T10:00:00Z'),
  ]);
  const strict = await stack.serve({ role: 'api', env: { ENDCAP_DIRECT_QUERY_ROWS: '50' } });
  expect(
    (await strict.post('/v1/analytics/summary', { period: { name: 'all' } }).expect(422)).body.code,
  ).toBe('use_deferred_query');
  await strict.post('/v1/analytics/summary', on('2025-04-03')).expect(200);
  await strict.stop('SIGKILL');
  for (const period of [
    {},
    { from: '2025-02-02' },
    { from: '2025-02-02', to: '2025-02-01' },
    { name: 'today', to: '2025-01-01' },
  ]) {
    await service.post('/v1/analytics/summary', { period }).expect(400);
  }
  await service
    .post('/v1/analytics/timeseries', { ...on('2020-01-01', '2025-01-01'), interval: 'hour' })
    .expect(400, /buckets/);
});

test('a path that starts with two slashes has no host', async () => {
  await ingest(events(1, 'view', '2025-02-11T10:00:00Z', { url: '//news/a.html' }));
  expect((await service.panel('articles', on('2025-02-11'))).list).toMatchObject([
    { domain: null, url: '//news/a.html' },
  ]);
});

test('when DuckDB dies, it is started again', async () => {
  await ingest(events(1, 'view', '2025-02-12T10:00:00Z'));
  await service.panel('summary', on('2025-02-12'));
  const { query } = service.child.engines();
  process.kill(query, 'SIGKILL');
  await until(
    () => service.post('/v1/analytics/summary', on('2025-02-12')),
    ({ status }) => status === 200,
  );
  expect(service.child.engines().query).not.toBe(query);
});

test('weeks start on Monday, and a period is compared with the one before or a year earlier', async () => {
  await ingest([
    ...events(1, 'view', '2018-03-07T10:00:00Z'),
    ...events(2, 'view', '2019-03-03T14:59:59Z'),
    ...events(4, 'view', '2019-03-03T15:00:00Z'),
  ]);
  const week = { period: { name: 'lastWeek' }, asOf: '2019-03-13T00:00:00Z', timeZone: 'Asia/Tokyo' };
  expect(await service.panel('summary', { ...week, compare: 'previous' })).toMatchObject({
    views: 4,
    period: { from: '2019-03-04T00:00:00+09:00', to: '2019-03-11T00:00:00+09:00' },
    comparison: { views: 2, period: { from: '2019-02-25T00:00:00+09:00', to: '2019-03-04T00:00:00+09:00' } },
  });
  expect(await service.panel('timeseries', { ...week, interval: 'week', compare: 'lastYear' })).toMatchObject(
    {
      list: [{ start: '2019-03-04T00:00:00+09:00', views: 4 }],
      comparison: {
        interval: 'week',
        list: [{ start: '2018-03-04T00:00:00+09:00', views: 1 }],
      },
    },
  );
  await service.post('/v1/analytics/articles', { ...week, compare: 'previous' }).expect(400);
  const { body } = await service
    .post('/v1/analytics/summary', { ...on('1970-02-01'), compare: 'lastYear' })
    .expect(400);
  expect(body.errors).toMatchObject([{ path: 'compare' }]);
});

test('an advertiser stands for its campaigns, which can be had by day', async () => {
  await service.campaign('acme-1', { advertiserId: 'acme' });
  await service.campaign('acme-2', { advertiserId: 'acme' });
  await service.campaign('rival-1', { advertiserId: 'rival' });
  await ingest([
    ...events(1, 'click', '2016-05-01T10:00:00Z', { campaignId: 'acme-2' }),
    ...events(2, 'click', '2016-05-02T10:00:00Z', { campaignId: 'acme-1' }),
    ...events(3, 'click', '2016-05-02T10:00:00Z', { campaignId: 'acme-2' }),
    ...events(9, 'click', '2016-05-02T10:00:00Z', { campaignId: 'rival-1' }),
  ]);
  const filtered = (filters) => ({ ...on('2016-05-01', '2016-05-03'), filters });
  expect(
    await service.panel('campaigns', { ...filtered({ advertiserId: ['acme'] }), interval: 'day' }),
  ).toMatchObject({
    total: 3,
    list: [
      { start: '2016-05-01T00:00:00Z', campaignId: 'acme-2', clicks: 1 },
      { start: '2016-05-02T00:00:00Z', campaignId: 'acme-1', clicks: 2 },
      { start: '2016-05-02T00:00:00Z', campaignId: 'acme-2', clicks: 3 },
    ],
  });
  const clicks = async (filters) => (await service.panel('summary', filtered(filters))).clicks;
  expect(await clicks({ advertiserId: ['acme'], campaignId: ['acme-1', 'rival-1'] })).toBe(2);
  expect(await clicks({ advertiserId: ['nobody'] })).toBe(0);
});

test('a panel that names a version leaves out what came since', async () => {
  await ingest(events(10, 'view', '2015-05-01T10:00:00Z'));
  const version = await service.read('/v1/analytics/version');
  await ingest(events(3, 'view', '2015-05-01T10:00:00Z'));
  expect((await service.panel('summary', { ...on('2015-05-01'), ...version })).views).toBe(10);
  expect((await service.panel('summary', on('2015-05-01'))).views).toBe(13);
  await service.post('/v1/analytics/summary', { ...on('2015-05-01'), version: 1e9 }).expect(400);
});

test('a period that is under way is compared to the millisecond, directly and deferred', async () => {
  const moments = ['03:00:00', '08:07:29.999', '08:07:30', '08:14:00', '20:00:00'];
  await ingest(
    ['09', '10'].flatMap((day) =>
      moments.flatMap((time) => events(1, 'view', `2021-03-${day}T${time}Z`, { userId: time })),
    ),
  );
  const moment = { ...(await service.read('/v1/analytics/version')), asOf: '2021-03-10T08:07:30Z' };
  const params = { period: { name: 'today' }, compare: 'previous' };
  const figures = { views: 2, users: 2 };
  const expected = { ...figures, comparison: { ...figures, period: { to: '2021-03-09T08:07:30Z' } } };
  expect(await service.panel('summary', { ...params, ...moment })).toMatchObject(expected);
  const { body } = await service
    .post('/v1/reports/queries', {
      ...moment,
      endpoints: [
        { path: '/summary', params },
        { path: '/timeseries', params: { ...params, interval: 'hour' } },
      ],
    })
    .expect(202);
  expect((await service.finished(body)).endpoints[0].result).toMatchObject(expected);
  const { text } = await service.get(`/v1/reports/queries/${body.queryId}/endpoints/1/csv`);
  expect(text).toMatch(/^current,2021-03-10T08:00:00Z,1,.*\r\ncurrent,2021-03-10T09:00:00Z,+\r$/m);
  const series = await service.panel('timeseries', { ...params, ...moment, interval: 'hour' });
  for (const { list } of [series, series.comparison])
    expect(list.slice(8, 10)).toMatchObject([
      { views: 1, partial: true },
      { views: 0, future: true },
    ]);
});
