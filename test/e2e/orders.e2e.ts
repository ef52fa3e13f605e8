import { until } from '../support/eventually.ts';
import { revert } from '../support/history.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

let lastDay = 0;
/** A recent day that no other test has. */
const newDay = () => new Date(Date.now() - 3 * ++lastDay * 86_400_000).toISOString().slice(0, 10);
const revenueOn = async (day) => (await service.panel('summary', { period: { from: day, to: day } })).revenue;
const conflictsOn = async (day) =>
  (await service.readAll('/v1/events/conflicts', 2)).filter(({ at }) => at.startsWith(day));
const eventOn = (day, [type, userId, value, campaignId]) => ({
  id: '1042',
  at: `${day}T10:00:00Z`,
  type,
  userId,
  value,
  campaignId,
});

async function ingest(...batches) {
  for (const batch of batches) {
    await service.send(batch);
    await stack.drained('events');
  }
}

function importRows(events, query) {
  const rows = events.map(({ id, at, type, userId, value, campaignId }) =>
    [id, at, type, userId, value, campaignId].join(),
  );
  return service.importEvents(['id,at,type,userId,value,campaignId', ...rows].join('\n'), query);
}

const CASES = [
  [
    'an order for two campaigns and for none',
    '100',
    [
      ['conversion', 'ann', 100, 'a'],
      ['conversion', 'ann', 100, 'b'],
      ['conversion', 'ann', 100],
    ],
  ],
  [
    'one receipt of two shoppers, and a copy without either',
    '100',
    [
      ['conversion', 'ann', 20],
      ['conversion', undefined, 20],
      ['conversion', 'bo', 80],
    ],
  ],
  [
    'two refunds of one order, one of them sent twice',
    '-50',
    [
      ['refund', 'ann', 15, 'a'],
      ['refund', 'ann', 35],
      ['refund', 'ann', 15, 'b'],
    ],
  ],
];

describe.each(CASES)('%s', (_name, revenue, rows) => {
  test('counts once when it is sent live, together or apart, and again', async () => {
    const days = [newDay(), newDay()];
    const [together, apart] = days.map((day) => rows.map((row) => eventOn(day, row)));
    await ingest(...apart.map((event, index) => (index === 0 ? [...together, event] : [event])), [
      ...together,
      ...apart,
    ]);
    for (const day of days) expect([await revenueOn(day), await conflictsOn(day)]).toEqual([revenue, []]);
  });

  test('counts once in a file, and in a second file that shares it', async () => {
    const day = newDay();
    const events = rows.map((row) => eventOn(day, row));
    const first = await importRows(events);
    expect([first.errors, await revenueOn(day)]).toEqual([[], revenue]);
    const second = await importRows([
      ...events.toReversed(),
      { ...events[0], id: 'view', type: 'view', value: undefined },
    ]);
    expect(second).toMatchObject({ errors: [], added: 1 });
    await revert(service, first);
    expect(await revenueOn(day)).toBe(revenue);
  });
});

test('a refund that one import has alone goes with its revert, and each is in the activity', async () => {
  const day = newDay();
  const [shared, own] = [15, 35].map((value) => eventOn(day, ['refund', 'dee', value]));
  const first = await importRows([shared, own]);
  await until(
    () => service.readAll('/v1/users/dee/activity', 10),
    ({ length }) => length === 2,
  );
  await importRows([shared]);
  await revert(service, first);
  expect(await revenueOn(day)).toBe('-15');
  expect(await service.readAll('/v1/users/dee/activity', 10)).toMatchObject([{ value: '15' }]);
});

test('an order that comes again with another value is listed once, newest first, without its user', async () => {
  const day = newDay();
  const order = (id, value, time) => ({
    ...eventOn(day, ['conversion', 'eve', value]),
    id,
    at: `${day}T${time}:00Z`,
  });
  const later = [
    order('o1', 7, '11:00'),
    order('eve-2', 1, '12:00'),
    order('eve-2', 2, '13:00'),
    order('o1', 9, '14:00'),
  ];
  await ingest([order('o1', 3, '10:00')], later, later);
  expect(await revenueOn(day)).toBe('4');
  expect(await conflictsOn(day)).toEqual([
    { id: 'o1', type: 'conversion', at: `${day}T14:00:00Z`, kept: '3', dropped: '9' },
    { id: '{user}-2', type: 'conversion', at: `${day}T13:00:00Z`, kept: '1', dropped: '2' },
    { id: 'o1', type: 'conversion', at: `${day}T11:00:00Z`, kept: '3', dropped: '7' },
  ]);
  expect(await service.metric('order_conflicts_total')).toBeGreaterThanOrEqual(3);
});

test('after an erasure, a retry still counts once, and another shopper’s receipt still counts', async () => {
  const day = newDay();
  await ingest([eventOn(day, ['conversion', 'gone', 20, 'a'])]);
  expect(await service.erase('gone')).toMatchObject({ removed: { lists: 0, claims: 0, events: 1 } });
  await ingest([eventOn(day, ['conversion', 'gone', 20, 'b']), eventOn(day, ['conversion', 'stays', 80])]);
  expect(await revenueOn(day)).toBe('100');
  expect(
    await importRows([eventOn(day, ['conversion', 'gone', 20]), eventOn(day, ['conversion', 'third', 5])]),
  ).toMatchObject({ added: 1 });
  expect(await revenueOn(day)).toBe('105');
});

test('after an erasure, a copy without a user counts once, though the order’s id had the user’s in it', async () => {
  const day = newDay();
  const order = (userId) => ({ ...eventOn(day, ['conversion', userId, 5]), id: 'kim-77' });
  await ingest([order('kim')]);
  await service.erase('kim');
  await ingest([order(undefined)]);
  expect(await importRows([order(undefined)])).toMatchObject({ status: 'done', added: 0 });
  expect(await revenueOn(day)).toBe('5');
});

test('an order whose import is reverted takes the campaign of the import that keeps it', async () => {
  const day = newDay();
  const imports = new Map();
  for (const campaignId of ['wrong', 'right', 'third'])
    imports.set(campaignId, await importRows([eventOn(day, ['conversion', 'fay', 10, campaignId])]));
  const readActivity = () => service.readAll('/v1/users/fay/activity', 10);
  await until(readActivity, ({ length }) => length === 1);
  for (let holder = 'wrong'; imports.size > 1;) {
    expect(await revert(service, imports.get(holder))).toMatchObject({ status: 'done', removed: 0 });
    imports.delete(holder);
    const { list } = await service.panel('campaigns', { period: { from: day, to: day } });
    holder = list[0].campaignId;
    expect([list.length, list[0].revenue, imports.has(holder)]).toEqual([1, '10', true]);
    expect(await readActivity()).toMatchObject([{ campaignId: holder }]);
  }
});

test('an order loses a user that only reverted imports name, so a corrected file does not count it again', async () => {
  const day = newDay();
  const importOrder = (userId, campaignId) =>
    importRows([eventOn(day, ['conversion', userId, 100, campaignId])]);
  const readActivity = () => service.readAll('/v1/users/mistaken/activity', 10);
  const first = await importOrder('mistaken', 'a');
  await importOrder(undefined, 'a');
  const third = await importOrder('mistaken', 'b');
  await until(readActivity, ({ length }) => length === 1);
  await revert(service, first);
  expect(await readActivity()).toMatchObject([{ campaignId: 'b' }]);
  await revert(service, third);
  expect(await readActivity()).toEqual([]);
  expect(await importOrder('corrected', 'a')).toMatchObject({ status: 'done', added: 0 });
  expect(await revenueOn(day)).toBe('100');
});
