import { views, viewsIn } from '../support/events.ts';
import { eventually, until } from '../support/eventually.ts';
import { revert } from '../support/history.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ s3: true });
let api, worker;
beforeAll(async () => {
  [api, worker] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'worker' })]);
});

const store = (key, Body) => stack.s3.putObject({ Bucket: 'endcap', Key: `data/${key}`, Body });
const damagedKeys = async () => (await api.read('/v1/damaged-files')).items.map(({ key }) => key);

/** Returns once the worker has looked again at the damaged files of a folder. */
async function checkAgain(folder) {
  const runs = () => worker.metric(`task_seconds_count{task="tidy-${folder}"`);
  for (let round = 0; round < 2; round++) {
    const before = await runs();
    await stack.setClock(stack.now() + 60_000);
    await until(runs, (count) => count > before);
  }
}

test('a file stays set aside while only the worker’s own copy of it is whole', async () => {
  const date = '2024-01-10';
  await api.send(views(date, 0, 5));
  await stack.drained('events');
  const [key] = await stack.files(`events/day=${date}`);
  const whole = await stack.readBytes(key);
  await store(key, whole.subarray(0, 100));
  await api.post('/v1/analytics/summary', { period: { from: date, to: date } }).expect(500, /damaged_file/);
  await checkAgain('events');
  expect(await damagedKeys()).toEqual([key]);

  await store(key, whole);
  await checkAgain('events');
  await eventually(async () => expect(await viewsIn(api, date)).toBe(5));
});

test('an upgrade waits for a damaged file of shared events, and converts it once it is back', async () => {
  const file = 'id,at,type\nv1,2024-02-10T10:00:00Z,view\n';
  const first = await api.importEvents(file);
  const second = await api.importEvents(`${file}v2,2024-02-10T11:00:00Z,view`);
  await worker.stop();
  // Release 0.2.0 named the file after its import, and gave it no checksum.
  const whole = await stack.readBytes((await stack.files('shared-events/'))[0]);
  const key = `shared-events/${second.id}.parquet`;
  await store(key, whole.subarray(0, 100));
  await stack.sql('UPDATE shared_event_files SET id = importId, checksum = NULL, storageKey = ?', [key]);
  await stack.sql("INSERT INTO pending_upgrades (name) VALUES ('shared-events')");
  await worker.start();
  await until(damagedKeys, (keys) => keys.includes(key));
  await until(
    () => worker.metric('job_seconds_count{kind="upgrades",outcome="ok"'),
    (runs) => runs >= 2,
  );

  await store(key, whole);
  await stack.setClock(stack.now() + 60_000);
  await worker.child.waitFor(/"upgrade":"shared-events".*has ended/);
  expect(await stack.files('shared-events/')).not.toContain(key);
  expect(await revert(api, first)).toMatchObject({ status: 'done', removed: 0 });
});
