// Database: sqlite
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { Api } from '../support/api.ts';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { runEndcap, scratchFolder } from '../support/processes.ts';
import { workbook } from '../support/workbook.ts';

const folder = scratchFolder();
const env = { ENDCAP_DATA_DIR: join(folder, 'data'), ENDCAP_ADMIN_KEY: '' };
const service = new Instance({ env });
const run = (args, more = {}) =>
  runEndcap(args, { env: { ...env, PORT: new URL(service.url).port, ...more } });
const file = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));

beforeAll(async () => {
  await service.start();
  [, service.key] = await service.child.waitFor(/Admin key +(\S+)/);
});
afterAll(async () => {
  await service.stop('SIGKILL');
  rmSync(folder, { recursive: true, force: true });
});

test('the first start prints the addresses and a curl line that works', async () => {
  const [, key, url] = await service.child.waitFor(/curl -H "Authorization: Bearer (\S+)" (\S+)/);
  expect(service.child.stdout).toContain(`${service.url}/docs`);
  await new Api(url, key).get('').expect(200, { items: [], degraded: false });
});

test('the stand-ins listen on loopback, and refuse a request without the access key', async () => {
  const { dynamoPort, sqsPort } = JSON.parse(
    readFileSync(join(env.ENDCAP_DATA_DIR, 'stores/identity.json'), 'utf8'),
  );
  for (const port of [dynamoPort, sqsPort]) {
    const headers = { authorization: 'AWS4-HMAC-SHA256 Credential=guess/20270101/us-east-1' };
    expect((await fetch(`http://127.0.0.1:${port}`, { method: 'POST', headers })).status).toBe(403);
  }
});

test('keys create works beside the running service', async () => {
  const { code, stdout } = await run(['keys', 'create', '--user', 'ana', '--scopes', 'read,report']);
  expect(code).toBe(0);
  await eventually(() =>
    new Api(service.url, stdout.trim())
      .get('/v1/keys/current')
      .expect(200, { user: 'ana', scopes: ['read', 'report'] }),
  );
  expect(await run(['keys', 'create', '--user', 'ana', '--scopes', 'root'])).toMatchObject({
    code: 1,
    output: expect.stringContaining('--scopes'),
  });
});

test('import uploads a file, shows progress, and prints the counts or the faults', async () => {
  await service.campaign('listed', { targeted: true });
  const imported = await run([
    'import',
    'audience',
    'listed',
    file('list.csv', 'User ID\nm1\nm2\n'),
    '--mode',
    'replace',
  ]);
  expect(imported).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('2 added'),
    output: expect.stringContaining('100%'),
  });
  const damaged = await run([
    'import',
    'audience',
    'listed',
    file('bad.csv', 'user_id\nu1\n1.2E+11\n'),
    '--mode',
    'add',
  ]);
  expect(damaged).toMatchObject({ code: 1, output: expect.stringContaining('line 3') });
  const history = ['import', 'events', file('events.csv', 'at,type\n01/02/2026,view\n')];
  expect((await run(history)).output).toMatch(/line 2: .* day\/month or month\/day. Add --date-order dmy/);
  const events = await run([...history, '--date-order', 'dmy']);
  expect(events).toMatchObject({ code: 0, stdout: expect.stringContaining('1 new events') });
  expect((await run(['import', 'events', join(folder, 'missing.csv')])).output).toMatch(
    /^endcap: ENOENT.*missing.csv'\n$/,
  );
  expect((await service.read('/v1/keys')).items.map(({ user }) => user)).not.toContain('command-line');
});

test('a workbook is previewed, imported at the version that was seen, and reverted', async () => {
  await service.campaign('later');
  const rows = [
    ['user_id', 'Name'],
    ['00123', 'Al'],
    [null, 'Guest'],
  ];
  const path = file('members.xlsx', await workbook({ Notes: [['draft']], Members: rows }));
  const command = ['import', 'audience', 'later', path, '--mode', 'add', '--key', service.key];
  expect((await run(command)).output).toContain('add --allow-untargeted');
  command.push('--allow-untargeted', '--sheet', 'Members', '--skip-empty');
  expect((await run([...command, '--dry-run'])).stdout).toMatch(
    /^Read +"user_id"\nNot read +"Name"\nSample +"00123"\nSkipped +empty: 1\nDry run: .*\n.*--if-version 0\.\n$/,
  );
  command.push('--if-version', '0');
  const [, id] = /endcap import revert (\S+)/.exec((await run(command)).stdout);
  expect(await run(command)).toMatchObject({ code: 1, output: expect.stringContaining('--dry-run again') });
  expect((await run(['import', 'revert', id, '--key', service.key])).stdout).toBe(
    'Reverted: 0 added, 1 removed. The audience has 0 users.\n',
  );
});

