// Database: sqlite
import { views, viewsIn } from '../support/events.ts';
import { until } from '../support/eventually.ts';
import { believeClock } from '../support/retention.ts';
import { useStack } from '../support/stack.ts';

const DAY_MS = 86_400_000;
const RETENTION = { ENDCAP_RETENTION_DAYS: '30' };
const stack = useStack({ s3: false });

const dateAgo = (days) => new Date(stack.now() - days * DAY_MS).toISOString().slice(0, 10);
const hasRun = (instance, task) => until(() => instance.metric(`task_seconds_count{task="${task}"}`));

test('retention follows the slowest clock, and a jump of all clocks only once it has lasted a day', async () => {
  const service = await stack.serve();
  const [old, recent] = [dateAgo(25), dateAgo(2)];
  await service.send([...views(old, 0, 3), ...views(recent, 0, 8)]);
  await stack.drained('events');
  const tableOfOld = stack.name(`activity-${old.slice(0, 7)}`);
  const hasTable = async () =>
    (await stack.dynamo.listTables({ ExclusiveStartTableName: stack.name('') })).TableNames.includes(
      tableOfOld,
    );
  const runRetention = async (now) => {
    await service.stop();
    await stack.sql(
      "DELETE FROM leases WHERE name LIKE '%retire-old-events' OR name LIKE '%rotate-activity-tables'",
    );
    await stack.setClock(now);
    await service.start(RETENTION);
    for (const task of ['retire-old-events', 'rotate-activity-tables']) await hasRun(service, task);
    return viewsIn(service, old, recent);
  };

  const now = stack.now();
  expect([await runRetention(now + 500 * DAY_MS), await hasTable()]).toEqual([11, true]);
  expect(await runRetention(now)).toBe(11);

  // The jump has lasted, but another instance still reports the earlier time.
  await service.stop();
  await believeClock(stack);
  await stack.sql(
    "INSERT INTO event_senders (id, heartbeats, arrived, passedMark, pending, clockMs, revision) VALUES ('slow', 0, '[]', 0, '[]', ?, 0)",
    [now],
  );
  const heartbeat = setInterval(
    () =>
      void stack.sql(
        "UPDATE event_senders SET heartbeats = heartbeats + 1, clockMs = clockMs + 200 WHERE id = 'slow'",
      ),
    200,
  );
  expect(await runRetention(now + 10 * DAY_MS).finally(() => clearInterval(heartbeat))).toBe(11);

  await service.stop();
  await stack.sql("DELETE FROM event_senders WHERE id = 'slow'");
  await believeClock(stack);
  expect(await runRetention(now + 10 * DAY_MS)).toBe(8);
});
