import { gzipSync } from 'node:zlib';
import { until } from '../support/eventually.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

const users = (from, to) => times(to - from, (index) => `u${from + index}`);
const exported = async (id) => (await service.get(`/v1/campaigns/${id}/audience`).expect(200)).text;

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
    '\\N',
    '#c',
    'user_id',
    'セール',
    'NULL',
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
  await upload('nothing/audience/imports?mode=add', 'user_id').expect(404);
  await upload('refusing/audience/imports?mode=add', 'x', {
    'content-type': 'text/csv; charset=klingon',
  }).expect(415);
  await upload('refusing/audience/imports?mode=add', 'PK', {
    'content-type': 'application/vnd.oasis.opendocument.spreadsheet',
  }).expect(415, /as .xlsx or CSV/);
});
