// Spend that is answered only once it is in the queue, with the queue as far away as a real one.
import { rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { scratchFolder, startEndcap } from '../support/processes.ts';
import { listen } from '../support/proxies.ts';
import { defaultService, memoryMb, show } from './harness.ts';
import { load } from './load.ts';
import { describeTime, processorTimeByPart, processorTimeOf, withProcessorTime } from './processor-time.ts';
import { createBudgets, singleSpends } from './spend-traffic.ts';

/** Holds back the bytes of each request to SQS, and counts the sends. It parses nothing, so that it costs little. */
async function delayingProxy(target, delayMs) {
  const proxy = { sends: 0, [Symbol.dispose]: () => server.close() };
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: Number(new URL(target).port), host: '127.0.0.1', noDelay: true });
    client.on('data', (bytes) => {
      if (bytes.subarray(0, 2000).includes('AmazonSQS.SendMessage')) proxy.sends++;
      setTimeout(() => upstream.write(bytes), delayMs);
    });
    upstream.pipe(client);
    client.on('error', () => undefined).on('close', () => upstream.destroy());
    upstream.on('error', () => client.destroy());
  });
  return Object.assign(proxy, { url: `http://127.0.0.1:${await listen(server)}` });
}

export async function run({ seconds = 20, rate = 10_000, latency = 20 }) {
  await using running = new AsyncDisposableStack();
  const folder = running.adopt(scratchFolder(), (path) => rmSync(path, { recursive: true, force: true }));
  const stores = startEndcap(['local'], { env: { ENDCAP_DATA_DIR: folder } });
  running.defer(() => stores.stop());
  await stores.waitFor(/^ready$/m);
  const env = Object.fromEntries(stores.stdout.matchAll(/^(\w+)=(.*)$/gm).map(([, ...setting]) => setting));
  const proxy = running.use(await delayingProxy(env.AWS_ENDPOINT_URL_SQS, latency));
  const service = running.use(
    await defaultService(undefined, {
      role: 'api',
      env: { ...env, AWS_ENDPOINT_URL_SQS: proxy.url, ENDCAP_SPEND_DURABILITY: 'queue' },
    }),
  );
  await createBudgets(service);

  // A connection carries one request at a time, so these are enough until answers take 80 ms longer than a send.
  const traffic = { ...singleSpends(), rate, connections: Math.ceil((rate * (latency + 80)) / 1000) };
  await load(service.url, { ...traffic, seconds: Math.min(seconds, 8) });
  const sendsBefore = proxy.sends;
  const result = await withProcessorTime(
    () => ({
      ...processorTimeByPart(service.child.process.pid),
      'the stand-ins': processorTimeOf(stores.process.pid),
    }),
    () => load(service.url, { ...traffic, seconds }),
  );
  show(`Role api with queue and ${latency} ms added to each send: spends a second`, result.perSecond);
  show('  p50 and p99, ms', `${result.p50}, ${result.p99}`);
  show('  sends a second', (proxy.sends - sendsBefore) / seconds);
  show('  peak memory of the service, MB', memoryMb(service.child.process.pid));
  show('  processor time a spend, µs', describeTime(result, result.count));
}
