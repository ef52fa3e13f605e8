// Database: mysql
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { Api } from '../support/api.ts';
import { walkMainPath } from '../support/main-path.ts';
import { ADMIN_KEY, ROOT, runEndcap, startEndcap } from '../support/processes.ts';
import { MYSQL_URL, useStack } from '../support/stack.ts';

const { services, volumes } = parse(readFileSync(join(ROOT, 'docker-compose.yml'), 'utf8'), { merge: true });
const stack = useStack({ s3: false, migrated: false });
const children = [];
let databaseUrl;
afterAll(() => Promise.all(children.map((child) => child.stop('SIGKILL'))));

const volumeAt = (service, path) =>
  service.volumes.find((volume) => volume.endsWith(`:${path}`))?.split(':')[0];

test('ports are on loopback, volumes are declared, and no two instances share a data folder', () => {
  const all = Object.values(services);
  expect(all.flatMap(({ ports = [] }) => ports)).toEqual([
    expect.stringMatching(/^127\.0\.0\.1:/),
    expect.stringMatching(/^127\.0\.0\.1:/),
  ]);
  expect(new Set(all.flatMap((service) => service.volumes.map((volume) => volume.split(':')[0])))).toEqual(
    new Set(Object.keys(volumes)),
  );
  const dataVolumes = all
    .filter(({ command }) => command?.[0] === 'serve')
    .map((service) => volumeAt(service, '/data'));
  expect(new Set(dataVolumes.filter(Boolean)).size).toBe(3);
});

test('the image’s user is a number that is not root’s, as runAsNonRoot requires', () => {
  expect(readFileSync(join(ROOT, 'Dockerfile'), 'utf8').match(/^USER .*/gm)).toEqual(['USER 1000:1000']);
});

/** The service's own settings, with this machine's stores and folders in place of the containers'. */
function envOf(service) {
  const { environment } = service;
  for (const name of ['ENDCAP_DATABASE_URL', 'AWS_ENDPOINT_URL_DYNAMODB', 'AWS_ENDPOINT_URL_SQS']) {
    expect(services).toHaveProperty(new URL(environment[name]).hostname);
  }
  return {
    ...Object.fromEntries(
      Object.entries(environment).map(([name, value]) => [name, stack.env[name] ?? value]),
    ),
    ENDCAP_DATABASE_URL: `${databaseUrl}_compose${new URL(environment.ENDCAP_DATABASE_URL).search}`,
    ENDCAP_RESOURCE_PREFIX: stack.name('compose'),
    ENDCAP_ADMIN_KEY: ADMIN_KEY,
    ENDCAP_STORAGE_URL: `file:${stack.folder}/${volumeAt(service, new URL(environment.ENDCAP_STORAGE_URL).pathname)}`,
    ENDCAP_DATA_DIR: `${stack.folder}/${volumeAt(service, '/data')}`,
    PORT: '0',
  };
}

test('its commands and settings, as plain processes, serve the main path', async () => {
  databaseUrl = MYSQL_URL ? await stack.newMysqlUser() : stack.env.ENDCAP_DATABASE_URL;
  if (MYSQL_URL)
    await stack.sql(`CREATE DATABASE ${stack.env.ENDCAP_DATABASE_URL.split('/').at(-1)}_compose`);
  expect(await runEndcap(services.migrate.command, { env: envOf(services.migrate) })).toMatchObject({
    code: 0,
  });
  const [first, second] = await Promise.all(
    ['api-1', 'api-2', 'worker'].map(async (name) => {
      const child = startEndcap(services[name].command, { env: envOf(services[name]) });
      children.push(child);
      return new Api((await child.waitFor(/"url":"([^"]+)"/))[1]);
    }),
  );
  expect(await walkMainPath([first, second])).toMatchObject([
    { campaignId: 'sale', clicks: 1, spend: '0.5' },
  ]);
});
