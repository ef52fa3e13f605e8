// Endcap and the Redis service take turns. Each turn has fresh processes, so that neither works in the other's time.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Child, scratchFolder } from '../support/processes.ts';
import { listen } from '../support/proxies.ts';
import { defaultService, inTurns, show } from './harness.ts';
import { load } from './load.ts';
import { describeTime, processorTimeByPart, processorTimeOf, withProcessorTime } from './processor-time.ts';
import { CAMPAIGN_IDS, CAPS, createBudgets, singleSpends, spendBatches } from './spend-traffic.ts';

const BATCH_SIZE = 1000;

async function startRedis(running) {
  const folder = running.adopt(scratchFolder(), (path) => rmSync(path, { recursive: true, force: true }));
  const probe = createServer();
  const port = await listen(probe);
  await once(probe.close(), 'close');
  // Every write is synced before its reply. Snapshots and rewrites of the log would only slow it down.
  const settings = { appendonly: 'yes', appendfsync: 'always', save: '', 'auto-aof-rewrite-percentage': 0 };
  const args = Object.entries({ bind: '127.0.0.1', port, dir: folder, ...settings });
  const redis = new Child(
    'redis-server',
    args.flatMap(([name, value]) => [`--${name}`, String(value)]),
  );
  running.defer(() => redis.stop('SIGKILL'));
  await redis.waitFor(/Ready to accept connections/);
  return { port, pid: redis.process.pid };
}

async function peer(running) {
  const redis = await startRedis(running);
  const server = new Child(process.execPath, [join(import.meta.dirname, 'peer-server.ts'), redis.port]);
  running.defer(() => server.stop('SIGKILL'));
  const [url] = await server.waitFor(/http:\S+/);
  for (const id of CAMPAIGN_IDS) await fetch(`${url}/caps/${id}/${CAPS.daily}`, { method: 'PUT' });
  const readTime = () => ({ Node: processorTimeOf(server.process.pid), Redis: processorTimeOf(redis.pid) });
  return { url, readTime };
}

const endcap = (role) => async (running) => {
  const env = { ENDCAP_SPEND_DURABILITY: 'disk' };
  const service = running.use(await defaultService(undefined, { role, env }));
  // A clean stop would first send all that the outbox holds.
  running.defer(() => service.stop('SIGKILL'));
  await createBudgets(service);
  return {
    url: service.url,
    readTime: () => processorTimeByPart(service.child.process.pid),
    readUnsent: () => service.metric('journal_backlog_spends'),
  };
};

async function compare(label, subjects, { spendsEach, rounds, ...traffic }) {
  const measure = async (start) => {
    await using running = new AsyncDisposableStack();
    const { url, readTime, readUnsent } = await start(running);
    await load(url, { ...traffic, seconds: traffic.seconds / 2 });
    const result = await withProcessorTime(readTime, () => load(url, traffic));
    return { ...result, unsent: await readUnsent?.() };
  };
  const results = await inTurns(Object.values(subjects), rounds, measure, ({ perSecond }) => perSecond);
  for (const [index, name] of Object.keys(subjects).entries()) {
    const result = results[index];
    show(`${label}, ${name}`, result.perSecond * spendsEach);
    if (index > 0) show('  times the peer', result.perSecond / results[0].perSecond);
    show('  p50 and p99 of a request, ms', `${result.p50}, ${result.p99}`);
    show('  processor time a spend, µs', describeTime(result, result.count * spendsEach));
    if (index > 0) show('  left in the outbox', result.unsent);
  }
}

export async function run({ seconds = 8, rounds = 3 }) {
  const subjects = { 'the peer': peer, 'role api with disk': endcap('api'), 'role all': endcap('all') };
  await compare('Single spends a second', subjects, {
    ...singleSpends(),
    spendsEach: 1,
    connections: 128,
    seconds,
    rounds,
  });
  await compare('Spends a second in batches of 1,000', subjects, {
    ...spendBatches(BATCH_SIZE),
    spendsEach: BATCH_SIZE,
    connections: 4,
    seconds: seconds / 2,
    rounds,
  });
}
