// Installs the committed code in empty folders, from `npm pack`'s tarball and from a git URL, and runs it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import { Api } from './support/api.ts';
import { walkMainPath } from './support/main-path.ts';
import { Child, ROOT, scratchFolder } from './support/processes.ts';

// A user's shell, without the Node 24 that npm scripts get.
const PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !folder.includes('node_modules'))
  .join(delimiter);
const userEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('npm_'))),
  PATH,
};
const run = (cwd, command, ...args) =>
  execFileSync(command, args, {
    cwd,
    env: userEnv,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  }).trim();

/** Types that had decayed to `any` would let these through. */
const MISTAKES = `import { createClient } from 'endcap/client';
const endcap = createClient({ url: '', key: '' });
// @ts-expect-error
await endcap.GET('/v1/nothing');
// @ts-expect-error
await endcap.GET('/v1/campaigns/{id}');
// @ts-expect-error
await endcap.POST('/v1/campaigns', { body: { name: 'a', publish: true } });
// @ts-expect-error
(await endcap.GET('/v1/campaigns')).data.items[0].nothing;
// @ts-expect-error
endcap.paginate('/v1/currency');
// @ts-expect-error
await endcap.follow('/v1/campaigns', {});
`;

/** Compiles the manual's example against the installed declarations, and runs it. */
function runClientExample(folder, url, key) {
  const page = readFileSync(join(ROOT, 'docs/client.md'), 'utf8');
  const [, example, output] = /```ts\n(.*?)```\s*```text\n(.*?)\n```/s.exec(page);
  writeFileSync(join(folder, 'example.mts'), example);
  writeFileSync(join(folder, 'mistakes.mts'), MISTAKES);
  const tsc = [join(ROOT, 'node_modules/typescript/bin/tsc'), '--strict', '--target', 'es2022'];
  const forNode = [
    '--module',
    'nodenext',
    '--lib',
    'es2022',
    '--types',
    'node',
    '--typeRoots',
    join(ROOT, 'node_modules/@types'),
  ];
  const forBrowsers = ['--module', 'preserve', '--lib', 'es2022,dom', '--noEmit'];
  execFileSync(process.execPath, [...tsc, ...forNode, 'example.mts', 'mistakes.mts'], {
    cwd: folder,
    stdio: 'inherit',
  });
  execFileSync(process.execPath, [...tsc, ...forBrowsers, 'mistakes.mts'], { cwd: folder, stdio: 'inherit' });
  assert.equal(run(folder, 'env', `ENDCAP_URL=${url}`, `ENDCAP_KEY=${key}`, 'node', 'example.mjs'), output);
}

async function installAndRun(folder, source) {
  mkdirSync(folder);
  run(folder, 'npm', 'install', '--prefix', '.', '--loglevel=error', '--prefer-offline', source);
  const child = new Child(join(folder, 'node_modules/.bin/endcap'), ['serve'], {
    cwd: folder,
    env: { PATH, PORT: '0' },
  });
  try {
    const [, key, url] = await child.waitFor(/Bearer (\S+)" (http:\/\/[^/]+)/);
    assert.equal((await walkMainPath([new Api(url, key)]))[0].spend, '0.5');
    runClientExample(folder, url, key);
  } finally {
    assert.equal(await child.stop(), 0, child.output);
  }
  console.log(
    `Installed from ${basename(folder)} on Node ${run(folder, 'node', '--version')}: feed, spend, reports, console and client work.`,
  );
}

const folder = scratchFolder();
try {
  const tarball = run(ROOT, 'npm', 'pack', '--pack-destination', folder).split('\n').at(-1);
  await installAndRun(join(folder, 'tarball'), join(folder, tarball));
  await installAndRun(join(folder, 'git'), `git+file://${ROOT}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
