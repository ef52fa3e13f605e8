import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { until } from '../support/eventually.ts';
import { unreadQueue } from '../support/proxies.ts';
import { MAX_WAIT_MS } from './waiting.ts';

const DAY_MS = 86_400_000;
/** Longer than a lease on work, so that another worker has taken over by the time that the first wakes up. */
const STALL_MS = 13_000;
/** The traffic repeats old spends, whose ids are remembered for 35 days. */
const MAX_SKIPPED_DAYS = 25;

/** What can go wrong in the soak, by name. Each function resolves once its fault is over. */
export function faultsOf({ stack, apis, workers, traffic, random }) {
  const { sql, dynamodb, sqs, s3 } = stack.proxies;
  const instances = [...apis, ...workers];
  let skippedDays = 0;

  const during = async (proxy, rule, ms) => {
    proxy.rule = rule;
    await setTimeout(ms);
    proxy.heal();
  };
  const away = (proxy) => {
    proxy.goDown();
    return during(proxy, proxy.rule, random.int(4000, 15_000));
  };
  const losingCalls = () =>
    random.chance(0.25) ? random.pick(['lose-request', 'lose-reply', 'lose-reply', 'hang']) : undefined;
  const holdingWrites = ({ operation }) =>
    /^(BatchWrite|Put|Update|SendMessage|PUT)/.test(operation) && random.chance(0.1)
      ? setTimeout(STALL_MS)
      : undefined;

  const restart = async (some, signal) => {
    const instance = random.pick(some);
    assert.equal(
      await instance.stop(signal),
      signal === 'SIGTERM' ? 0 : signal,
      instance.child.output.slice(-2000),
    );
    await instance.start();
  };
  const loseFolder = async () => {
    const instance = random.pick(apis);
    await instance.stop('SIGKILL');
    rmSync(instance.options.env.ENDCAP_DATA_DIR, { recursive: true });
    traffic.lostFolders++;
    await instance.start();
  };
  const freeze = async (some) => {
    const instance = random.pick(some);
    await stack.freeze(instance);
    await setTimeout(STALL_MS);
    instance.child.process.kill('SIGCONT');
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
  const skipDay = async () => {
    if (skippedDays++ < MAX_SKIPPED_DAYS) await stack.setClock(stack.now() + DAY_MS);
  };
  /** Retention doubts a clock that jumps, so without this nothing that is old would ever be deleted. */
  const passDay = async () => {
    await skipDay();
    await stack.sql("UPDATE counters SET value = ? WHERE name = 'believed-time'", [stack.now()]);
  };
  const runClocksAhead = async () => {
    traffic.clockErrorMs = 3 * DAY_MS;
    await stack.setClock(stack.now() + traffic.clockErrorMs);
    await setTimeout(6000);
    await stack.setClock(stack.now() - traffic.clockErrorMs);
    traffic.clockErrorMs = 0;
  };
  const damageEventFile = async () => {
    const [{ id, storageKey }] = await until(
      () => stack.sql('SELECT id, storageKey FROM event_files ORDER BY addedIn DESC LIMIT 1'),
      ({ length }) => length > 0,
    );
    const object = { Bucket: 'endcap', Key: `data/${storageKey}` };
    const rows = () => stack.sql('SELECT damagedAt FROM event_files WHERE id = ?', [id]);
    const bytes = await stack.readBytes(storageKey);
    await stack.s3.putObject({ ...object, Body: bytes.subarray(0, 100) });
    await setTimeout(8000);
    // A file that an erasure has deleted meanwhile must not come back.
    const isStillCut = await stack.readBytes(storageKey).then(Boolean, () => false);
    if (isStillCut) await stack.s3.putObject({ ...object, Body: bytes });
    if ((await rows()).length === 0) await stack.s3.deleteObject(object);
    await until(rows, (found) => found.every(({ damagedAt }) => damagedAt === null), MAX_WAIT_MS);
    // Spends that could not be checked against the file have waited there.
    await until(async () => {
      await traffic.ask((api) => api.post('/v1/events/dead-letters/replay'));
      return (await stack.queueDepth('events-dead-letters')) === 0;
    });
  };

  return {
    'data folder copied': startCopy,
    'event queue not read, across midnight': () =>
      Promise.all([during(sqs, unreadQueue('events'), 15_000), setTimeout(5000).then(skipDay)]),
    'API instance killed': () => restart(apis, 'SIGKILL'),
    'API instance killed, and its data folder deleted': loseFolder,
    'worker frozen': () => freeze(workers),
    'clocks three days ahead, and back': runClocksAhead,
    'event file truncated, and put back': damageEventFile,
    'writes held, and landing late': () =>
      Promise.all([dynamodb, sqs, s3].map((proxy) => during(proxy, holdingWrites, 5000))),
    'API instance frozen, across midnight': () => Promise.all([freeze(apis), setTimeout(2000).then(skipDay)]),
    'clocks 16 minutes on, so that instances forget ids': () => stack.setClock(stack.now() + 16 * 60_000),
    'SQL away': () => away(sql),
    'worker killed': () => restart(workers, 'SIGKILL'),
    'a day passes, so that old rows are swept': passDay,
    'DynamoDB away': () => away(dynamodb),
    'process stopped': () => restart(instances, 'SIGTERM'),
    'SQS away': () => away(sqs),
    'SQS away, and a data folder deleted': () => Promise.all([away(sqs), setTimeout(3000).then(loseFolder)]),
    'S3 away': () => away(s3),
    'DynamoDB and SQS losing calls, and a kill': () =>
      Promise.all([
        during(dynamodb, losingCalls, 8000),
        during(sqs, losingCalls, 8000),
        setTimeout(3000).then(() => restart(instances, 'SIGKILL')),
      ]),
    'DynamoDB and SQS losing calls, and a data folder deleted': () =>
      Promise.all([
        during(dynamodb, losingCalls, 8000),
        during(sqs, losingCalls, 8000),
        setTimeout(3000).then(loseFolder),
      ]),
  };
}
