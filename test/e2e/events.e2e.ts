import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve({ env: { ENDCAP_PAGE_QUERY_KEYS: 'id, page' } });
});

const on = (from, to = from) => ({ period: { from, to } });
const activityOf = (userId, count) =>
  until(
    () => service.readAll(`/v1/users/${userId}/activity`, 100),
    (items) => items.length >= count,
  );

async function ingest(...batches) {
  for (const batch of batches) {
    await service.send(batch);
    await stack.drained('events');
  }
}

async function rejections(items) {
  return (await service.post('/v1/events', { items }).expect(202)).body.rejected.map(
    ({ message }) => message,
  );
}

describe('values', () => {
  test('a JSON number with all of a float’s digits is the amount meant, in an event alone', async () => {
    const post = (path, text) => service.upload(path, text, { 'content-type': 'application/json' });
    const event = (value) =>
      `{"id":"${value}","at":"2023-02-01T00:00:00Z","type":"conversion","value":${value}}`;
    const values = ['19.989999999999998', '0.10000000000000001', '0.123456789012345678'];
    const { body } = await post('/v1/events', `{"items":[${values.map(event).join()}]}`);
    expect(body).toMatchObject({ accepted: 2, rejected: [{ index: 2 }] });
    await stack.drained('events');
    expect((await service.panel('summary', on('2023-02-01'))).revenue).toBe('20.09');
    await post('/v1/spend', '{"id":"s","campaignId":"c","amount":19.989999999999998}').expect(400, /amount/);
  });

  test('revenue is net of refunds, in panels, CSV and activity', async () => {
    const order = {
      id: 'o1',
      at: new Date(stack.now()).toISOString(),
      userId: 'buyer',
      campaignId: 'returns',
    };
    await ingest([
      { ...order, type: 'conversion', value: 1.1 * 3 },
      { ...order, type: 'refund', value: '10' },
    ]);
    const params = { filters: { campaignId: ['returns'] } };
    const figures = { conversions: 1, revenue: '-6.7', refunds: '10' };
    expect(await service.panel('summary', params)).toMatchObject(figures);
    const { queryId } = await service.finished(await service.submit(['campaigns', params]));
    const { text } = await service.get(`/v1/reports/queries/${queryId}/endpoints/0/csv`).expect(200);
    expect(text).toMatch(
      /,revenue,spend,refunds,redemptions,invalidClicks,name\r\nreturns,.*,-6.7,0,10,0,0,\r\n$/,
    );
    expect(await activityOf('buyer', 2)).toMatchObject([
      { type: 'refund', value: '10' },
      { type: 'conversion', value: '3.3' },
    ]);
  });

  test('a refund needs a value above 0', async () => {
    const refunds = [undefined, null, 0, '-5'].map((value) => ({
      id: 'r',
      at: '2025-01-01T00:00:00Z',
      type: 'refund',
      value,
    }));
    expect(await rejections(refunds)).toEqual(refunds.map(() => expect.stringMatching(/^value: /)));
  });

  test('a spend with the noise of a float is refused', async () => {
    await service.post('/v1/spend', { id: 's', campaignId: 'any', amount: 1.1 * 3 }).expect(400, /amount/);
  });
});

describe('identity', () => {
  test('one id counts for each campaign, and for none, in analytics and activity', async () => {
    const at = new Date(stack.now() - 5 * 86_400_000).toISOString();
    const clicks = ['a', 'b', 'c', undefined].map((campaignId) => ({
      id: 'page-load',
      at,
      type: 'click',
      userId: 'clicker',
      campaignId,
    }));
    await ingest([...clicks.slice(0, 3), clicks[0]], clicks);
    expect(await service.panel('summary', on(at.slice(0, 10)))).toMatchObject({ clicks: 4 });
    expect(await activityOf('clicker', 4)).toHaveLength(4);
  });

  // Times of two days, in the order of arrival, and which of them count.
  const ARRIVALS = [
    [['01T23:59:58', '02T00:00:03'], [0]],
    [['02T00:00:03', '01T23:59:58'], [0]],
    [['01T23:30:00', '02T00:30:00'], [0]],
    [
      ['01T23:30:00', '02T00:30:01'],
      [0, 1],
    ],
    [['01T00:00:00', '01T23:59:59'], [0]],
    [
      ['01T23:59:00', '02T00:01:00', '02T10:00:00'],
      [0, 2],
    ],
    [
      ['01T10:00:00', '01T23:59:00', '02T00:01:00'],
      [0, 2],
    ],
    [
      ['01T23:59:00', '02T00:01:00', '02T23:59:00', '03T00:01:00'],
      [0, 2],
    ],
  ];

  test.each([
    ['in one batch', '2025-03', (arrivals) => [arrivals.flat()]],
    [
      'one by one',
      '2025-04',
      (arrivals) => [0, 1, 2, 3].map((step) => arrivals.flatMap((events) => events[step] ?? [])),
    ],
    [
      'after the first',
      '2025-05',
      (arrivals) => [arrivals.map(([first]) => first), arrivals.flatMap((events) => events.slice(1))],
    ],
  ])('an id counts once in its day and for an hour across midnight, sent %s', async (_, month, toBatches) => {
    const arrivals = ARRIVALS.map(([times], row) =>
      times.map((time, index) => ({
        id: 'order',
        type: 'conversion',
        userId: `buyer${row}`,
        campaignId: `row${row}`,
        at: `${month}-${time}Z`,
        value: 2 ** index,
      })),
    );
    const before = await service.metric('events_conflicting_total');
    await ingest(...toBatches(arrivals));
    const { list } = await service.panel('campaigns', on(`${month}-01`, `${month}-03`));
    expect(list.map(({ revenue }) => Number(revenue))).toEqual(
      ARRIVALS.map(([, counted]) => counted.reduce((sum, index) => sum + 2 ** index, 0)),
    );
    const dropped = ARRIVALS.reduce((sum, [times, counted]) => sum + times.length - counted.length, 0);
    expect(await service.metric('events_conflicting_total')).toBe(before + dropped);
  });

  test('only a repeat with other contents is counted as a conflict', async () => {
    const view = { id: 'v', type: 'view', at: '2025-06-01T10:00:00Z', url: '/a[1]' };
    const before = await service.metric('events_conflicting_total');
    await ingest([view, view], [{ ...view, url: '/a%5B1%5D?utm=x' }]);
    expect(await service.metric('events_conflicting_total')).toBe(before);
    await ingest([{ ...view, userId: 'u1' }]);
    expect(await service.metric('events_conflicting_total')).toBe(before + 1);
  });
});

