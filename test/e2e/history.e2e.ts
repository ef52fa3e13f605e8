import { until } from '../support/eventually.ts';
import { revert } from '../support/history.ts';
import { useStack } from '../support/stack.ts';
import { AS_WORKBOOK, workbook } from '../support/workbook.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

// Each test has days of its own.
const csv = (...lines) => lines.join('\n');
const summary = (from, to = from) => service.panel('summary', { period: { from, to } });
const revenueOn = async (date) => (await summary(date)).revenue;

async function expectDone(file, query, headers) {
  const ended = await service.importEvents(file, query, headers);
  expect(ended).toMatchObject({ status: 'done', errors: [] });
  return ended;
}

async function expectFailure(file, query, cause) {
  const ended = await service.importEvents(file, query);
  expect(ended).toMatchObject({
    status: 'failed',
    added: 0,
    errors: [{ message: expect.stringMatching(cause) }],
  });
  return ended;
}

describe('a dry run', () => {
  const file = csv(
    'Orders of April',
    'event_time;event_type;user_id;price;note',
    '2024-04-02 10:00;page_view;u1;30,00;',
    '2024-04-02 10:01;cart;u1;30,00;',
    '2024-04-02 10:02;purchase;u1;100,00;gift',
    '2024-04-02 10:03;purchase;u2;-30,00;',
  );

  test('shows the columns and then the types that have yet to be mapped', async () => {
    expect(await service.importEvents(file, 'dryRun=true')).toMatchObject({
      status: 'failed',
      errors: [{ line: 2, fix: { remedy: 'map_columns' } }],
      columns: { read: ['user_id'], ignored: ['event_time', 'event_type', 'price', 'note'] },
    });
    const { mapping } = await service.importEvents(file, 'dryRun=true&map=type:event_type&mapType=cart:skip');
    expect(mapping).toEqual({
      fields: { type: 'event_type', userId: 'user_id' },
      types: [
        { value: 'purchase', type: null, rows: 2 },
        { value: 'page_view', type: null, rows: 1 },
        { value: 'cart', type: 'skip', rows: 1 },
      ],
    });
  });

  test('shows what the import then does, and changes nothing', async () => {
    const query =
      'map=at:event_time&map=type:event_type&map=value:price&mapType=page_view:view&mapType=cart:skip&mapType=purchase:conversion';
    const preview = {
      rows: 3,
      added: 3,
      users: 2,
      skipped: { type: 1 },
      columns: { read: ['event_time', 'event_type', 'user_id', 'price'], ignored: ['note'] },
      sample: [
        { at: '2024-04-02T10:00:00Z', type: 'view', userId: 'u1' },
        { value: '100' },
        { type: 'refund', value: '30' },
      ],
      totals: {
        events: 3,
        byType: { view: 1, conversion: 1, refund: 1 },
        revenue: '70',
        from: '2024-04-02T10:00:00Z',
        to: '2024-04-02T10:03:00Z',
      },
    };
    expect(await expectDone(file, `${query}&dryRun=true`)).toMatchObject({ ...preview, dryRun: true });
    expect(await summary('2024-04-02')).toMatchObject({ views: 0 });
    expect(await expectDone(file, query)).toMatchObject({ ...preview, dryRun: false });
    expect(await summary('2024-04-02')).toMatchObject({ views: 1, revenue: '70', refunds: '30' });
  });
});

test("a workbook's dates are local times, and its numbers and texts are taken as they are", async () => {
  const rows = [
    ['Order', 'Date', 'Customer', 'Total'],
    [1001, { value: 45_383.5, format: 22 }, '00123', 1.234],
    [1002, '01.04.2024 13h00', '00124', '2,5'],
  ];
  const query = `sheet=Orders&type=conversion&map=id:Order&map=at:Date&map=userId:Customer&map=value:Total&timeZone=Asia/Tokyo&timeFormat=${encodeURIComponent('%d.%m.%Y %Hh%M')}`;
  const { sample } = await expectDone(await workbook({ Notes: [['x']], Orders: rows }), query, AS_WORKBOOK);
  expect(sample).toEqual([
    { id: '1001', at: '2024-04-01T03:00:00Z', type: 'conversion', userId: '00123', value: '1.234' },
    { id: '1002', at: '2024-04-01T04:00:00Z', type: 'conversion', userId: '00124', value: '2.5' },
  ]);
});

