// Mixed traffic on a fleet, while its processes are killed or frozen, its clocks jump, and its stores fail. See docs/operations.md.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { until } from '../support/eventually.ts';
import { Random, times } from '../support/random.ts';
import { MYSQL_URL, Stack } from '../support/stack.ts';
import { faultsOf } from './faults.ts';
import { MET_DAMAGE, Traffic } from './traffic.ts';

const { values } = parseArgs({
  options: {
    minutes: { type: 'string', default: '10' },
    seed: { type: 'string', default: '1' },
    /** A pattern for the names of the faults to use. */
    faults: { type: 'string', default: '' },
  },
});
const seconds = Number(values.minutes) * 60;
const random = new Random(Number(values.seed));
assert.ok(MYSQL_URL, 'Run this with npm run soak, which starts MariaDB.');

const stack = await new Stack().start({
  faults: true,
  env: { ENDCAP_FLUSH_SECONDS: '2', ENDCAP_JOB_LEASE_SECONDS: '10', ENDCAP_DRAIN_SECONDS: '1' },
});
const mishaps = new Map();

try {
  const apis = await Promise.all(times(2, () => stack.serve({ role: 'api' })));
  const workers = await Promise.all(times(2, () => stack.serve({ role: 'worker' })));
  const traffic = new Traffic(apis, random, seconds);
  const kinds = Object.entries(faultsOf({ stack, apis, workers, traffic, random })).filter(([name]) =>
    new RegExp(values.faults).test(name),
  );
  const flows = await traffic.setUp(stack);
  const endsAt = performance.now() + seconds * 1000;
  const repeat = async (step, gapMs) => {
    for (let round = 0; performance.now() < endsAt; round++) await step(round).then(() => setTimeout(gapMs));
  };
  const mishap = (round) => {
    const [name, happen] = kinds[round % kinds.length];
    mishaps.set(name, (mishaps.get(name) ?? 0) + 1);
    return happen();
  };
  await Promise.all([
    repeat(mishap, 4000),
    ...flows.flatMap(({ step, clients }) => times(clients, () => repeat(step, 100))),
  ]);

  console.log(
    `${values.minutes} minutes, ${traffic.answers} answers: ${[...mishaps].map(([name, count]) => `${name} ×${count}`).join('; ')}`,
  );
  await until(
    () => stack.queueDepth('events'),
    (depth) => depth === 0,
  );
  for (const { check } of flows) console.log(`  ${await check(apis[0])}`);
  assert.deepEqual(traffic.surprises, []);
  await until(
    () => stack.sql("SELECT kind, status, error FROM jobs WHERE status <> 'done'"),
    (jobs) => jobs.every(({ kind, error }) => kind === 'report-queries' && MET_DAMAGE.test(error)),
  );
  assert.equal(await stack.queueDepth('events-dead-letters'), 0);
  console.log('The ledger holds.');
} catch (error) {
  for (const { child } of stack.instances)
    console.error(
      child.output
        .split('\n')
        .filter((line) => !line.includes('"info"'))
        .slice(-10)
        .join('\n'),
    );
  console.error(
    await stack.sql('SELECT kind, lane, status, runs, dueAt, state FROM jobs WHERE finishedAt IS NULL'),
  );
  console.error(error);
  process.exitCode = 1;
}
await stack.stop();
process.exit();
