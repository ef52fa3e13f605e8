import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync } from 'node:fs';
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

/** Only under jest: the benchmarks and the soak start the service as a user does. */
const QUICK_START = process.env.JEST_WORKER_ID
  ? ['--import', new URL('resolution-cache.js', import.meta.url).href]
  : [];

export function scratchFolder() {
  return mkdtempSync(join(tmpdir(), 'endcap-test-'));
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

export function startEndcap(args, options = {}) {
  return new Child(
    process.execPath,
    [...QUICK_START, ...(options.nodeArgs ?? []), join(options.root ?? ROOT, 'bin/endcap.js'), ...args],
    options,
  );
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