test('a file with only a header imports nothing', async () => {
  expect(await expectDone('at,type\n')).toMatchObject({
    rows: 0,
    added: 0,
    totals: { events: 0, from: null },
  });
});

describe('with ids', () => {
  test('one id with two values fails with both lines, and a plain repeat counts once', async () => {
    const items = csv(
      'id,at,type,value',
      '1001,2024-02-10 10:00,conversion,10',
      '',
      '1001,2024-02-10 10:00,conversion,25',
    );
    const { errors } = await expectFailure(
      items,
      '',
      /"1001" has the value 25 here, and 10 on line 2.*map=id:/,
    );
    expect(errors[0].line).toBe(4);
    expect(await expectDone(items, 'map=id:')).toMatchObject({ added: 2, totals: { revenue: '35' } });
    const resent = csv(
      'id,at,type,campaignId',
      'a,2024-02-12 23:59:58,click,',
      'a,2024-02-13 00:00:03,click,',
      'a,2024-02-12 10:00,impression,c1',
      'a,2024-02-12 10:00,impression,c2',
    );
    expect(await expectDone(resent)).toMatchObject({ rows: 4, added: 3, skipped: { repeated: 1 } });
  });

  test('a correction fails, naming the earlier import, and is right after a revert', async () => {
    const order = (value) => csv('id,at,type,value', `o1,2024-02-05 10:00,conversion,${value}`);
    const inCents = await expectDone(order(1999));
    await expectFailure(order(19.99), '', `value 19.99 here, and 1999 in the import ${inCents.id}`);
    await expectFailure(
      csv('id,at,type,value,category', 'o1,2024-02-05 10:00,conversion,1999,Tea'),
      '',
      /category "Tea" here, and empty/,
    );
    const undo = await revert(service, inCents);
    expect(undo).toMatchObject({ status: 'done', revertOf: inCents.id, removed: 1 });
    await expectDone(order(19.99));
    expect(await revenueOn('2024-02-05')).toBe('19.99');
    expect((await service.readAll('/v1/events/imports', 2)).slice(1, 5)).toMatchObject([
      { id: undo.id },
      { status: 'failed' },
      { status: 'failed' },
      { id: inCents.id, revertedBy: undo.id },
    ]);
    await service.post(`/v1/imports/${undo.id}/revert`).expect(409);
  });

  test('the same file adds nothing, and is refused under another zone or date order', async () => {
    const file = csv('id,at,type', 'z1,01/03/2023 02:00,view');
    await expectDone(file, 'dateOrder=dmy');
    expect(await expectDone(file, 'dateOrder=dmy')).toMatchObject({
      added: 0,
      skipped: { alreadyStored: 1 },
    });
    await expectFailure(file, 'dateOrder=dmy&timeZone=Asia/Tokyo', /another time zone/);
    await expectFailure(file, 'dateOrder=mdy', /date order/);
    await expectFailure(
      csv('id,at,type', 'z1,2023-03-01 02:00,view'),
      'timeZone=Asia/Tokyo',
      /has the time 2023-02-28T17:00:00Z here/,
    );
  });

  test('a revert leaves what was sent live, and what another import has too', async () => {
    const file = (...ids) =>
      csv('id,at,type,value', ...ids.map((id) => `s${id},2024-01-10,conversion,${id}`));
    await service.send([{ id: 's1', at: '2024-01-10T00:00:00Z', type: 'conversion', value: 1 }]);
    await until(
      () => revenueOn('2024-01-10'),
      (revenue) => revenue === '1',
    );
    expect(await expectDone(file(1, 10, 100), 'dryRun=true')).toMatchObject({ added: 2 });
    const [first, second] = [await expectDone(file(1, 10, 100)), await expectDone(file(100, 1000))];
    expect(await revert(service, first)).toMatchObject({ removed: 1 });
    expect(await revenueOn('2024-01-10')).toBe('1101');
    expect(await revert(service, second)).toMatchObject({ removed: 2 });
    expect(await revenueOn('2024-01-10')).toBe('1');
  });
});

