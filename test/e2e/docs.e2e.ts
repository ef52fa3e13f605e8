import { execFile } from 'node:child_process';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { SETTING_NAMES } from '../../libs/runtime/settings.js';
import { EVENT_COLUMNS } from '../../src/events/files/layout.js';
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
  const blocks = ['README.md', 'docs/budgets.md', 'docs/ledger.md', 'docs/analytics.md', 'docs/privacy.md']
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
  expect(metrics.filter((name) => !read('docs/operations.md').includes(`\`${name}\``))).toEqual([]);
  const columns = Object.entries(EVENT_COLUMNS).map(
    ([name, type]) => `${name} ${type === 'BIGINT' ? 'bigint' : 'string'}`,
  );
  expect(read('docs/analytics.md').replace(/\s+/g, ' ')).toContain(columns.join(', '));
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
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) => title.toLowerCase().replaceAll(' ', '-'));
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
