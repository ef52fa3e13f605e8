// Release 0.1.0 left no mark in its tables, queues or data folders, so they are judged by what they hold.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Api } from '../support/api.ts';
import { agreeOn } from '../support/money.ts';
import { ADMIN_KEY, ROOT, startEndcap } from '../support/processes.ts';
import { RELEASES, releaseFolder } from '../support/release.ts';
import { MYSQL_URL, useStack } from '../support/stack.ts';

const stack = useStack();
const children = [];
let shop, other;

const firstRelease = () => releaseFolder(RELEASES['0.1.0']);

function launch(program, args, env) {
  const settings = { ...stack.env, PORT: '0', ENDCAP_ADMIN_KEY: ADMIN_KEY, ...env };
  const child = startEndcap(args, { root: program, env: settings });
  children.push(child);
  return child;
}

async function run(program, command, env) {
  const child = launch(program, [command].flat(), env);
  return { code: await child.ended, output: child.output };
}

async function serve(program, env) {
  const child = launch(program, ['serve'], env);
  return { child, api: new Api((await child.waitFor(/"url":"([^"]+)"/))[1]) };
}

async function settingsOf(name) {
  if (MYSQL_URL) await stack.sql(`CREATE DATABASE IF NOT EXISTS ${name}_${process.pid}`);
  const path = join(stack.folder, name);
  return {
    ENDCAP_DATABASE_URL: MYSQL_URL ? `${MYSQL_URL}/${name}_${process.pid}` : `sqlite:${path}.sqlite`,
    ENDCAP_RESOURCE_PREFIX: name,
    ENDCAP_STORAGE_URL: pathToFileURL(`${path}-files`).href,
    ENDCAP_DATA_DIR: `${path}-data`,
  };
}

/** A deployment of the release, whose one campaign has its name, a list and some spend. */
async function released(name) {
  const env = await settingsOf(name);
  await run(firstRelease(), 'migrate', env);
  const { child, api } = await serve(firstRelease(), env);
  await api.campaign(name, { targeted: true, budget: { total: '10' } });
  await api.importList(name, ['u1']);
  await api.spendUntilDecided(name, 's1', '1');
  await child.stop();
  return env;
}

async function expectRefusal(command, env, message) {
  expect(await run(ROOT, command, env)).toMatchObject({ code: 1, output: expect.stringMatching(message) });
}

beforeAll(async () => {
  firstRelease();
  [shop, other] = await Promise.all([released('shop'), released('other')]);
}, 900_000);

afterEach(() => Promise.all(children.splice(0).map((child) => child.stop('SIGKILL'))));

test("an empty database is refused with the release's tables", async () => {
  const env = { ...(await settingsOf('empty')), ENDCAP_RESOURCE_PREFIX: 'other' };
  await expectRefusal('migrate', env, /another database has used .*other-targeting.*other-budgets/);
});

test("a new deployment is refused the release's data folder, even with a campaign of the same id", async () => {
  const env = await settingsOf('fresh');
  await run(ROOT, 'migrate', env);
  await (await serve(ROOT, env)).api.campaign('other');
  await expectRefusal('serve', { ...env, ENDCAP_DATA_DIR: other.ENDCAP_DATA_DIR }, /ENDCAP_DATA_DIR: /);
});

test("the release's database is refused with any stores but its own, and then upgrades with those", async () => {
  await run(firstRelease(), 'migrate', await settingsOf('idle'));
  const refuses = (wrong, message) => expectRefusal('migrate', { ...shop, ...wrong }, message);
  await refuses({ ENDCAP_RESOURCE_PREFIX: 'other' }, /another database has used .*other-budgets/);
  await refuses({ ENDCAP_RESOURCE_PREFIX: 'absent' }, /data is missing from .*absent-budgets/);
  await refuses({ ENDCAP_RESOURCE_PREFIX: 'idle' }, /data is missing from .*idle-targeting/);
  await refuses(
    { ENDCAP_STORAGE_URL: other.ENDCAP_STORAGE_URL },
    /another database has used the file storage/,
  );
  await refuses({ ENDCAP_STORAGE_URL: `${shop.ENDCAP_STORAGE_URL}-absent` }, /missing from the file storage/);
  await expectRefusal('serve', shop, /Run `endcap migrate`/);

  expect(await run(ROOT, 'migrate', shop)).toMatchObject({ code: 0 });
  await expectRefusal('serve', { ...shop, ENDCAP_DATA_DIR: other.ENDCAP_DATA_DIR }, /ENDCAP_DATA_DIR: /);
  const { api } = await serve(ROOT, shop);
  expect(await api.feed('u1')).toEqual(['shop']);
  expect(await api.budget('shop')).toMatchObject({ total: '10', spent: '1' });
});

test("the release's stores and journal are exported as they are, and upgraded by the restore", async () => {
  const env = await released('pilot');
  const crashed = await serve(firstRelease(), { ...env, ENDCAP_FLUSH_SECONDS: '60' });
  await crashed.api.spendUntilDecided('pilot', 's2', '2');
  await crashed.child.stop('SIGKILL');
  const folder = join(stack.folder, 'export');
  await expectRefusal(['export', folder], { ...env, ENDCAP_RESOURCE_PREFIX: 'absent' }, /data is missing/);
  expect(await run(ROOT, ['export', folder], env)).toMatchObject({ code: 0 });

  const moved = await settingsOf('moved');
  expect(await run(ROOT, ['restore', folder], moved)).toMatchObject({ code: 0 });
  const { api } = await serve(ROOT, moved);
  expect(await api.feed('u1')).toEqual(['pilot']);
  await agreeOn(api, 'pilot', '3');
  expect(await api.budget('pilot')).toMatchObject({ leased: '0', unconfirmed: '0' });
  // The release would refuse a database or a journal that the export had upgraded.
  expect(await (await serve(firstRelease(), env)).api.feed('u1')).toEqual(['pilot']);
}, 300_000);
