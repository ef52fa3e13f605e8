import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { views, viewsIn } from '../support/events.ts';
import { until } from '../support/eventually.ts';
import { agreeOn, lookUp, reverse } from '../support/money.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ s3: false });
let service;
beforeAll(async () => {
  service = await stack.serve();
});

const damagedFiles = () => service.metric('damaged_files{folder="events"}');
const summaryOn = (date) => service.post('/v1/analytics/summary', { period: { from: date, to: date } });

async function send(events) {
  await service.send(events);
  await stack.drained('events');
}

/** Sends events that make one file, and answers where it is and what it holds. */
async function fileOf(date, events) {
  await send(events);
  const [key] = await stack.files(`events/day=${date}`);
  const path = join(stack.filesFolder, key);
  return { key, path, bytes: readFileSync(path) };
}

const DAMAGES = {
  'cut short': ['2020-01-10', ({ path, bytes }) => writeFileSync(path, bytes.subarray(0, 100))],
  'changed in one bit': [
    '2020-02-10',
    ({ path, bytes }) => writeFileSync(path, bytes.with(60, bytes[60] ^ 1)),
  ],
  deleted: ['2020-03-10', ({ path }) => rmSync(path)],
};

test('an event file that is cut short, changed or deleted holds up only its own day, and comes back exact', async () => {
  const cases = [];
  for (const [date, damage] of Object.values(DAMAGES)) {
    const file = await fileOf(date, views(date, 0, 10));
    damage(file);
    const { body } = await summaryOn(date).expect(500);
    expect(body).toMatchObject({ code: 'damaged_file', detail: expect.stringContaining(file.key) });
    cases.push({ date, ...file });
  }
  await until(damagedFiles, (count) => count === 3);
  const deferred = await service.finished(await service.submit('summary'));
  expect(deferred.error).toMatch(/^The stored file \S+ is missing or damaged\..* give it up\.$/);
  const exported = await until(
    () => service.get('/v1/users/anyone/export'),
    ({ status }) => status !== 202,
  );
  expect([exported.status, exported.body.code]).toEqual([500, 'damaged_file']);

  // Five of each ten repeat events that only the damaged file holds.
  await send([...cases.flatMap(({ date }) => views(date, 5, 10)), ...views('2020-04-10', 0, 4)]);
  expect(await viewsIn(service, '2020-04-10')).toBe(4);
  for (const { date } of cases) await summaryOn(date).expect(500);

  for (const { path, bytes } of cases) writeFileSync(path, bytes);
  await stack.setClock(stack.now() + 60_000);
  await until(damagedFiles, (count) => count === 0);
  for (const { date } of cases) expect(await viewsIn(service, date)).toBe(15);
});

test('the revert of an import waits for a damaged file, and ends once that is put back', async () => {
  const date = '2019-05-10';
  const imported = await service.importEvents(`id,at,type\nv1,${date}T10:00:00Z,view`);
  const { path, bytes } = await fileOf(date, []);
  writeFileSync(path, bytes.subarray(0, 100));
  await summaryOn(date).expect(500);
  const runs = () => service.metric('job_seconds_count{kind="event-imports"');
  const before = await runs();
  const { body: revert } = await service.post(`/v1/imports/${imported.id}/revert`).expect(202);
  await until(runs, (count) => count > before + 3);
  writeFileSync(path, bytes);
  expect(await service.ended(revert)).toMatchObject({ status: 'done' });
  await until(damagedFiles, (count) => count === 0);
  expect(await viewsIn(service, date)).toBe(0);
});

test('a damaged file that no backup has can be given up, and a whole one cannot', async () => {
  const [date, other] = ['2020-05-10', '2020-06-10'];
  const [lost, whole] = [await fileOf(date, views(date, 0, 10)), await fileOf(other, views(other, 0, 2))];
  writeFileSync(lost.path, 'rubbish');
  await summaryOn(date).expect(500);
  await send(views(date, 10, 3));
  expect(await service.read('/v1/damaged-files')).toMatchObject({ count: 1, items: [{ key: lost.key }] });

  const abandon = () =>
    service.post('/v1/damaged-files/abandon', { keys: [lost.key, whole.key] }).expect(200);
  expect([(await abandon()).body, (await abandon()).body]).toEqual([
    { abandoned: [lost.key] },
    { abandoned: [] },
  ]);
  expect([await viewsIn(service, date), await viewsIn(service, other)]).toEqual([3, 2]);
  expect((await service.read('/v1/changes')).items[0]).toMatchObject({
    action: 'file.abandon',
    before: { key: lost.key },
  });
  await until(async () => {
    await stack.setClock(stack.now() + 20_000);
    return (await stack.files(lost.key)).length === 0;
  });
});

test.each([
  ['with ids', '2018-03', 'id,at,type\na,2018-03-10,view\nb,2018-03-10,view\nc,2018-03-11,view'],
  ['without ids', '2018-05', 'at,type\n2018-05-10,view\n2018-05-10,view\n2018-05-11,view'],
])(
  'a history %s that is imported again brings back the events of a file that was given up',
  async (_, month, csv) => {
    expect(await service.importEvents(csv)).toMatchObject({ added: 3 });
    const { key, path } = await fileOf(`${month}-10`, []);
    rmSync(path);
    await summaryOn(`${month}-10`).expect(500);
    await service.post('/v1/damaged-files/abandon', { keys: [key] }).expect(200, { abandoned: [key] });

    expect(await service.importEvents(csv)).toMatchObject({ status: 'done', added: 2 });
    expect(await service.importEvents(csv)).toMatchObject({ status: 'done', added: 0 });
    expect([await viewsIn(service, `${month}-10`), await viewsIn(service, `${month}-11`)]).toEqual([2, 1]);
  },
);

