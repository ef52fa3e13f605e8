// Installs and builds whatever is missing or stale, so that a fresh clone needs no other command.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const BUILT = 'dist/.built';

function npm(...args) {
  // Standard output belongs to the command that follows, and to `npm pack`.
  const { status } = spawnSync('npm', args, { stdio: ['ignore', process.stderr, process.stderr] });
  if (status !== 0) process.exit(status ?? 1);
}

function packagesIn(lockFile) {
  return existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, 'utf8')).packages : {};
}

function newestChange(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return Math.max(...[folder, ...paths].map((path) => statSync(path).mtimeMs));
}

const installed = packagesIn('node_modules/.package-lock.json');
const isInstalled = ([path, { version, optional }]) =>
  path === '' || optional || installed[path]?.version === version;
if (!Object.entries(packagesIn('package-lock.json')).every(isInstalled)) {
  console.error('Installing the dependencies…');
  // No dependency needs its install script. --no-global and --no-dry-run undo what an outer npm may pass down.
  npm('ci', '--ignore-scripts', '--include=dev', '--include=optional', '--no-global', '--no-dry-run');
}

const changedAt = Math.max(newestChange('src'), newestChange('libs'), statSync('docs/openapi.json').mtimeMs);
if (!existsSync(BUILT) || statSync(BUILT).mtimeMs < changedAt) {
  console.error('Building…');
  npm('run', '--silent', 'build');
  writeFileSync(BUILT, '');
}
