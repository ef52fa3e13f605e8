import { gzipSync } from 'node:zlib';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';
import { AS_WORKBOOK, WORKBOOK_TYPE, workbook } from '../support/workbook.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

const users = (from, to) => times(to - from, (index) => `u${from + index}`);
const exported = async (id, query = '') =>
  (await service.get(`/v1/campaigns/${id}/audience${query}`).expect(200)).text;
const members = async (id, query) => (await exported(id, query)).trim().split('\r\n').slice(1);
const revert = ({ id }) => service.post(`/v1/imports/${id}/revert`);

test('replace, add and remove write only the users who change, in the order received', async () => {
  await service.campaign('modes', { targeted: true });
  const started = [
    await service.startList('modes', [...users(0, 100), 'u0']),
    await service.startList('modes', users(1, 101)),
    await service.startList('modes', users(100, 103), 'mode=add'),
    await service.startList('modes', ['u1', 'stranger'], 'mode=remove'),
  ];
  await service.ended(started.at(-1));
  expect((await service.readAll('/v1/campaigns/modes/audience/imports', 3)).reverse()).toMatchObject([
    { status: 'done', progress: 1, rows: 101, users: 100, added: 100, removed: 0, writeUnits: 100 },
    { users: 100, added: 1, removed: 1, writeUnits: 2 },
    { users: 102, added: 2, removed: 0, writeUnits: 2 },
    { users: 101, added: 0, removed: 1, writeUnits: 1 },
  ]);
  expect((await service.read('/v1/campaigns/modes')).audience).toEqual({ version: 4, users: 101 });
  const feeds = await Promise.all(['u0', 'u1', 'u2', 'u102'].map((user) => service.feed(user)));
  expect(feeds.map((ids) => ids.includes('modes'))).toEqual([false, false, true, true]);
  await until(
    () => stack.files('uploads/'),
    (files) => files.length === 0,
  );
});

test('a dry run counts and changes nothing, and a drastic replace must be allowed', async () => {
  await service.campaign('guarded', { targeted: true });
  await service.importList('guarded', users(0, 10));
  expect(await service.importList('guarded', users(5, 12), 'mode=replace&dryRun=true')).toMatchObject({
    status: 'done',
    users: 7,
    added: 2,
    removed: 5,
    writeUnits: 0,
  });
  expect(await service.importList('guarded', users(0, 4))).toMatchObject({
    status: 'failed',
    users: 10,
    errors: [
      {
        message: expect.stringMatching(/from 10 to 4.*allowShrink/),
        fix: { remedy: 'allow_shrink', cause: 'The audience would shrink from 10 to 4 users.' },
      },
    ],
  });
  expect((await service.read('/v1/campaigns/guarded')).audience).toEqual({ version: 1, users: 10 });
  expect(await service.importList('guarded', users(0, 5))).toMatchObject({ status: 'done', users: 5 });
  expect(await service.importList('guarded', [], 'mode=replace&allowShrink=true')).toMatchObject({
    status: 'done',
    users: 0,
  });
});

