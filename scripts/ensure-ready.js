// Installs and builds whatever is missing or stale, so that a fresh clone needs no other command.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const INSTALLED = 'node_modules/.endcap-lock';
const BUILT = 'dist/.built';

function npm(...args) {
  const { status } = spawnSync('npm', args, { stdio: ['ignore', process.stderr, process.stderr] });
  if (status !== 0) process.exit(status ?? 1);
}

function newestChange(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return Math.max(...[folder, ...paths].map((path) => statSync(path).mtimeMs));
}

const lock = readFileSync('package-lock.json', 'utf8');
if (!existsSync(INSTALLED) || readFileSync(INSTALLED, 'utf8') !== lock) {
  console.error('Installing the dependencies…');
  npm('ci', '--include=dev', '--include=optional');
  writeFileSync(INSTALLED, lock);
}

if (
  !existsSync(BUILT) ||
  statSync(BUILT).mtimeMs < Math.max(newestChange('src'), newestChange('libs'), statSync(INSTALLED).mtimeMs)
) {
  console.error('Building…');
  npm('run', '--silent', 'build');
  writeFileSync(BUILT, '');
}
