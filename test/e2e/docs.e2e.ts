import { execFile } from 'node:child_process';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { SETTING_NAMES } from '../../libs/runtime/settings.js';
import { EVENT_COLUMNS } from '../../src/events/fields/index.js';
import { ALL_STORES } from '../../src/deployment/index.js';
import { until } from '../support/eventually.ts';
import { ROOT } from '../support/processes.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack();
let service;
beforeAll(async () => {
  service = await stack.serve();
});

const read = (page) => readFileSync(join(ROOT, page), 'utf8');
const shellBlocks = (page) => [...read(page).matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);

test('the README’s curl lines, and those of the manual, work as pasted', async () => {
  const blocks = [
    'README.md',
    'docs/budgets.md',
    'docs/ledger.md',
    'docs/analytics.md',
    'docs/privacy.md',
    'docs/advertisers.md',
  ]
    .flatMap(shellBlocks)
    .filter((block) => block.includes('curl '));
  const [variables, ...lines] = blocks.join('').replace('http://127.0.0.1:3000', service.url).split('\n');
  let output = '';
  let ID = '';
  // Where a reader would sleep, this waits for the service to have nothing left to do.
  for (const step of lines.join('\n').split(/^sleep \d+$/m)) {
    const { stdout } = await promisify(execFile)('bash', ['-ec', `${variables}\n${step}\necho; echo "$ID"`], {
      env: { PATH: process.env.PATH, KEY: service.key, ID },
    });
    output += stdout;
    ID = stdout.split('\n').at(-2);
    await service.flush();
    await until(
      async () =>
        (await stack.sql("SELECT id FROM jobs WHERE status <> 'done'")).length +
          (await stack.queueDepth('events')) ===
        0,
    );
    await service.read('/v1/campaigns/sale/audience/imports');
  }
  expect(output).not.toContain('"code":');
  expect(output).toMatch(
    /"items":\[\{"id":"sale".*"accepted".*"processed".*"campaignId":"sale".*"spend":"0.25"/s,
  );
});

test('the manual names every setting, metric and event column', async () => {
  for (const setting of SETTING_NAMES) expect(read('docs/configuration.md')).toContain(`\`${setting}\``);
  const metrics = [...(await service.get('/metrics')).text.matchAll(/^# TYPE endcap_(\w+)/gm)].map(
    ([, name]) => name,
  );
  const isNamed = (name) =>
    read('docs/operations.md').includes(`\`${name}\``) || read('docs/alerts.yml').includes(`endcap_${name}`);
  expect(metrics.filter((name) => !isNamed(name))).toEqual([]);
  const columns = Object.entries(EVENT_COLUMNS).map(
    ([name, type]) => `${name} ${type === 'BIGINT' ? 'bigint' : 'string'}`,
  );
  expect(read('docs/analytics.md').replace(/\s+/g, ' ')).toContain(columns.join(', '));
});

test('every metric that an alert reads has a sample before anything has gone wrong', async () => {
  const expressions = parse(read('docs/alerts.yml')).groups.flatMap(({ rules }) =>
    rules.map(({ expr }) => expr),
  );
  const named = String(expressions).match(/(?<!:)endcap_\w+/g);
  expect(named).toContain('endcap_queue_messages');
  await service.feed('u1');
  await until(() => service.metric('task_seconds_count{task="measure-events"}'));
  const { text } = await service.get('/metrics');
  expect(named.filter((name) => !new RegExp(`^${name}[ {]`, 'm').test(text))).toEqual([]);
});

test('the IAM policy names each table and queue exactly', () => {
  const tables = ALL_STORES.flatMap(({ dynamoTables }) => dynamoTables?.(0) ?? []);
  const tableArn = (name) => `arn:aws:dynamodb:REGION:ACCOUNT:table/RESOURCES-${name.replace(/\d/g, '?')}`;
  const tableArns = tables.map(({ name }) => tableArn(name));
  const indexArns = tables
    .filter((table) => table.localIndexes ?? table.globalIndexes)
    .map(({ name }) => `${tableArn(name)}/index/*`);
  const queueArns = ALL_STORES.flatMap(({ queues = [] }) => queues).map(
    (name) => `arn:aws:sqs:REGION:ACCOUNT:RESOURCES-${name}`,
  );
  const { Statement } = JSON.parse(read('docs/iam-policy.json'));
  const resourcesOf = (action) => new Set(Statement.find(({ Action }) => Action.includes(action)).Resource);
  expect(resourcesOf('dynamodb:Query')).toEqual(new Set([...tableArns, ...indexArns]));
  expect(resourcesOf('sqs:SendMessage')).toEqual(new Set(queueArns));
  expect(resourcesOf('sqs:CreateQueue')).toEqual(new Set([...tableArns, ...queueArns]));
  // IAM's limit for a managed policy.
  expect(JSON.stringify(Statement).length).toBeLessThan(6000);
});

test('links between the pages lead somewhere', () => {
  const pages = [
    'README.md',
    'CHANGELOG.md',
    'CONTRIBUTING.md',
    ...readdirSync(join(ROOT, 'docs'))
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title.toLowerCase().replaceAll('`', '').replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)]
      .map(([, file, anchor]) => [file ? join(dirname(page), file) : page, anchor])
      .filter(
        ([target, anchor]) =>
          !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
      ),
  );
  expect(broken).toEqual([]);
});
