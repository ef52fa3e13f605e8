import { globSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { embeddedStoreSettings } from '../support/embedded-stores.ts';
import { defaultService, memoryMb, secondsOf, show } from './harness.ts';
import { addHistograms, load, percentileOf } from './load.ts';
import { describeTime, machineTicks, processorTimeByPart, withProcessorTime } from './processor-time.ts';
import { createBudgets, singleSpends } from './spend-traffic.ts';

/** Twice a second, notes how long ago as many spends had been accepted as the ledger now holds. */
function watchLedger(folder, countAccepted) {
  const database = new Database(join(folder, 'stores', 'sql.sqlite'), { readonly: true });
  const recorded = database
    .prepare('SELECT total(charges) FROM ledger_files WHERE retiredAt IS NULL')
    .pluck();
  const samples = [];
  let worstMs = 0;
  const sample = () => {
    const [now, charges] = [performance.now(), recorded.get()];
    samples.push({ at: now, accepted: countAccepted() });
    worstMs = Math.max(worstMs, now - (samples.findLast(({ accepted }) => accepted <= charges)?.at ?? 0));
  };
  sample();
  const timer = setInterval(sample, 500);
  return {
    takeWorstSeconds() {
      const seconds = worstMs / 1000;
      worstMs = 0;
      return seconds;
    },
    [Symbol.dispose]() {
      clearInterval(timer);
      database.close();
    },
  };
}

function journalMb(folder) {
  const paths = globSync([`${folder}/journal*`, `${folder}/journal*/*`]);
  return (
    paths.reduce((sum, path) => sum + (statSync(path, { throwIfNoEntry: false })?.size ?? 0), 0) / 2 ** 20
  );
}

function processorTimeOfAll(instances) {
  return Object.fromEntries(
    instances.flatMap(({ child, options: { role } }) =>
      Object.entries(processorTimeByPart(child.process.pid)).map(([part, time]) => [
        role === 'worker' ? `worker's ${part}` : part,
        time,
      ]),
    ),
  );
}

const totalMb = (pids, field) => pids.reduce((sum, pid) => sum + memoryMb(pid, field), 0);

/** `seconds` shortens each minute, for a trial. With two `processes`, one has the role `api` and the other `worker`. */
export async function run({ minutes = 10, seconds = 60, rate = 10_000, processes = 1 }) {
  await using service = await defaultService(undefined, { role: processes === 1 ? 'all' : 'api' });
  await using worker =
    processes === 1
      ? undefined
      : await defaultService(undefined, { role: 'worker', env: embeddedStoreSettings(service.folder) });
  const instances = worker ? [service, worker] : [service];
  await createBudgets(service);
  const { next, isGood } = singleSpends();
  let accepted = 0;
  const traffic = { next, isGood: (answer) => isGood(answer) && ++accepted > 0, rate, connections: 128 };
  const pids = instances.map(({ child }) => child.process.pid);
  const histograms = [];
  const held = await withProcessorTime(
    () => processorTimeOfAll(instances),
    async () => {
      using ledger = watchLedger(service.folder, () => accepted);
      await load(service.url, { ...traffic, seconds: 5 });
      for (let minute = 1; minute <= minutes; minute++) {
        const before = machineTicks();
        const { perSecond, p99, histogram } = await load(service.url, { ...traffic, seconds });
        const after = machineTicks();
        histograms.push(histogram);
        const figures = {
          'a second': perSecond,
          'p99 ms': p99,
          's that the ledger was behind at most': ledger.takeWorstSeconds(),
          'service MB': totalMb(pids, 'VmRSS'),
          'DuckDB MB': totalMb(
            instances.flatMap(({ child }) => Object.values(child.engines())),
            'VmRSS',
          ),
          'journal MB': journalMb(service.folder),
          'queued messages': await (worker ?? service).metric('queue_messages{queue="events"}'),
          '% of the processor taken by the host':
            (100 * (after.stolen - before.stolen)) / (after.all - before.all),
        };
        console.log(
          `  minute ${minute}: ${Object.entries(figures)
            .map(([name, value]) => `${Math.round(value)} ${name}`)
            .join(', ')}`,
        );
      }
    },
  );
  const overall = addHistograms(histograms);
  show(
    `Held at ${rate} a second: p50, p99 and p99.9, ms`,
    [0.5, 0.99, 0.999].map((share) => percentileOf(overall, share)).join(', '),
  );
  show('Processor time a spend, µs', describeTime(held, accepted));
  show('Peak memory of the service, MB', totalMb(pids, 'VmHWM'));
  show('Start after kill -9 with that journal, s', await secondsOf(() => service.restart('SIGKILL')));
}