test('files of the ledger that are given up are rebuilt, so their ids stay charged once and can be reversed', async () => {
  await service.campaign('rebuilt');
  for (const [id, amount] of Object.entries({ repeated: '4', reversed: '2', kept: '1' })) {
    expect(await service.spendUntilDecided('rebuilt', id, amount)).toBe('accepted');
    await lookUp(service, 'rebuilt', id);
  }
  await reverse(service, 'rebuilt', 'before', ['reversed']);
  for (const key of await stack.files('ledger/')) rmSync(join(stack.filesFolder, key));
  const statuses = new Set();
  await until(async () => {
    const { items } = await service.read('/v1/damaged-files');
    if (items.length > 0)
      await service.post('/v1/damaged-files/abandon', { keys: items.map(({ key }) => key) });
    await stack.setClock(stack.now() + 20_000);
    const answers = await Promise.all(
      ['repeated', 'reversed', 'kept'].map((id) => service.get(`/v1/campaigns/rebuilt/spends/${id}`)),
    );
    for (const { status } of answers) statuses.add(status);
    return answers.every(({ ok }) => ok);
  });
  expect(statuses).toEqual(new Set([500, 200]));

  // By then the instance has forgotten the ids.
  await stack.setClock(stack.now() + 20 * 60_000);
  expect(await service.spendUntilDecided('rebuilt', 'repeated', '4')).toBe('accepted');
  expect(await service.spendUntilDecided('rebuilt', 'reversed', '2')).toBe('accepted');
  for (const id of ['repeated', 'reversed'])
    await lookUp(service, 'rebuilt', id, ({ repeats }) => repeats === 1);
  await agreeOn(service, 'rebuilt', '5');
  expect(await reverse(service, 'rebuilt', 'after', ['kept'])).toMatchObject({ amount: '1' });
  await agreeOn(service, 'rebuilt', '4');
});

test.each(['put back', 'given up'])(
  'a spend within the time of a damaged event file goes on by itself once that is %s',
  async (remedy) => {
    const id = remedy.replace(' ', '-');
    await stack.setClock((Math.floor(stack.now() / 86_400_000) + 1.5) * 86_400_000);
    const around = [-4, 4].map((minutes) => new Date(stack.now() + minutes * 60_000).toISOString());
    const { key, path, bytes } = await fileOf(
      around[0].slice(0, 10),
      around.map((at) => ({ id: at, type: 'view', at })),
    );
    writeFileSync(path, 'rubbish');
    await service.campaign(id);
    expect(await service.spendUntilDecided(id, 'late', '7')).toBe('accepted');
    await until(async () => (await service.read('/v1/events/dead-letters')).count === 1);

    if (remedy === 'put back') writeFileSync(path, bytes);
    else await service.post('/v1/damaged-files/abandon', { keys: [key] }).expect(200, { abandoned: [key] });
    await until(async () => {
      await stack.setClock(stack.now() + 20_000);
      return (await service.get(`/v1/campaigns/${id}/spends/late`)).ok;
    });
    await agreeOn(service, id, '7');
    expect((await reverse(service, id, 'r', ['never'])).results).toMatchObject([{ status: 'unknown' }]);
  },
);

test('a consumer sets aside the file that it cannot read, reads the others, and takes it when it is back', async () => {
  const [older, damaged, newer] = [9, 6, 3].map((days) =>
    new Date(stack.now() - days * 86_400_000).toISOString(),
  );
  const activity = async () => (await service.readAll('/v1/users/reader/activity', 100)).map(({ id }) => id);
  const setAside = () => service.metric('files_set_aside{consumer="activity"}');
  await send(
    Object.entries({ older, damaged, newer }).map(([id, at]) => ({
      id,
      at,
      type: 'conversion',
      userId: 'reader',
    })),
  );
  await until(activity, (ids) => ids.length === 3);
  await service.stop();

  // A consumer that is not enrolled is a new one, which is offered every live file.
  await stack.sql("DELETE FROM file_consumers WHERE name = 'activity'");
  for (const at of [older, damaged, newer]) {
    const TableName = stack.name(`activity-${at.slice(0, 7)}`);
    for (const { userId, position } of (await stack.dynamo.scan({ TableName })).Items)
      await stack.dynamo.deleteItem({ TableName, Key: { userId, position } });
  }
  const path = join(stack.filesFolder, (await stack.files(`events/day=${damaged.slice(0, 10)}`))[0]);
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.subarray(0, 100));
  await service.start();
  expect(await until(activity, (ids) => ids.length === 2)).toEqual(['newer', 'older']);
  await until(setAside, (count) => count === 1);

  writeFileSync(path, bytes);
  await until(async () => {
    await stack.setClock(stack.now() + 20_000);
    return (await activity()).length === 3;
  });
  await until(setAside, (count) => count === 0);
});