test('the revert of events that were recognised by their count needs --confirm, after they have been described', async () => {
  const { id } = await service.importEvents('id,at,type\nguessed,2023-02-03 10:00,click');
  const database = new Database(join(env.ENDCAP_DATA_DIR, 'stores/sql.sqlite'), { timeout: 10_000 });
  database.prepare('UPDATE history_imports SET isInferred = 1 WHERE id = ?').run(id);
  database.close();
  const command = ['import', 'revert', id, '--key', service.key];
  for (const unconfirmed of [[...command, '--confirm'], command])
    expect(await run(unconfirmed)).toMatchObject({
      code: 1,
      output: expect.stringMatching(/from 2023-02-03T10:00:00Z .* click\. .*add --confirm/),
    });
  expect((await run([...command, '--confirm'])).stdout).toBe('Reverted: 1 events taken out.\n');
});

test('a history shows what was found, is read with a mapping, and is listed', async () => {
  const rows = [
    'When,Kind,Total,Section',
    '2024|03|01,buy,12.5,\u009b2J',
    '2024|03|02,cart,1,',
    '2024|03|03,back,2,',
  ];
  const command = ['import', 'events', file('foreign.csv', rows.join('\n')), '--key', service.key];
  command.push(
    ...['at:When', 'type:Kind', 'value:Total', 'category:Section'].flatMap((pair) => ['--map', pair]),
  );
  expect((await run([...command, '--dry-run'])).output).toMatch(
    /--map-type VALUE:TYPE.*Types +"buy":\? \(1\)/s,
  );
  command.push(...['buy:conversion', 'back:refund', 'cart:skip'].flatMap((pair) => ['--map-type', pair]));
  const { stdout } = await run([...command, '--time-format', '%Y|%m|%d', '--overlap', 'skip']);
  expect(stdout).toMatch(/"category":"\\u\{9b\}2J".*Revenue +10.5\nDone: 2 rows read, 2 new events/s);
  const [, id] = /endcap import revert (\S+)/.exec(stdout);
  expect((await run(['import', 'list', '--key', service.key])).stdout).toMatch(
    new RegExp(
      `^${id} .* done +2024-03-01T00:00:00Z to 2024-03-03T00:00:00Z: 2 new events  "foreign.csv" by admin\n`,
    ),
  );
});

test('a second serve on the same data folder is refused', async () => {
  expect(await run(['serve'], { PORT: '0' })).toMatchObject({
    code: 1,
    output: expect.stringContaining('Another Endcap process'),
  });
});

test.each([
  [{ PORT: 'http' }, 'PORT'],
  [{ ENDCAP_FLUSH_SECONDS: '61' }, 'ENDCAP_FLUSH_SECONDS'],
  [{ ENDCAP_ADMIN_KEY: 'secret-but-short' }, 'ENDCAP_ADMIN_KEY'],
  [{ ENDCAP_TIME_ZONE: 'Mars/Base' }, 'ENDCAP_TIME_ZONE'],
  [
    { ENDCAP_DATABASE_URL: 'postgres://u:secret@127.0.0.1/db', ENDCAP_STORAGE_URL: 'file:/x' },
    'ENDCAP_DATABASE_URL',
  ],
  [{ ENDCAP_DATABASE_URL: 'mysql://u:secret@127.0.0.1/db' }, 'ENDCAP_STORAGE_URL'],
  [{ ENDCAP_STORAGE_URL: 's3://bucket' }, 'ENDCAP_STORAGE_URL'],
])('%j stops the start, by name and without its value', async (settings, name) => {
  const { code, output } = await run(['serve'], settings);
  expect([code, output.split(':')[1].trim()]).toEqual([1, name]);
  expect(output).not.toContain('secret');
});
