// Mixed traffic on a fleet, while its processes are killed and its stores go away. See docs/operations.md.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { until } from '../support/eventually.ts';
import { Random, times } from '../support/random.ts';
import { MYSQL_URL, Stack } from '../support/stack.ts';
import { Traffic } from './traffic.ts';

const { values } = parseArgs({
  options: { minutes: { type: 'string', default: '10' }, seed: { type: 'string', default: '1' } },
});
const seconds = Number(values.minutes) * 60;
const random = new Random(Number(values.seed));
assert.ok(MYSQL_URL, 'Run this with npm run soak, which starts MariaDB.');

const stack = await new Stack().start({
  faults: true,
  env: { ENDCAP_FLUSH_SECONDS: '2', ENDCAP_JOB_LEASE_SECONDS: '10', ENDCAP_DRAIN_SECONDS: '1' },
});
const mishaps = new Map();

async function away(proxy) {
  proxy.goDown();
  await setTimeout(random.int(4000, 15_000));
  proxy.heal();
}

async function flaky(proxy) {
  proxy.rule = () =>
    random.chance(0.25) ? random.pick(['lose-request', 'lose-reply', 'lose-reply', 'hang']) : undefined;
  await setTimeout(8000);
  proxy.heal();
}

try {
  const apis = await Promise.all(times(2, () => stack.serve({ role: 'api' })));
  const workers = await Promise.all(times(2, () => stack.serve({ role: 'worker' })));
  const { sql, dynamodb, sqs, s3 } = stack.proxies;
  const restart = async (instances, signal) => {
    const instance = random.pick(instances);
    assert.equal(
      await instance.stop(signal),
      signal === 'SIGTERM' ? 0 : signal,
      instance.child.output.slice(-2000),
    );
    await instance.start();
  };
  const startCopy = async () => {
    const { child, options } = random.pick(apis);
    const ENDCAP_DATA_DIR = join(stack.folder, `copy-${stack.now()}`);
    child.process.kill('SIGSTOP');
    execFileSync('cp', ['-a', options.env.ENDCAP_DATA_DIR, ENDCAP_DATA_DIR]);
    child.process.kill('SIGCONT');
    assert.match(
      (await stack.run(['serve', '--role', 'api'], { ENDCAP_DATA_DIR, PORT: '0' })).output,
      /is a copy/,
    );
  };
  const kinds = Object.entries({
    'data folder copied': startCopy,
    'clocks 16 minutes on, so that instances forget ids': () => stack.setClock(stack.now() + 16 * 60_000),
    'API instance killed': () => restart(apis, 'SIGKILL'),
    'SQL away': () => away(sql),
    'worker killed': () => restart(workers, 'SIGKILL'),
    'DynamoDB away': () => away(dynamodb),
    'process stopped': () => restart([...apis, ...workers], 'SIGTERM'),
    'SQS away': () => away(sqs),
    'S3 away': () => away(s3),
    'DynamoDB and SQS losing calls, and a kill': () =>
      Promise.all([
        flaky(dynamodb),
        flaky(sqs),
        setTimeout(3000).then(() => restart([...apis, ...workers], 'SIGKILL')),
      ]),
  });

  const traffic = new Traffic(apis, random, seconds);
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
    (jobs) => jobs.length === 0,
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
  console.error(error);
  process.exitCode = 1;
}
await stack.stop();
process.exit();
