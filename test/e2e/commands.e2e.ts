import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Api } from '../support/api.ts';
import { eventually } from '../support/eventually.ts';
import { Instance } from '../support/instance.ts';
import { runEndcap, scratchFolder } from '../support/processes.ts';

const folder = scratchFolder();
const env = { ENDCAP_DATA_DIR: join(folder, 'data'), ENDCAP_ADMIN_KEY: '' };
const service = new Instance({ env });
const run = (args, more = {}) =>
  runEndcap(args, { env: { ...env, PORT: new URL(service.url).port, ...more } });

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
  const file = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));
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
