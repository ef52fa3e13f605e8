import { views, viewsIn } from '../support/events.ts';
import { until } from '../support/eventually.ts';
import { revert, startRevert } from '../support/history.ts';
import { times } from '../support/random.ts';
import { QUICK_UPKEEP, useStack } from '../support/stack.ts';

const DAY_MS = 86_400_000;

const stack = useStack({ faults: true, s3: true, env: QUICK_UPKEEP });
let api, worker;
beforeAll(async () => {
  [api, worker] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'worker' })]);
});

const importViews = (...dates) =>
  api.importEvents(
    ['id,at,type', ...dates.flatMap((date) => times(5, (number) => `imported-${number},${date},view`))].join(
      '\n',
    ),
  );
const filesOn = (date) =>
  stack.sql('SELECT * FROM event_files WHERE day = ? AND retiredIn IS NULL', [Date.parse(date) / DAY_MS]);
const activityOf = (userId) => api.readAll(`/v1/users/${userId}/activity`, 500);

/** Days on which imported and live views share one file. */
async function mergedDays(...dates) {
  const imported = await importViews(...dates);
  await api.send(dates.flatMap((date) => views(date, 0, 3)));
  await stack.drained('events');
  await stack.setClock(stack.now() + 11 * 60_000);
  for (const date of dates)
    await until(
      () => filesOn(date),
      (files) => files.length === 1,
    );
  return imported;
}

function importClicks(userId, count) {
  const at = new Date(stack.now() - 30 * DAY_MS).toISOString();
  return api.importEvents(
    ['id,at,type,userId', ...times(count, (number) => `${userId}-${number},${at},click,${userId}`)].join(
      '\n',
    ),
  );
}

/** Moving the clock makes other tests' days due for a merge, whose writes must not be taken for the revert's. */
const writesEventsOf = ({ operation }, dates) =>
  operation.startsWith('PUT ') &&
  dates.some((date) => decodeURIComponent(operation).includes(`/events/day=${date}/`));

/** Holds the first call that matches, and answers a function that lets it go on. */
function holdCall(proxy, matches) {
  const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
  stack.proxies[proxy].rule = (call) => {
    if (!matches(call)) return undefined;
    stack.proxies[proxy].heal();
    reached.resolve(released.resolve);
    return released.promise;
  };
  return reached.promise;
}

test('killed between two days’ files, a revert has changed nothing, and then takes effect whole', async () => {
  const dates = ['2025-01-01', '2025-01-03'];
  const imported = await mergedDays(...dates);
  let puts = 0;
  const held = holdCall('s3', (call) => writesEventsOf(call, dates) && ++puts === 2);
  const started = await startRevert(api, imported);
  await held;
  await worker.stop('SIGKILL');
  expect(await viewsIn(api, '2025-01-01', '2025-01-03')).toBe(16);
  await worker.start();
  expect(await api.ended(started)).toMatchObject({ status: 'done', removed: 10 });
  expect(await viewsIn(api, '2025-01-01', '2025-01-03')).toBe(6);
  expect(await filesOn('2025-01-01')).toMatchObject([{ events: 3 }]);
});

test('a merge that commits first, with a live batch in it, loses nothing and keeps nothing of the import', async () => {
  const date = '2025-02-01';
  const imported = await mergedDays(date);
  // A worker gives a merge and a revert separate turns, so one can overtake the other.
  const held = holdCall('s3', (call) => writesEventsOf(call, [date]));
  const started = await startRevert(api, imported);
  const release = await held;
  await api.send(views(date, 3, 4));
  await until(
    () => viewsIn(api, date),
    (count) => count === 12,
  );
  await stack.sql('UPDATE event_days SET lastBatchAt = 1 WHERE day = ?', [Date.parse(date) / DAY_MS]);
  await until(
    () => filesOn(date),
    (files) => files.length === 1,
  );
  release();
  expect(await api.ended(started)).toMatchObject({ status: 'done', removed: 5 });
  expect(await viewsIn(api, date)).toBe(7);
});

test('a report that has begun keeps the events', async () => {
  const period = { from: '2025-03-01', to: '2025-03-01' };
  const imported = await importViews(period.from);
  const held = holdCall('s3', ({ operation }) => /^PUT .*results/.test(operation));
  const query = await api.submit(['filters', { period }], ['summary', { period }]);
  const release = await held;
  await revert(api, imported);
  expect(await viewsIn(api, period.from)).toBe(0);
  release();
  expect((await api.finished(query)).endpoints[1].result).toMatchObject({ views: 5 });
});

test('a copy to activity that is under way does not bring the events back', async () => {
  const held = holdCall('dynamodb', ({ text }) => text.includes('slow-0'));
  const imported = await importClicks('slow', 10);
  const release = await held;
  const started = await startRevert(api, imported);
  await until(
    () => api.read(`/v1/imports/${started.id}`),
    ({ removed }) => removed === 10,
  );
  release();
  await api.ended(started);
  await until(
    () => stack.sql("SELECT 1 FROM unread_files WHERE consumer = 'activity'"),
    (files) => files.length === 0,
  );
  expect(await activityOf('slow')).toEqual([]);
});

test('killed while it deletes activity, a revert finishes', async () => {
  const imported = await importClicks('busy', 2500);
  await until(
    () => activityOf('busy'),
    (items) => items.length === 2500,
  );
  const held = holdCall('dynamodb', ({ text }) => text.includes('DeleteRequest'));
  const started = await startRevert(api, imported);
  await held;
  await worker.restart('SIGKILL');
  expect(await api.ended(started)).toMatchObject({ status: 'done', removed: 2500 });
  expect(await activityOf('busy')).toEqual([]);
});

test('events that were recognised by their count need a confirmation from each import that comes to own them', async () => {
  const guessed = await importViews('2022-06-01');
  await stack.sql('UPDATE history_imports SET isInferred = 1 WHERE id = ?', [guessed.id]);
  const heir = await importViews('2022-06-01', '2022-06-02');
  const asks = {
    status: 'failed',
    errors: [{ message: expect.stringContaining(guessed.id), fix: { remedy: 'confirm_revert' } }],
  };
  for (const [imported, removed] of [
    [guessed, 0],
    [heir, 10],
  ]) {
    expect(await revert(api, imported, 'confirm=true')).toMatchObject(asks);
    expect(await revert(api, imported, 'confirm=true')).toMatchObject({ status: 'done', removed });
  }
  expect(await revert(api, await importViews('2022-06-01'))).toMatchObject({ status: 'done', removed: 5 });
});

test('with ENDCAP_CURRENCY, a file in another currency fails', async () => {
  await Promise.all([api, worker].map((instance) => instance.restart('SIGTERM', { ENDCAP_CURRENCY: 'usd' })));
  expect(await api.read('/v1/currency')).toEqual({ currency: 'USD' });
  const { errors } = await api.importEvents('id,at,type,value\no1,2025-04-01,conversion,€5');
  expect(errors).toMatchObject([
    { line: 2, message: expect.stringContaining('in ENDCAP_CURRENCY it is USD') },
  ]);
});
