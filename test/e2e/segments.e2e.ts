import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';
import { AS_WORKBOOK, workbook } from '../support/workbook.ts';

const stack = useStack();
let service;

beforeAll(async () => {
  service = await stack.serve();
});

async function reached(id, userIds, api = service) {
  const feeds = await Promise.all(userIds.map((userId) => api.feed(userId)));
  return userIds.filter((_, index) => feeds[index].includes(id));
}

test('a segment is created, listed, renamed and deleted', async () => {
  const id = 'x'.repeat(64);
  const { body, headers } = await service.post('/v1/segments', { id, name: 'Long' }).expect(201);
  expect(body).toMatchObject({ id, name: 'Long', version: 0, users: 0 });
  await service.post('/v1/segments', { id, name: 'Again' }).expect(409, /already_exists/);
  await service.importList(`@${id}`, ['u1']);
  const path = headers.location;
  await service.patch(path, { name: 'Renamed' }).set('if-match', headers.etag).expect(200);
  await service.delete(path).set('if-match', headers.etag).expect(412);
  expect(await service.readAll('/v1/segments', 1)).toContainEqual({
    ...body,
    name: 'Renamed',
    version: 1,
    users: 1,
  });
  await service.delete(path).expect(204);
  for (const part of ['', '/imports', '/members']) await service.get(path + part).expect(404);
  expect(await service.readAll('/v1/segments', 1)).not.toContainEqual(expect.objectContaining({ id }));
});

test('one import serves every campaign that names the segment, on every instance', async () => {
  await service.segment('gold');
  await service.segment('opt-outs', ['g2', 'own2']);
  const segments = { include: ['gold'], exclude: ['opt-outs'] };
  for (const id of times(20, (number) => `shared${number}`))
    await service.campaign(id, { targeted: true, segments });
  await service.campaign('open', { segments: { exclude: ['opt-outs'] } });
  const delivery = async () => (await service.read('/v1/campaigns/shared1')).delivery;
  expect(await delivery()).toBe('not_in_audience');
  await service.importList('shared0', ['own1', 'own2']);
  const other = await stack.serve();
  expect(await service.importList('@gold', ['g1', 'g2', 'g3'])).toMatchObject({
    segmentId: 'gold',
    campaignId: null,
    users: 3,
    writeUnits: 3,
  });
  expect(await delivery()).toBe('serving');
  const users = ['g1', 'g2', 'own1', 'own2', 'nobody'];
  expect(await reached('shared0', users)).toEqual(['g1', 'own1']);
  expect(await reached('open', users)).toEqual(['g1', 'own1', 'nobody']);
  expect(await service.reasons('g2', 'shared19')).toEqual(['excluded']);
  expect(
    await until(
      () => reached('shared19', users, other),
      ({ length }) => length > 0,
    ),
  ).toEqual(['g1']);
  await other.stop();
});

test("a segment's list has previews, workbooks, versions and reverts", async () => {
  await service.segment('versioned', ['a', 'b']);
  const sheet = await workbook({ Members: [['User ID'], ['00123'], ['b']] });
  expect(
    await service.importList('@versioned', sheet, 'mode=replace&dryRun=true', AS_WORKBOOK),
  ).toMatchObject({ sample: ['00123', 'b'], baseVersion: 1, added: 1, removed: 1 });
  const second = await service.importList('@versioned', sheet, 'mode=replace&ifVersion=1', AS_WORKBOOK);
  expect(await service.members('@versioned', '?version=1')).toEqual(['a', 'b']);
  expect(await service.revert(second)).toMatchObject({ status: 'done', segmentId: 'versioned', users: 2 });
  expect(await service.members('@versioned')).toEqual(['a', 'b']);
  expect(await service.readAll('/v1/segments/versioned/imports', 2)).toHaveLength(4);
});