describe('without ids', () => {
  test('each row is an event, and the same rows count once in any order and spelling', async () => {
    const exported = `Export of March\n\nAt;Type;User ID;Value;Note\n${'2024/3/13 8:30 PM;Conversion;u1;1.234,50;x\n'.repeat(2)}2024/3/13;view;u2;;`;
    expect(await expectDone(exported, 'timeZone=America/New_York')).toMatchObject({
      rows: 3,
      added: 3,
      users: 2,
    });
    const respelt = `at,type,user_id,value\n2024-03-13T04:00Z,view,u2,\n${'2024-03-13T20:30-04:00,conversion,u1,1234.5\n'.repeat(2)}`;
    expect(await expectDone(respelt)).toMatchObject({ added: 0 });
    await expectFailure(
      `\ufeff${exported.replaceAll('\n', '\r\n')}`,
      'timeZone=Asia/Tokyo',
      /another time zone/,
    );
    expect(await summary('2024-03-14')).toMatchObject({ conversions: 2, revenue: '2469' });
  });

  test('files that overlap fail until `overlap` says what they share, and each can then be reverted', async () => {
    const file = (...hours) =>
      csv('at,type,value', ...hours.map((hour) => `2024-02-20 ${hour}:00,conversion,${hour}`));
    const monday = await expectDone(file(10, 11));
    const { totals } = await expectFailure(
      file(10, 11, 11, 12),
      '',
      `overlaps that of the import ${monday.id}.*overlap=skip`,
    );
    expect(totals.revenue).toBe('44');
    const tuesday = await expectDone(file(10, 11, 11, 12), 'overlap=skip');
    expect(tuesday).toMatchObject({ added: 2, skipped: { alreadyStored: 2 } });
    const otherShop = await expectDone(file(10), 'overlap=keep');
    expect(await revenueOn('2024-02-20')).toBe('54');
    for (const [reverted, revenue] of [
      [monday, '54'],
      [tuesday, '10'],
      [otherShop, '0'],
    ]) {
      await revert(service, reverted);
      expect(await revenueOn('2024-02-20')).toBe(revenue);
    }
    expect(await expectDone(file(10, 11))).toMatchObject({ added: 2 });
  });
});

test("a revert takes events out of users' activity, but for those that stay", async () => {
  const at = new Date(stack.now() - 40 * 86_400_000).toISOString();
  const file = (...ids) =>
    csv('id,at,type,userId,campaignId', ...ids.map((id) => `${id},${at},click,walker,c1`));
  const activity = async () => (await service.readAll('/v1/users/walker/activity', 10)).map(({ id }) => id);
  const first = await expectDone(file('a', 'b'));
  await expectDone(file('b', 'c'));
  await until(activity, (ids) => ids.length === 3);
  await revert(service, first);
  expect(await activity()).toEqual(['c', 'b']);
});

test('the first file that names a currency fixes it, until it is reverted', async () => {
  const file = (id, currency) =>
    csv('id,at,type,value,currency', `${id},2024-02-02,conversion,10,${currency}`);
  const dollars = await expectDone(file('a1', 'USD'));
  expect(await service.read('/v1/currency')).toEqual({ currency: 'USD' });
  await expectFailure(file('a2', 'JPY'), '', `JPY, and in the import ${dollars.id} it is USD`);
  await revert(service, dollars);
  expect(await service.read('/v1/currency')).toEqual({ currency: null });
});