test('the export is safe in a spreadsheet, and imports again unchanged', async () => {
  const userIds = [
    '=1+1',
    "'x",
    "'=y",
    '-5',
    '@a',
    '00123',
    '9007199254740993',
    '1.23457E+11',
    'a,b',
    'a;=b',
    'say "hi"',
    '="7"',
    '17001.0',
    '#c',
    'user_id',
    'セール',
    'Total',
    '<a> & _x0041_',
  ];
  await service.campaign('odd', { targeted: true });
  await service.importList('odd', JSON.stringify({ userIds }), 'mode=replace', {
    'content-type': 'application/json',
  });
  const csv = await exported('odd');
  expect(csv).toMatch(/^\ufeffuser_id\r\n/);
  expect(csv).not.toMatch(/^"?[=+\-@]/m);
  expect(await service.importList('odd', csv)).toMatchObject({
    status: 'done',
    users: userIds.length,
    added: 0,
    removed: 0,
  });
  const { body, headers } = await service
    .get('/v1/campaigns/odd/audience?format=xlsx')
    .responseType('blob')
    .expect(200);
  expect(headers['content-type']).toBe(WORKBOOK_TYPE);
  expect(await service.importList('odd', body, 'mode=replace&dryRun=true', AS_WORKBOOK)).toMatchObject({
    users: userIds.length,
    added: 0,
    removed: 0,
  });
  for (const userId of userIds) expect(await service.feed(userId)).toContain('odd');
});

test('a gzipped Shift_JIS file with a title imports, and a bad one changes nothing', async () => {
  await service.campaign('saved', { targeted: true });
  const shiftJis = Buffer.concat([
    Buffer.from('83 5a 81 5b 83 8b'.replaceAll(' ', ''), 'hex'),
    Buffer.from('\r\n\r\nName;User ID\r\nx;'),
    Buffer.from('835a', 'hex'),
  ]);
  await service.importList('saved', gzipSync(shiftJis), 'mode=replace', {
    'content-type': 'text/csv; charset=Shift_JIS',
    'content-encoding': 'gzip',
  });
  expect(await service.importList('saved', 'user_id\nu1\n1.23457E+11\n', 'mode=add')).toMatchObject({
    status: 'failed',
    users: 1,
    errors: [{ line: 3, message: expect.stringContaining('spreadsheet') }],
  });
  expect(await exported('saved')).toBe('\ufeffuser_id\r\nセ\r\n');
});

test('an upload that cannot be taken is refused at once', async () => {
  await service.campaign('refusing', { targeted: true });
  const upload = (path, body, headers) => service.upload(`/v1/campaigns/${path}`, body, headers);
  await upload('refusing/audience/imports', 'user_id').expect(400, /mode/);
  await upload('refusing/audience/imports?mode=add&dryrun=true', 'user_id').expect(400, /dryrun/);
  await upload('refusing/audience/imports?mode=add', '').expect(400, /empty/);
  await upload('refusing/audience/imports?mode=add&sheet=A', 'user_id').expect(400, /for a workbook/);
  await upload('refusing/audience/imports?mode=add&ifVersion=', 'user_id').expect(400, /ifVersion/);
  await upload('nothing/audience/imports?mode=add', 'user_id').expect(404);
  await upload('refusing/audience/imports?mode=add', 'x', {
    'content-type': 'text/csv; charset=klingon',
  }).expect(415);
  await upload('refusing/audience/imports?mode=add', 'PK', {
    'content-type': 'application/vnd.oasis.opendocument.spreadsheet',
  }).expect(415, /as .xlsx or CSV/);
});

test('a list for a campaign that reaches everyone must be allowed', async () => {
  await service.campaign('open');
  await service
    .upload('/v1/campaigns/open/audience/imports?mode=add', 'user_id\nu1')
    .expect(409, /not_targeted/);
  expect(await service.importList('open', ['u1'], 'mode=add&allowUntargeted=true&dryRun=true')).toMatchObject(
    {
      status: 'done',
    },
  );
});

test('a workbook is previewed, and imported only while the list is as the preview found it', async () => {
  await service.campaign('previewed', { targeted: true });
  const rows = [
    ['Spring'],
    [],
    ['Name', 'User ID'],
    ['Al', '00123'],
    ['Bo', 17_001],
    ['Guest'],
    ['Cy', 'É'],
    ['Di', 'e\u0301'],
  ];
  const book = await workbook({ Notes: [['x']], Gold: rows });
  const send = (query) => service.importList('previewed', book, `mode=add&${query}`, AS_WORKBOOK);
  expect((await send('')).errors).toMatchObject([{ fix: { remedy: 'choose_sheet' } }]);
  expect(await send('sheet=Gold&column=Card')).toMatchObject({
    columns: { read: [], ignored: ['Name', 'User ID'] },
  });
  expect((await send('sheet=Gold')).errors).toMatchObject([{ line: 6, fix: { remedy: 'skip_empty' } }]);
  expect(await send('sheet=Gold&skipEmpty=true&dryRun=true')).toMatchObject({
    status: 'done',
    added: 4,
    baseVersion: 0,
    sample: ['00123', '17001', 'É', 'e\u0301'],
    columns: { read: ['User ID'], ignored: ['Name'] },
    skipped: { empty: 1 },
    lookalikes: 2,
  });
  expect(await send('sheet=Gold&skipEmpty=true&ifVersion=0')).toMatchObject({ status: 'done', users: 4 });
  expect(await send('sheet=Gold&skipEmpty=true&ifVersion=0')).toMatchObject({
    status: 'failed',
    baseVersion: 1,
    errors: [{ fix: { remedy: 'preview_again' } }],
  });
});

test('a replace that keeps nobody of a hundred must be allowed', async () => {
  await service.campaign('strangers', { targeted: true });
  await service.importList('strangers', users(0, 100));
  const preview = (userIds, query = '') =>
    service.importList('strangers', userIds, `mode=replace&dryRun=true${query}`);
  expect((await preview(users(100, 200))).errors).toMatchObject([
    { message: expect.stringMatching(/None of the 100.*allowShrink/) },
  ]);
  expect(await preview(users(99, 200))).toMatchObject({ status: 'done' });
  expect(await preview(users(100, 200), '&allowShrink=true')).toMatchObject({ status: 'done' });
});

test('a revert brings back the list from before an import, once, and can itself be reverted', async () => {
  await service.campaign('undone', { targeted: true });
  const [, mistake, , dryRun, failed] = [
    await service.startList('undone', ['a', 'b', 'c']),
    await service.startList('undone', ['b', 'c', 'd']),
    await service.startList('undone', ['e'], 'mode=add'),
    await service.startList('undone', ['f'], 'mode=add&dryRun=true'),
    await service.importList('undone', ['#N/A']),
  ];
  await revert(dryRun).expect(409, /not_revertible/);
  await revert(failed).expect(409, /changed nothing/);
  await revert({ id: 'nothing' }).expect(404);

  const [{ body: undo }, { body: repeat }] = await Promise.all([
    revert(mistake).expect(202),
    revert(mistake).expect(202),
  ]);
  expect(repeat.id).toBe(undo.id);
  expect(await service.ended(undo)).toMatchObject({
    status: 'done',
    revertOf: mistake.id,
    added: 1,
    removed: 2,
    users: 3,
    writeUnits: 3,
  });
  expect((await revert(mistake).expect(202)).body).toMatchObject({ id: undo.id, status: 'done' });
  expect(await service.readAll('/v1/campaigns/undone/audience/imports', 10)).toContainEqual(
    expect.objectContaining({ id: mistake.id, revertedBy: undo.id }),
  );
  expect([await service.feed('a'), await service.feed('d')].map((ids) => ids.includes('undone'))).toEqual([
    true,
    false,
  ]);

  await service.ended((await revert(undo).expect(202)).body);
  await service.delete('/v1/campaigns/undone').expect(204);
  const versions = await Promise.all(times(6, (version) => members('undone', `?version=${version}`)));
  expect(versions.map((ids) => ids.join(''))).toEqual(['', 'abc', 'bcd', 'bcde', 'abc', 'bcde']);
  expect(await members('undone')).toEqual(versions[5]);
  await service.get('/v1/campaigns/undone/audience?version=6').expect(404);
});