test('the command line makes a segment, fills it, lists it and reverts its import', async () => {
  const path = join(stack.folder, 'typed.csv');
  writeFileSync(path, 'user_id\nt1\nt2\n');
  const run = (...args) => stack.run([...args, '--url', service.url, '--key', service.key]);
  const fill = () => run('import', 'segment', 'typed', path, '--mode', 'add');
  expect(await fill()).toMatchObject({ code: 1, output: expect.stringContaining('endcap segments create') });
  expect(await run('segments', 'create', 'typed', '--name', 'Typed in')).toMatchObject({ code: 0 });
  expect((await fill()).stdout).toContain('2 added, 0 removed. The segment has 2 users');
  expect((await run('segments', 'list')).stdout).toContain('typed  "Typed in"  2 users');
  const [{ id }] = await service.readAll('/v1/segments/typed/imports', 10);
  expect((await run('import', 'list', '--segment', 'typed')).stdout).toContain(id);
  expect((await run('import', 'revert', id)).stdout).toContain('The segment has 0 users');
});

test('a campaign cannot name an unknown segment, nor can a named one be deleted', async () => {
  await service.segment('named');
  await service.campaign('naming', { segments: { exclude: ['named'] } });
  await service
    .post('/v1/campaigns', { name: 'n', segments: { exclude: ['nope'] } })
    .expect(400, /segments.exclude.*nope/);
  await service
    .patch('/v1/campaigns/naming', { targeted: true, segments: { include: ['nope'] } })
    .expect(400, /segments.include/);
  await service
    .delete('/v1/segments/named')
    .expect(409, /in_use/)
    .expect(/naming/);
  await service.delete('/v1/campaigns/naming').expect(204);
  await service.delete('/v1/segments/named').expect(204);
  await service.post('/v1/campaigns/naming/copies', { name: 'Copy' }).expect(400, /segments.exclude/);
});

test('of a deletion and a campaign that names the segment, exactly one succeeds', async () => {
  for (const id of times(8, (number) => `raced${number}`)) {
    await service.segment(id);
    const answers = await Promise.all([
      service.post('/v1/campaigns', { name: id, segments: { exclude: [id] } }),
      service.delete(`/v1/segments/${id}`),
    ]);
    expect(['201,409', '400,204']).toContain(answers.map(({ status }) => status).join());
  }
});

test('a new segment under an old id has nothing of the old one', async () => {
  const old = await service.segment('reused', ['old']);
  await service.delete('/v1/segments/reused').expect(204);
  expect(await service.segment('reused', ['new'])).toMatchObject({ baseVersion: 0, users: 1 });
  await service.campaign('reusing', { targeted: true, segments: { include: ['reused'] } });
  expect(await reached('reusing', ['old', 'new'])).toEqual(['new']);
  expect(await service.readAll('/v1/segments/reused/imports', 10)).toHaveLength(1);
  await service.post(`/v1/imports/${old.id}/revert`).expect(409, /is deleted/);
});

test("a campaign's copy has its list, which then goes its own way", async () => {
  await service.campaign('source', { targeted: true });
  await service.importList('source', ['a', 'b', 'c']);
  await service.importList('source', ['b'], 'mode=remove');
  await service.post('/v1/campaigns/source/copies', { id: 'copy', name: 'Copy' }).expect(201);
  const [copying] = await service.readAll('/v1/campaigns/copy/audience/imports', 10);
  expect(await service.ended(copying)).toMatchObject({
    status: 'done',
    copyOf: 'source',
    added: 2,
    users: 2,
  });
  await service.patch('/v1/campaigns/copy', { published: true }).expect(200);
  await service.importList('copy', ['a'], 'mode=remove');
  expect(await reached('copy', ['a', 'b', 'c'])).toEqual(['c']);
  expect(await reached('source', ['a', 'b', 'c'])).toEqual(['a', 'c']);
});

test('every write to a segment is in the change log', async () => {
  const manager = await service.as('mia', 'manage');
  await manager.segment('logged', ['a']);
  await manager.patch('/v1/segments/logged', { name: 'Renamed' }).expect(200);
  await manager.delete('/v1/segments/logged').expect(204);
  expect(await service.readAll('/v1/changes?segmentId=logged&actor=mia', 10)).toMatchObject([
    { action: 'segment.delete', before: { name: 'Renamed', users: 1 }, after: null },
    { action: 'segment.change', before: { name: 'logged' }, after: { name: 'Renamed' } },
    { action: 'list.import' },
    { action: 'segment.create', before: null, after: { name: 'logged' } },
  ]);
});
