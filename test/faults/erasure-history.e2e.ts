import { until } from '../support/eventually.ts';
import { useStack } from '../support/stack.ts';
import { placesHolding, plant } from '../support/stored-text.ts';

const USER = 'gone-4471';
const SESSION = 'visit-2209';

const stack = useStack();
let api;
let firstOfTwo;

/** One day's orders: two of the user's, one in their session before they signed in, and two of others. */
function orders(date, { hasIds, more = 0 }) {
  const rows = [
    [`order-of-${USER}`, '10:00', USER, SESSION, 10],
    ['a', '10:05', USER, '', 20],
    ['b', '09:55', '', SESSION, 5],
    ['c', '10:05', 'stays', '', 20],
    ['d', '10:05', '', '', 20],
    ...Array.from({ length: more }, (_, index) => [`new-${index}`, '10:05', `new-${index}`, '', 20]),
  ];
  const lines = rows.map(([id, time, ...rest]) => [id, `${date}T${time}:00Z`, 'conversion', ...rest]);
  return [['id', 'at', 'type', 'user_id', 'session_id', 'value'], ...lines]
    .map((cells) => cells.slice(hasIds ? 0 : 1).join())
    .join('\n');
}

const summaryOn = (date) => api.panel('summary', { period: { from: date, to: date } });
const traces = async () => [...(await placesHolding(stack, USER)), ...(await placesHolding(stack, SESSION))];

const FILES = [
  { hasIds: false, query: 'overlap=skip', date: '2025-03-03', lateDate: '2025-05-03' },
  { hasIds: true, query: '', date: '2025-03-13', lateDate: '2025-05-13' },
];

beforeAll(async () => {
  api = await stack.serve();
  for (const { hasIds, date, lateDate } of FILES)
    for (const day of [date, lateDate]) await api.importEvents(orders(day, { hasIds }));
  firstOfTwo = await api.importEvents(orders('2025-04-01', { hasIds: true }));
  await api.importEvents(orders('2025-04-01', { hasIds: true, more: 1 }));
  const { body } = await api.delete(`/v1/users/${USER}`).expect(202);
  await api.untilErased(body);
}, 240_000);

test('no file or record of an import holds the user or their session', async () => {
  expect(await stack.files('shared-events/')).not.toEqual([]);
  expect(await traces()).toEqual([]);
});

test.each(FILES)(
  'a file imported again adds only its new rows (ids: $hasIds)',
  async ({ hasIds, query, date }) => {
    for (const more of [1, 2]) {
      const file = orders(date, { hasIds, more });
      expect(await api.importEvents(file, `${query}&dryRun=true`)).toMatchObject({
        status: 'done',
        added: 1,
      });
      const imported = await api.importEvents(file, query);
      expect(imported).toMatchObject({ status: 'done', added: 1 });
      expect(imported.sample).toHaveLength(2 + more);
    }
    expect(await summaryOn(date)).toMatchObject({ conversions: 7, revenue: '115', users: 3, sessions: 0 });
    expect(await traces()).toEqual([]);
  },
);

test('an event that two imports share stays when the first is reverted', async () => {
  expect(await api.revert(firstOfTwo)).toMatchObject({ status: 'done', removed: 0 });
  expect(await summaryOn('2025-04-01')).toMatchObject({ conversions: 6, revenue: '95' });
});

test('errors name what is wrong, and not the user', async () => {
  const changed = await api.importEvents(orders('2025-03-13', { hasIds: true }).replace(',10\n', ',11\n'));
  expect(changed.errors).toMatchObject([
    { line: 2, message: expect.stringContaining('the value 11 here, and 10') },
  ]);
  const misread = await api.importEvents(`at,type,user_id\n${USER},view,2025-06-01\n`);
  expect(misread.errors[0].message).toContain('"[erased]"');
  await api.campaign('list', { targeted: true });
  expect(await api.importList('list', ['x1', `"""${USER}"""`])).toMatchObject({ status: 'failed' });
  expect(await traces()).toEqual([]);
});

test('a row that has only gained a user is the same order, and is refused if it is no order', async () => {
  const file = orders('2025-03-13', { hasIds: true }).replace(/^(d,.*?conversion,)/m, '$1someone');
  expect(await api.importEvents(file)).toMatchObject({ status: 'done', added: 0 });
  const viewBy = (userId) => api.importEvents(`id,at,type,user_id\nv,2025-02-02,view,${userId}`);
  await viewBy('');
  expect((await viewBy('someone')).errors).toMatchObject([
    { line: 2, message: expect.stringContaining('the userId "someone" here, and empty') },
  ]);
});

describe('once the tombstones are gone', () => {
  let tombstones;
  beforeAll(async () => {
    tombstones = await stack.sql('SELECT hash, passId FROM tombstones');
    await stack.sql('DELETE FROM tombstones');
  });
  afterAll(async () => {
    for (const { hash, passId } of tombstones)
      await stack.sql('INSERT INTO tombstones (hash, passId) VALUES (?, ?)', [hash, passId]);
  });

  test.each(FILES)(
    'the erased events are still known as repeats (ids: $hasIds)',
    async ({ hasIds, query, lateDate }) => {
      const imported = await api.importEvents(orders(lateDate, { hasIds, more: 1 }), query);
      expect(imported).toMatchObject({ status: 'done', added: 1 });
      expect(await summaryOn(lateDate)).toMatchObject({ conversions: 6, revenue: '95', users: 2 });
      // Nothing tells any more that its sample shows an erased user.
      await stack.sql('DELETE FROM jobs WHERE id = ?', [imported.id]);
      expect(await traces()).toEqual([]);
    },
  );
});

test('an upload that is damaged in storage fails its import, and a damaged export is made again', async () => {
  const front = await stack.serve({ role: 'api' });
  await api.stop();
  const { body } = await front
    .upload('/v1/events/imports', 'at,type,user_id,value\n2025-07-01T10:00:00Z,conversion,stays,10\n')
    .expect(202);
  const upload = `uploads/${body.id}`;
  await plant(stack, upload, (await stack.readFile(upload)).replace(',10\n', ',90\n'));
  await front.get('/v1/users/stays/export').expect(202);
  await api.start();
  expect((await front.ended(body)).errors).toEqual([
    { line: 0, message: expect.stringContaining('damaged') },
  ]);

  await until(
    () => stack.sql("SELECT 1 FROM jobs WHERE kind = 'user-exports' AND status = 'done'"),
    ({ length }) => length === 1,
  );
  const [file] = await stack.files('exports/');
  const whole = await stack.readFile(file);
  await plant(stack, file, whole.replace('"20"', '"90"'));
  const exported = await until(
    () => front.get('/v1/users/stays/export'),
    ({ status }) => status === 200,
  );
  expect(exported.body.events.map(({ value }) => value)).toEqual(
    JSON.parse(whole).events.map(({ value }) => value),
  );
}, 120_000);
