import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './processes.ts';

export const RELEASES = { '0.1.0': '99f6d20', '0.2.0': '76fdae0' };
/** The latest release, which benchmarks compare with. */
export const RELEASED_COMMIT = RELEASES['0.2.0'];

/** Out of reach of git, jest and the linters. Node also finds this checkout's packages from there. */
const CACHE = join(ROOT, 'node_modules/.cache/endcap-releases');

/** The folder of a released commit, built from git history on first use. Its program is `bin/endcap.js`. */
export function releaseFolder(commit = RELEASED_COMMIT) {
  const folder = join(CACHE, commit);
  if (existsSync(folder) && hasItsPackages(folder)) return folder;
  mkdirSync(CACHE, { recursive: true });
  // Renamed once it is whole, so that an interrupted build is never taken for a finished one.
  const draft = mkdtempSync(`${folder}-`);
  try {
    checkOut(commit, draft);
    const npm = (...args) => execFileSync('npm', args, { cwd: draft, stdio: ['ignore', 2, 2] });
    if (!hasItsPackages(draft)) npm('ci', '--ignore-scripts', '--include=dev', '--include=optional');
    npm('run', '--silent', 'build');
    rmSync(folder, { recursive: true, force: true });
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

function checkOut(commit, folder) {
  const archive = join(folder, 'source.tar');
  try {
    execFileSync('git', ['archive', `--output=${archive}`, commit], { cwd: ROOT });
  } catch (cause) {
    throw new Error(`Cannot read commit ${commit}. In a shallow clone, run: git fetch --unshallow`, {
      cause,
    });
  }
  execFileSync('tar', ['-xf', archive], { cwd: folder });
  rmSync(archive);
}

/** A release runs on the versions that it locked: this checkout's while they are the same, or else its own. */
function hasItsPackages(folder) {
  if (existsSync(join(folder, 'node_modules/.package-lock.json'))) return true;
  const packagesIn = (lockFile) => JSON.parse(readFileSync(lockFile, 'utf8')).packages;
  const installed = packagesIn(join(ROOT, 'node_modules/.package-lock.json'));
  return Object.entries(packagesIn(join(folder, 'package-lock.json'))).every(
    ([path, { version, optional }]) =>
      path === '' || (installed[path] === undefined ? optional : installed[path].version === version),
  );
}
