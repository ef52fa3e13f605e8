import { statSync } from 'node:fs';
import { join } from 'node:path';
import { defaultService, memoryMb, secondsOf, show } from './harness.ts';
import { load, percentileOf } from './load.ts';
import { createBudgets, singleSpends } from './spend-traffic.ts';

export async function run({ minutes = 10, rate = 10_000 }) {
  await using service = await defaultService();
  await createBudgets(service);
  await load(service.url, { ...singleSpends(), seconds: 5 });
  const { pid } = service.child.process;
  let overall;
  for (let minute = 1; minute <= minutes; minute++) {
    const { perSecond, p99, histogram } = await load(service.url, {
      ...singleSpends(),
      seconds: 60,
      rate,
      connections: 128,
    });
    overall = histogram.map((count, index) => count + (overall?.[index] ?? 0));
    const figures = {
      'a second': perSecond,
      'p99 ms': p99,
      'service MB': memoryMb(pid, 'VmRSS'),
      'DuckDB MB': Object.values(service.child.engines()).reduce(
        (sum, engine) => sum + memoryMb(engine, 'VmRSS'),
        0,
      ),
      'journal MB': statSync(join(service.folder, 'journal.sqlite')).size / 2 ** 20,
      'queued messages': await service.metric('queue_messages{queue="events"}'),
    };
    console.log(
      `  minute ${minute}: ${Object.entries(figures)
        .map(([name, value]) => `${Math.round(value)} ${name}`)
        .join(', ')}`,
    );
  }
  show(
    `Held at ${rate} a second: p50, p99 and p99.9, ms`,
    [0.5, 0.99, 0.999].map((share) => percentileOf(overall, share)).join(', '),
  );
  show('Peak memory of the service, MB', memoryMb(pid));
  show('Start after kill -9 with that journal, s', await secondsOf(() => service.restart('SIGKILL')));
}
