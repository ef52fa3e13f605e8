// Database: sqlite
import { execFileSync } from 'node:child_process';
import { eventually, until } from '../support/eventually.ts';
import { agreeOn, lookUp } from '../support/money.ts';
import { THROTTLED } from '../support/proxies.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

// A long interval, so that nothing is flushed unless a test asks.
const stack = useStack({ faults: true, env: { ENDCAP_FLUSH_SECONDS: '60', ENDCAP_DRAIN_SECONDS: '0' } });
let service;
beforeAll(async () => {
  service = await stack.serve();
});

const isBudgetWrite = ({ operation, text }) => operation === 'PutItem' && text.includes('-budgets');
const items = (campaignId, ...amounts) =>
  amounts.map((amount, index) => ({ id: `s${index}`, campaignId, amount }));

async function flushed(id) {
  await eventually(() => service.flush());
  return service.budget(id);
}

test.each([
  ['fails', 'lose-request'],
  ['lands and loses its reply', 'lose-reply'],
  ['is throttled', THROTTLED],
])('a flush that %s neither drops nor doubles spend', async (name, fate) => {
  const id = name.replaceAll(' ', '-');
  await service.campaign(id, { budget: { total: '100' } });
  await service.spend(id, 'a', '7');
  stack.proxies.dynamodb.rule = (call) => (isBudgetWrite(call) ? fate : undefined);
  await service.post('/v1/flush').expect(503).expect('retry-after', '1');
  stack.proxies.dynamodb.heal();
  expect(await service.spendUntilDecided(id, 'b', '3')).toBe('accepted');
  expect((await flushed(id)).spent).toBe('10');
});

test.each([
  ['down', 'lose-request'],
  ['slow', 'hang'],
  ['stalling', 'stall'],
])('with DynamoDB %s, spend goes on from the lease, then answers retry, and recovers', async (id, fate) => {
  await service.campaign(id, { budget: { total: '1000' } });
  await service.spend(id, 'first', '1');
  stack.proxies.dynamodb.rule = () => fate;
  let accepted = 1;
  while ((await service.spend(id, `s${accepted}`, '1')) === 'accepted') accepted++;
  expect(accepted).toBeGreaterThan(10);
  expect(await service.spend(id, 'next', '1')).toBe('retry');
  stack.proxies.dynamodb.heal();
  expect(await service.spendUntilDecided(id, 'next', '1')).toBe('accepted');
  expect((await flushed(id)).spent).toBe(String(accepted + 1));
});

test('SIGTERM before a flush reports the spend and returns the lease, however often it is sent', async () => {
  const leaving = await stack.serve({ role: 'api' });
  await leaving.campaign('stopped', { budget: { total: '1000' } });
  await leaving.spendBatch(items('stopped', ...times(25, () => 1)));
  stack.proxies.dynamodb.rule = (call) => void (isBudgetWrite(call) && leaving.child.process.kill('SIGTERM'));
  expect(await leaving.stop()).toBe(0);
  expect(await service.budget('stopped')).toMatchObject({ spent: '25', leased: '0', unconfirmed: '0' });
});

test('with DynamoDB gone, shutdown still ends, and the next start reports the journal', async () => {
  await service.campaign('stranded', { budget: { total: '1000' } });
  await service.spend('stranded', 'a', '4');
  stack.proxies.dynamodb.rule = () => 'hang';
  expect(await service.stop()).toBe(0);
  expect(service.child.output).toContain('the journal keeps the spend');
  stack.proxies.dynamodb.heal();
  await service.start();
  await until(
    () => service.budget('stranded'),
    ({ spent, leased }) => spent === '4' && leased === '0',
  );
});

test('a disk that takes no more gives 503 and accepts nothing', async () => {
  const limitFileSize = (bytes) =>
    execFileSync('prlimit', [`--pid=${service.child.process.pid}`, `--fsize=${bytes}:`]);
  await service.campaign('disk', { budget: { total: '100' } });
  await service.spend('disk', 'before', '1');
  limitFileSize(1024);
  await service.post('/v1/spend/batch', { items: items('disk', 1, 1) }).expect(503, /disk/);
  limitFileSize('unlimited');
  expect((await flushed('disk')).spent).toBe('1');
  expect(await service.spendBatch(items('disk', 1, 1))).toEqual(['accepted', 'accepted']);
});

test('an instance remembers an id for 15 minutes, across kill -9, and the ledger does after that', async () => {
  await service.campaign('memory');
  await service.spend('memory', 'once', '1');
  await stack.setClock(stack.now() + 14 * 60_000);
  await service.restart('SIGKILL');
  expect(await service.spend('memory', 'once', '1')).toBe('duplicate');
  await stack.setClock(stack.now() + 61_000);
  expect(await service.spendUntilDecided('memory', 'once', '1')).toBe('accepted');
  await lookUp(service, 'memory', 'once', ({ repeats }) => repeats === 1);
  await flushed('memory');
  await agreeOn(service, 'memory', '1');
});