test('what a program writes for no value is no user, session or id', async () => {
  const placeholders = ['undefined', 'null', 'NULL', '[object Object]', 'NaN'];
  const view = { type: 'view', at: '2025-06-10T10:00:00Z' };
  await ingest([...placeholders, 'Nan'].map((userId, id) => ({ ...view, id, userId, sessionId: userId })));
  expect(await service.panel('summary', on('2025-06-10'))).toMatchObject({ views: 6, users: 1, sessions: 1 });
  await service.campaign('coupon');
  for (const id of placeholders) {
    expect(await rejections([{ ...view, id }])).toEqual([expect.stringMatching(/^id: .* no value/)]);
    await service.post('/v1/campaigns/coupon/claims', { userId: id }).expect(400, /no value/);
  }
});

describe('pages', () => {
  const day = on('2025-07-01');
  beforeAll(() => {
    const urls = [
      '/#/cart',
      '/#/cart?utm=x',
      '/#/home',
      '/item?utm=x&id=7',
      '/item?id=a%26b',
      `/thanks?q=${'x'.repeat(4100)}`,
      'https://example.com./a%5B1%5D',
      'https://example.com/a[1]',
    ];
    return ingest(
      urls.map((url, id) => ({ id, type: 'view', at: '2025-07-01T10:00:00Z', sessionId: id, url })),
    );
  });

  test('routes and the chosen query keys tell pages apart, and spellings do not', async () => {
    const { list } = await service.panel('articles', day);
    expect(list.map(Object.values)).toEqual([
      ['/#/cart', null, 2, 2],
      ['/a[1]', 'example.com', 2, 2],
      ['/#/home', null, 1, 1],
      ['/item?id=7', null, 1, 1],
      ['/item?id=a%26b', null, 1, 1],
      ['/thanks', null, 1, 1],
    ]);
  });

  test('a filter is read as an event is, at once and deferred', async () => {
    const filters = [
      { url: ['/#/cart', '/item?%69d=7'] },
      { url: ['/a%5b1]'], domain: ['EXAMPLE.com.'] },
      { url: ['/item'] },
    ];
    const panels = filters.map((each) => ['summary', { ...day, filters: each }]);
    const direct = await Promise.all(panels.map((panel) => service.panel(...panel)));
    expect(direct.map(({ views }) => views)).toEqual([3, 2, 0]);
    const { endpoints } = await service.finished(await service.submit(...panels));
    expect(endpoints.map(({ result }) => result)).toEqual(direct);
  });

  test.each([
    ['url', '/item?id=7&utm=x'],
    ['url', '/item#reviews'],
    ['url', '/#/cart?utm=x'],
    ['url', 'https://example.com/a'],
    ['domain', 'example.com/shop'],
    ['domain', 'example.com:8443'],
  ])('the %s filter %s would be widened, and is refused', async (name, value) => {
    const params = { ...day, filters: { [name]: [value] } };
    await service.post('/v1/analytics/summary', params).expect(400, new RegExp(`"filters.${name}.0"`));
    await service
      .post('/v1/reports/queries', { endpoints: [{ path: '/summary', params }] })
      .expect(400, new RegExp(`"endpoints.0.params.filters.${name}.0"`));
  });
});

test('the default interval fits the period', async () => {
  await ingest([{ id: 'early', type: 'view', at: '1999-01-15T10:00:00Z' }]);
  const all = await service.panel('timeseries');
  expect([all.interval, all.list[0]]).toMatchObject(['month', { start: '1999-01-01T00:00:00Z', views: 1 }]);
  const { endpoints } = await service.finished(await service.submit('timeseries'));
  expect(endpoints[0].result).toEqual(all);
  expect(await service.panel('timeseries', on('1999-01-01', '1999-12-31'))).toMatchObject({
    interval: 'day',
  });
  await service
    .post('/v1/analytics/timeseries', { period: { name: 'all' }, interval: 'day' })
    .expect(400, /buckets/);
});
