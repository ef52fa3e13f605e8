// Installs the committed code in empty folders, from `npm pack`'s tarball and from a git URL, and runs it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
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
  } finally {
    assert.equal(await child.stop(), 0, child.output);
  }
  console.log(
    `Installed from ${basename(folder)} on Node ${run(folder, 'node', '--version')}: feed, spend, reports and console work.`,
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
