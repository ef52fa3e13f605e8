// Database: sqlite
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';
import { placesHolding, plant } from '../support/stored-text.ts';

const stack = useStack();
let service;

beforeAll(async () => {
  service = await stack.serve();
});

async function startErasure(userId) {
  return (await service.delete(`/v1/users/${encodeURIComponent(userId)}`).expect(202)).body;
}

const traces = (text) => placesHolding(stack, text);

async function sizeOf(campaignId) {
  return (await service.read(`/v1/campaigns/${campaignId}`)).audience.users;
}

test('an erased user is in no version, snapshot, record or row, and no revert brings them back', async () => {
  const user = 'gone-é1';
  for (const id of ['held', 'left', 'alone', 'other']) await service.campaign(id, { targeted: true });
  const [untouched] = await Promise.all([
    service.importList('other', ['x1']),
    service.importList('held', ['a1', user, 'z1']),
    service.importList('left', ['a1', 'b1', user]),
    service.importList('alone', [user]),
    service.segment('gold', [user, 'a1']),
    service.importEvents(`at,type,user_id\n2026-01-05T10:00:00Z,view,${user}\n`, 'dryRun=true'),
  ]);
  const removal = await service.importList('left', [user], 'mode=remove');
  for (let number = 0; number < 7; number++) await service.importList('held', [`n${number}`], 'mode=add');
  const failed = await service.importList('other', ['x1', `"""${user}"""`]);
  expect(JSON.stringify(failed.errors)).toContain(user);
  await plant(stack, 'audiences/crashed/changes.tsv', `1\t0\ta1\n1\t0\t${user}`);
  await plant(stack, `uploads/${removal.id}`, `user_id\n${user}`);
  expect(await traces(user)).toContainEqual(expect.stringContaining('snapshot.tsv'));

  const { body } = await until(
    () => service.get(`/v1/users/${encodeURIComponent(user)}/export`),
    ({ status }) => status === 200,
  );
  expect(
    body.lists.map(({ campaignId, segmentId, member }) => `${campaignId ?? segmentId} ${member}`).sort(),
  ).toEqual(['alone true', 'gold true', 'held true', 'left false']);

  const [untouchedKey] = await stack.files(`audiences/${untouched.id}/`);
  const modifiedAt = () => stack.filesFolder && statSync(join(stack.filesFolder, untouchedKey)).mtimeMs;
  const before = modifiedAt();
  await service.untilErased(await startErasure(user));
  expect(await traces(user)).toEqual([]);
  expect(modifiedAt()).toBe(before);
  expect(await Promise.all(['held', 'left', 'alone', 'other'].map(sizeOf))).toEqual([9, 2, 0, 1]);
  expect(await service.read('/v1/segments/gold')).toMatchObject({ users: 1 });
  expect(await service.members('held', '?version=1')).toEqual(['a1', 'z1']);
  expect(await service.revert(removal)).toMatchObject({ status: 'done', added: 0, users: 2 });
  expect(await traces(user)).toEqual([]);

  expect(await service.importList('held', ['a1', 'z1'], 'mode=replace&allowShrink=true')).toMatchObject({
    added: 0,
    removed: 7,
    users: 2,
  });
  expect(await service.importList('alone', [user], 'mode=add')).toMatchObject({ added: 1, users: 1 });
  expect(await service.feed(user)).toEqual(['alone']);
}, 240_000);

test('beside imports and a copy, and through a kill, the users go and everyone else stays', async () => {
  const stayers = times(3000, (number) => `stays-${String(number).padStart(30, '0')}`);
  const leavers = times(20, (number) => `stays-${String(number * 150).padStart(30, '0')}-not`);
  await service.restart('SIGTERM', { ENDCAP_IMPORT_WRITES_PER_SECOND: '1000' });
  await service.campaign('busy', { targeted: true });
  const first = await service.startList('busy', [...stayers, ...leavers.slice(1)]);
  await service.startList('busy', leavers, 'mode=add');
  const erasures = await Promise.all(leavers.map(startErasure));
  await service.ended(first);
  const [later] = await Promise.all([
    service.startList('busy', stayers.slice(0, 10), 'mode=remove'),
    service.post('/v1/campaigns/busy/copies', { id: 'twin', name: 'Twin' }).expect(201),
  ]);
  await until(
    () =>
      stack.sql(
        'SELECT 1 FROM audience_locks WHERE erasing = 1 OR NOT EXISTS (SELECT 1 FROM erasures WHERE finishedAt IS NULL)',
      ),
    ({ length }) => length > 0,
    120_000,
  );
  await service.restart('SIGKILL');

  for (const erasure of erasures) await service.untilErased(erasure);
  await service.ended(later);
  await service.ended((await service.readAll('/v1/campaigns/twin/audience/imports', 1))[0]);
  expect(await traces('-not')).toEqual([]);
  expect(await service.members('busy')).toEqual(stayers.slice(10));
  expect(await service.members('twin')).toEqual(stayers);
  expect(await Promise.all(['busy', 'twin'].map(sizeOf))).toEqual([2990, 3000]);
  const { Items } = await stack.dynamo.scan({ TableName: stack.name('targeting') });
  expect(Items.filter(({ c }) => c.S === 'twin#1')).toHaveLength(3000);
}, 300_000);

test("a list's file that lands after the erasure loses the user again, and a later import keeps them", async () => {
  const user = 'late-line';
  for (const id of ['overwritten', 'rejoined']) await service.campaign(id, { targeted: true });
  const imported = await service.importList('overwritten', ['a1', user]);
  const path = join(stack.filesFolder, (await stack.files(`audiences/${imported.id}/`))[0]);
  const before = readFileSync(path);
  await service.untilErased(await startErasure(user));
  await service.importList('rejoined', [user]);

  writeFileSync(path, before);
  await until(
    () => service.members('overwritten'),
    (members) => !members.includes(user),
  );
  expect([await service.members('overwritten'), await service.members('rejoined')]).toEqual([['a1'], [user]]);
});

test('an erasure does not wait for an import that waits for a list which the erasure has reserved', async () => {
  await service.campaign('reserved', { targeted: true });
  await service.importList('reserved', ['reserved-gone', 'a1']);
  // As an attempt leaves it that ran ahead to the lists while a file was damaged, and found this one taken.
  await stack.sql("UPDATE audience_locks SET erasing = 1 WHERE listKey = 'reserved'");
  const waiting = await service.startList('reserved', ['b1'], 'mode=add');

  const erasure = await startErasure('reserved-gone');
  expect(await service.ended(waiting, 30_000)).toMatchObject({ status: 'done' });
  await service.untilErased(erasure);
  expect(await service.members('reserved')).toEqual(['a1', 'b1']);
});
