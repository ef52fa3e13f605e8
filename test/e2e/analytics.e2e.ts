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

describe('history', () => {
  const exportOf = (date) =>
    `Export of March\n\nAt;Type;User ID;Value;Note\n${`${date} 8:30 PM;Conversion;u1;1.234,50 €;x\n`.repeat(2)}`;

  test('without ids each row is an event, and the same file counts once', async () => {
    const csv = exportOf('2024/3/13');
    expect(await service.importEvents(csv, 'timeZone=America/New_York')).toMatchObject({
      status: 'done',
      rows: 2,
      added: 2,
      users: 1,
    });
    expect(
      await service.importEvents(`\ufeff${csv.replaceAll('\n', '\r\n')}`, 'timeZone=America/New_York'),
    ).toMatchObject({ status: 'done', rows: 2, added: 0 });
    expect(await service.panel('summary', on('2024-03-14'))).toMatchObject({
      conversions: 2,
      revenue: '2469',
    });
  });

  test('an ambiguous date fails the whole file, with its line and the cause', async () => {
    const ambiguous = 'id,at,type\na,2024-04-01,view\nb,01/04/2024,view\n';
    expect(await service.importEvents(ambiguous)).toMatchObject({
      status: 'failed',
      errors: [{ line: 3, message: expect.stringMatching(/01\/04\/2024.*ambiguous.*dateOrder=dmy/) }],
    });
    expect((await service.panel('summary', on('2024-04-01'))).views).toBe(0);
    await service.importEvents(ambiguous, 'dateOrder=dmy');
    expect((await service.panel('summary', on('2024-04-01'))).views).toBe(2);
  });

  test('the same rows in other spellings count once, and in another zone are refused', async () => {
    await service.importEvents(exportOf('2024/3/16'), 'timeZone=America/New_York');
    const respelt = `at,type,user_id,value\n${'2024-03-16 20:30,conversion,u1,1234.5\n'.repeat(2)}`;
    expect(await service.importEvents(respelt, 'timeZone=America/New_York')).toMatchObject({
      status: 'done',
      added: 0,
    });
    expect((await service.importEvents(respelt, 'timeZone=Asia/Tokyo')).errors[0].message).toMatch(
      /another time zone/,
    );
  });

  test('rows do not count again in another order, or with their offsets written out', async () => {
    const rows = ['2024-03-20 10:00,view,a,', '2024-03-21 10:00,view,b,'];
    await service.importEvents(['at,type,userId,device', ...rows].join('\n'), 'timeZone=Asia/Tokyo');
    const sorted = 'at,type,userId,device\n2024-03-21T10:00+09:00,view,b,unknown\n2024-03-20T01:00Z,view,a,';
    expect(await service.importEvents(sorted)).toMatchObject({ status: 'done', added: 0 });
    expect(await service.importEvents(sorted.replace(',b,', ',c,'))).toMatchObject({ added: 2 });
  });

  test('a domain column completes paths, and a page has one spelling', async () => {
    const rows = [
      'Bücher.example,/a~%2fb',
      ',https://bücher.example/a%7E%2Fb',
      'other.example,/a',
      'https://other.example/,/a',
    ];
    await service.importEvents(
      ['at,type,value,domain,url', ...rows.map((row) => `2024-06-01,view,0,${row}`)].join('\n'),
    );
    const params = { ...on('2024-06-01'), filters: { domain: ['bücher.example'] } };
    expect((await service.panel('articles', params)).list).toEqual([
      { domain: 'xn--bcher-kva.example', url: '/a~%2Fb', views: 2, sessions: 0 },
    ]);
  });

  test('what an export writes for no value is none', async () => {
    const exported = 'at,type,userId,campaignId,value\n2024-06-02,view,NULL,\\N,NULL';
    expect(await service.importEvents(exported)).toMatchObject({ errors: [], added: 1 });
    const lines = '{"id":null,"at":"2024-06-02 10:00","type":"view","userId":"","url":"","value":0}';
    expect(await service.importEvents(lines, '', { 'content-type': 'application/x-ndjson' })).toMatchObject({
      errors: [],
      added: 1,
    });
    expect((await service.panel('summary', on('2024-06-02'))).users).toBe(0);
    expect((await service.panel('campaigns', on('2024-06-02'))).total).toBe(0);
  });

  test('dotted dates have the day first, unless a row shows otherwise', async () => {
    await service.importEvents('at,type\n07.02.2024,view\n07.25.2024,view');
    expect((await service.panel('summary', on('2024-07-01', '2024-07-31'))).views).toBe(2);
  });

  test('later rows settle how earlier ones are read', async () => {
    await service.importEvents(
      'at\ttype\tvalue\n02/05/2024\tconversion\t1.234\n13/05/2024\tconversion\t12,50',
    );
    expect(await service.panel('summary', on('2024-05-02', '2024-05-13'))).toMatchObject({
      conversions: 2,
      revenue: '1246.5',
    });
  });

  test.each([
    ['at,type\n13/04/2024,view\n04/14/2024,view', /mdy, and on line 2 it is dmy/],
    [
      'at,type,value\n2024-04-01,conversion,5 USD\n2024-04-01,conversion,5 EUR',
      /EUR, and on line 2 it is USD/,
    ],
    [
      'at,type,value\n2024-04-01,conversion,US$5\n2024-04-01,conversion,CA$5',
      /CA\$, and on line 2 it is US\$/,
    ],
    [
      'at,type,value,currency\n2024-04-01,conversion,5,USD\n2024-04-01,conversion,500,JPY',
      /JPY, and on line 2/,
    ],
    ['at,type,Value (USD)\n2024-04-01,conversion,5', /would not be read/],
    ['at,type,Order Value\n2024-04-01,conversion,5', /would not be read/],
    ['at,type,domain,url\n2024-04-01,view,example.com/shop,/a', /not a host name/],
    ['at,type,amount\n2024-04-01,conversion,5', /"amount" would not be read/],
    ['at,type,category\n2024-04-01,view,"Best of\n2024-04-01,view,TV 55"', /quote is not closed/],
  ])('%j fails with the cause', async (content, cause) => {
    expect((await service.importEvents(content)).errors).toEqual([
      { line: expect.any(Number), message: expect.stringMatching(cause) },
    ]);
  });

  test('a file with only a header imports nothing', async () => {
    expect(await service.importEvents('at,type\n')).toMatchObject({ status: 'done', rows: 0, added: 0 });
  });
});
