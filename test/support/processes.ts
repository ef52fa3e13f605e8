import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { eventually } from './eventually.ts';

export const ROOT = resolve(import.meta.dirname, '../..');
export const ADMIN_KEY = 'admin-key-for-tests-0123456789';

/** Nothing of the developer's own settings gets in, and nothing can reach beyond loopback. */
const SAFE_ENV = {
  PATH: process.env.PATH,
  NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:9',
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: 'dummy',
  AWS_SECRET_ACCESS_KEY: 'dummy',
};

/** The savings below are for jest alone. The benchmarks and the soak run the service as a user does. */
const IS_JEST = process.env.JEST_WORKER_ID !== undefined;

/** A test's process ends too soon to gain from optimising all but its hottest code, or from tidying its heap. */
const SHORT_LIFE_FLAGS = [
  '--invocation-count-for-maglev=5000',
  '--invocation-count-for-turbofan=30000',
  '--liftoff-only',
  '--min-semi-space-size=16',
  '--initial-old-space-size=128',
  '--single-threaded-gc',
  '--no-memory-reducer',
];
const QUICK_START = [...SHORT_LIFE_FLAGS, '--import', new URL('resolution-cache.js', import.meta.url).href];

/** Settings under which the service is a later release, with one more field of events and one more metric. */
export const NEWER_RELEASE = {
  NODE_OPTIONS: `--import=${new URL('newer-release.js', import.meta.url).href}`,
};

const MEMORY_FOLDER = '/dev/shm';
const ROOM_FOR_TESTS_BYTES = 8 * 2 ** 30;

function hasRoomInMemory() {
  if (!existsSync(MEMORY_FOLDER)) return false;
  const { bavail, bsize } = statfsSync(MEMORY_FOLDER);
  return bavail * bsize >= ROOM_FOR_TESTS_BYTES;
}

/** In memory if there is room, where a sync costs nothing. Tests kill processes, and never the machine. */
export function scratchFolder() {
  return mkdtempSync(join(IS_JEST && hasRoomInMemory() ? MEMORY_FOLDER : tmpdir(), 'endcap-test-'));
}

/** A program under test, with all that it has printed. */
export class Child {
  stdout = '';
  output = '';
  exited = false;
  process;
  /** The exit code, or the name of the signal. */
  ended;

  constructor(command, args, { env = {}, cwd = ROOT } = {}) {
    this.process = spawn(command, args, {
      cwd,
      env: { ...SAFE_ENV, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.process.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    for (const stream of [this.process.stdout, this.process.stderr])
      stream.on('data', (text) => (this.output += text));
    this.ended = once(this.process, 'close').then(([code, signal]) => {
      this.exited = true;
      return code ?? signal;
    });
  }

  async waitFor(pattern, timeoutMs = 90_000) {
    await eventually(() => {
      if (!pattern.test(this.output) && !this.exited)
        throw new Error(`Waiting for ${pattern} in:\n${this.output}`);
    }, timeoutMs);
    const match = pattern.exec(this.output);
    if (match === null) throw new Error(`It ended before printing ${pattern}:\n${this.output}`);
    return match;
  }

  stop(signal = 'SIGTERM') {
    this.process.kill(signal);
    return this.ended;
  }

  engines() {
    return enginesOf(this.process.pid);
  }
}

/** A test that measures the process's memory passes `usualHeap`, to have it collect garbage as it does for users. */
export function startEndcap(args, { root = ROOT, nodeArgs = [], usualHeap = false, ...options } = {}) {
  const quickStart = IS_JEST && !usualHeap ? QUICK_START : [];
  return new Child(
    process.execPath,
    [...quickStart, ...nodeArgs, join(root, 'bin/endcap.js'), ...args],
    options,
  );
}

export function startStandIns(folder) {
  const script = join(ROOT, 'test/support/stand-ins.js');
  return new Child(process.execPath, [...(IS_JEST ? SHORT_LIFE_FLAGS : []), script, folder]);
}

export async function runEndcap(args, options) {
  const child = startEndcap(args, options);
  return { code: await child.ended, stdout: child.stdout, output: child.output };
}

/** The ids of the DuckDB processes that a process has started, by their names. Linux only. */
export function enginesOf(pid) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
  return Object.fromEntries(
    children.map((id) => [readFileSync(`/proc/${id}/cmdline`, 'utf8').split('\0').at(-2), Number(id)]),
  );
}
