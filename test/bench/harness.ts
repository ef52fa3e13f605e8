import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { embeddedStoreSettings } from '../support/embedded-stores.ts';
import { Instance } from '../support/instance.ts';
import { Child, scratchFolder } from '../support/processes.ts';

export function show(label, value) {
  const text =
    typeof value === 'number' ? value.toLocaleString('en-US', { maximumSignificantDigits: 3 }) : value;
  console.log(`  ${label.padEnd(64)} ${text}`);
}

export async function secondsOf(work) {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

/** Each subject's median result, by `figureOf`. The order turns round each time, so that a drifting machine favours none. */
export async function inTurns(subjects, rounds, measure, figureOf = Number) {
  const results = subjects.map(() => []);
  const order = [...subjects.keys()];
  for (let round = 0; round < rounds; round++, order.reverse())
    for (const index of order) results[index].push(await measure(subjects[index]));
  return results.map((each) => each.toSorted((a, b) => figureOf(a) - figureOf(b))[rounds >> 1]);
}

/** `VmRSS` is now, and `VmHWM` the peak. Linux only. */
export function memoryMb(pid, field = 'VmHWM') {
  return (
    Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024
  );
}

/** `endcap serve` on embedded stores with default settings. Its folder is deleted with it. */
export async function defaultService(folder = scratchFolder(), options = {}) {
  // BENCH_PROFILE=folder writes a CPU profile there.
  const nodeArgs = process.env.BENCH_PROFILE
    ? ['--cpu-prof', `--cpu-prof-dir=${process.env.BENCH_PROFILE}`]
    : [];
  const service = await new Instance({
    nodeArgs,
    ...options,
    env: { ENDCAP_DATA_DIR: folder, ...options.env },
  }).start();
  return Object.assign(service, {
    folder,
    async [Symbol.asyncDispose]() {
      await service.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  });
}

/** The bare handlers that the product is compared with, on the service's own DynamoDB. */
export async function baselineServer({ folder }) {
  const env = embeddedStoreSettings(folder);
  const child = new Child(process.execPath, [join(import.meta.dirname, 'baseline-server.ts')], { env });
  const [url] = await child.waitFor(/http:\S+/);
  return { url, [Symbol.asyncDispose]: () => child.stop('SIGKILL') };
}
