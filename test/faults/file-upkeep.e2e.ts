import { views, viewsIn } from '../support/events.ts';
import { until } from '../support/eventually.ts';
import { believeClock } from '../support/retention.ts';
import { QUICK_UPKEEP, useStack } from '../support/stack.ts';

const stack = useStack({ faults: true, s3: true, env: QUICK_UPKEEP });
let api, worker;
beforeAll(async () => {
  [api, worker] = await Promise.all([stack.serve({ role: 'api' }), stack.serve({ role: 'worker' })]);
});

const viewsOn = (date) => viewsIn(api, date);
const liveKeys = async (date) =>
  (
    await stack.sql('SELECT id FROM event_files WHERE retiredIn IS NULL AND day = ? ORDER BY id', [
      Date.parse(date) / 86_400_000,
    ])
  ).map(({ id }) => `events/day=${date}/${id}.parquet`);

test('small files are merged, the manifest follows, and what is retired or orphaned is deleted later', async () => {
  // A worker that is killed between storing a file and the commit leaves an orphan.
  let isStored = false;
  stack.proxies.s3.rule = async ({ operation, forward }) => {
    if (!/^PUT .*events\/day%3D2025-02-02/.test(operation)) return undefined;
    await forward();
    isStored = true;
    return 'hang';
  };
  await api.send(views('2025-02-02', 0, 50));
  await until(() => isStored);
  await worker.stop('SIGKILL');
  stack.proxies.s3.heal();
  await worker.start();
  await stack.drained('events');

  const date = '2025-06-01';
  for (let batch = 0; batch < 8; batch++) {
    await api.send(views(date, batch, 1));
    await stack.drained('events');
  }
  const [merged] = await until(
    () => liveKeys(date),
    (keys) => keys.length === 1,
  );
  await until(
    () => stack.readFile(`manifests/day=${date}/symlink.txt`),
    (text) => text === `s3://endcap/data/${merged}\n`,
  );
  const unneededOn = async (day) => {
    const live = await liveKeys(day);
    return (await stack.files(`events/day=${day}`)).filter((key) => !live.includes(key));
  };
  const [retired, orphaned] = [await unneededOn(date), await unneededOn('2025-02-02')];
  expect([retired.length, orphaned.length]).toEqual([8, 1]);

  await worker.stop();
  await stack.setClock(stack.now() + 25 * 3_600_000);
  await worker.start();
  await until(
    () => stack.files('events/'),
    (keys) => [...retired, ...orphaned].every((key) => !keys.includes(key)),
  );
  await until(
    () => stack.sql('SELECT day FROM event_days'),
    (days) => days.length === 0,
  );
  for (const day of [date, '2025-02-02'])
    expect(await stack.files(`events/day=${day}`)).toEqual(expect.arrayContaining(await liveKeys(day)));
  expect([await viewsOn(date), await viewsOn('2025-02-02')]).toEqual([8, 50]);
});

test('a sweep whose clock runs ahead takes a file that is about to be listed, and no event is lost', async () => {
  const date = '2025-07-01';
  const { promise: released, resolve: release } = Promise.withResolvers();
  let isStored = false;
  stack.proxies.s3.rule = async ({ operation, forward }) => {
    if (isStored || !/^PUT .*events\/day%3D2025-07-01/.test(operation)) return undefined;
    const reply = await forward();
    isStored = true;
    await released;
    return reply;
  };
  await api.send(views(date, 0, 7));
  await until(() => isStored);
  await stack.setClock(stack.now() + 25 * 3_600_000);
  const sweeper = await stack.serve({ role: 'worker' });
  await until(
    () => stack.files(`events/day=${date}`),
    (keys) => keys.length === 0,
  );
  release();
  await stack.drained('events');
  expect(await viewsOn(date)).toBe(7);
  await sweeper.stop();
});

test('with a retention, older days go', async () => {
  const [expired, kept] = ['2024-01-01', '2024-01-02'];
  const manifests = () => stack.files('manifests/day=2024');
  await api.send([...views(expired, 0, 3), ...views(kept, 0, 8)]);
  await until(manifests, (keys) => keys.length === 2);
  const days = Math.floor((stack.now() - Date.parse(kept)) / 86_400_000);
  // A new worker would go by the last clock of one that another test has killed.
  await until(
    () => stack.sql('SELECT id FROM event_senders WHERE clockMs < ?', [stack.now() - 60_000]),
    (behind) => behind.length === 0,
  );
  await worker.stop();
  await believeClock(stack);
  await worker.start({ ENDCAP_RETENTION_DAYS: String(days) });
  await until(
    () => viewsIn(api, expired, kept),
    (count) => count === 8,
  );
  expect(await until(manifests, (keys) => keys.length === 1)).toEqual([`manifests/day=${kept}/symlink.txt`]);
  await worker.restart();
});

test('an upload that the sweep deletes before its import is submitted is refused, and can be sent again', async () => {
  await api.campaign('swept', { targeted: true });
  const [stored, swept] = [Promise.withResolvers(), Promise.withResolvers()];
  stack.proxies.s3.rule = async ({ operation, forward }) => {
    if (!/^PUT .*uploads/.test(operation)) return undefined;
    const reply = await forward();
    stored.resolve();
    await swept.promise;
    return reply;
  };
  const answer = Promise.resolve(api.upload('/v1/campaigns/swept/audience/imports?mode=add', 'user_id\nu1'));
  await stored.promise;
  // By the worker's clock, the file is now a day old.
  await worker.stop();
  await stack.setClock(stack.now() + 25 * 3_600_000);
  await worker.start();
  await until(async () => (await stack.files('uploads/')).length === 0);
  stack.proxies.s3.heal();
  swept.resolve();

  expect(await answer).toMatchObject({ status: 503, body: { detail: expect.stringContaining('Try again') } });
  expect(await api.readAll('/v1/campaigns/swept/audience/imports', 10)).toEqual([]);
  expect(await api.importList('swept', ['u1'])).toMatchObject({ status: 'done', users: 1 });
});

test('an import whose upload has been lost from storage fails at once, and asks for the file again', async () => {
  await api.campaign('lost', { targeted: true });
  await worker.stop();
  const started = await api.startList('lost', ['u1']);
  await stack.s3.deleteObject({ Bucket: 'endcap', Key: `data/uploads/${started.id}` });
  await worker.start();
  expect(await api.ended(started)).toMatchObject({
    status: 'failed',
    errors: [{ line: 0, message: 'The file was lost from storage after it was uploaded. Send it again.' }],
  });
  await until(() => worker.child.output.includes(`"key":"uploads/${started.id}"`));
});
