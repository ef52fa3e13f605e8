import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/eventually.ts';
import { agreeOn, lookUp, reverse } from '../support/money.ts';
import { times } from '../support/random.ts';
import { believeClock } from '../support/retention.ts';
import { useStack } from '../support/stack.ts';

const DAY_MS = 86_400_000;
const stack = useStack({ faults: true });
let main;
beforeAll(async () => {
  main = await stack.serve();
});

const folderOf = (instance) => instance.options.env.ENDCAP_DATA_DIR;
const holdSpends = (id) => {
  stack.proxies.sqs.rule = ({ operation, text }) =>
    operation === 'SendMessageBatch' && text.includes(id) ? 'lose-request' : undefined;
};
const silent = (id) =>
  until(
    () => main.budget(id),
    ({ unconfirmed }) => unconfirmed !== '0',
  );
const settle = async (id, action) =>
  (await main.post(`/v1/campaigns/${id}/budget/settlements`, { action }).expect(200)).body;

async function spendOn(instance, campaignId, ...amounts) {
  for (const amount of amounts)
    expect(await instance.spendUntilDecided(campaignId, `s${amount}`, amount)).toBe('accepted');
}

function copyOf(instance, name) {
  const ENDCAP_DATA_DIR = join(stack.folder, name);
  instance.child.process.kill('SIGSTOP');
  execFileSync('cp', ['-a', folderOf(instance), ENDCAP_DATA_DIR]);
  instance.child.process.kill('SIGCONT');
  return { ENDCAP_DATA_DIR, PORT: '0' };
}

test('a copy of a data folder does not start, whether its original runs or has run since', async () => {
  const original = await stack.serve({ role: 'api' });
  await main.campaign('cloned', { budget: { total: '1000' } });
  await spendOn(original, 'cloned', '1');
  const copy = copyOf(original, 'copy');
  const refusal = { code: 1, output: expect.stringMatching(/is a copy.*empty ENDCAP_DATA_DIR/) };
  expect(await stack.run(['serve', '--role', 'api'], copy)).toMatchObject(refusal);
  await spendOn(original, 'cloned', '2');
  await original.stop();
  expect(await stack.run(['serve', '--role', 'api'], copy)).toMatchObject(refusal);
  await agreeOn(main, 'cloned', '3');
});

test('an instance that was paused while its copy took over accepts nothing more, and says why', async () => {
  const original = await stack.serve({ role: 'api', env: { ENDCAP_FLUSH_SECONDS: '60' } });
  await main.campaign('paused', { budget: { total: '100' } });
  await spendOn(original, 'paused', '1');
  await stack.freeze(original);
  const ENDCAP_DATA_DIR = join(stack.folder, 'clone');
  execFileSync('cp', ['-a', folderOf(original), ENDCAP_DATA_DIR]);
  const clone = await stack.serve({ role: 'api', env: { ENDCAP_DATA_DIR } });
  await until(
    () => clone.spend('paused', 'rest', '99'),
    (outcome) => outcome === 'accepted',
  );
  const late = original.spend('paused', 'late', '1').catch(() => 'no answer');
  original.child.process.kill('SIGCONT');
  expect(await late).not.toBe('accepted');
  expect(await original.child.ended).toBe(1);
  expect(original.child.output).toMatch(/is a copy/);
  await clone.stop();
  await agreeOn(main, 'paused', '100');
});

test('after a lost folder, a release still counts what the ledger holds', async () => {
  const lost = await stack.serve({
    role: 'api',
    env: { ENDCAP_FLUSH_SECONDS: '60', ENDCAP_SPEND_DURABILITY: 'disk' },
  });
  await main.campaign('released', { budget: { total: '1000' } });
  await spendOn(lost, 'released', '5', '3');
  await lookUp(main, 'released', 's3');
  await lost.stop('SIGKILL');
  await main.patch('/v1/campaigns/released', { published: false }).expect(200);
  await stack.setClock(stack.now() + 300_000);
  await silent('released');
  const newcomer = await stack.serve({ role: 'api' });
  await until(
    () => newcomer.metric('unconfirmed_money'),
    (units) => units > 0,
  );
  expect(await settle('released', 'release')).toMatchObject({ spent: '8', unconfirmed: '0' });
  expect((await agreeOn(main, 'released', '8')).lines).toMatchObject([{ charged: '8', settled: '0' }]);
  await until(
    () => newcomer.metric('unconfirmed_money'),
    (units) => units === 0,
  );
  await newcomer.stop();
});

test('a settlement is an entry, and a folder that returns after its day is final corrects it on a later day', async () => {
  const lost = await stack.serve({
    role: 'api',
    env: { ENDCAP_FLUSH_SECONDS: '60', ENDCAP_SPEND_DURABILITY: 'disk' },
  });
  await stack.setClock((Math.floor(stack.now() / DAY_MS) + 1.5) * DAY_MS);
  const day = new Date(stack.now()).toISOString().slice(0, 10);
  await main.campaign('charged', { budget: { total: '1000' } });
  await spendOn(lost, 'charged', '1');
  await lookUp(main, 'charged', 's1');
  holdSpends('s2');
  await spendOn(lost, 'charged', '2');
  await lost.stop('SIGKILL');
  stack.proxies.sqs.heal();
  await stack.setClock(stack.now() + 3 * DAY_MS);
  const statement = () => main.read(`/v1/statement?campaignId=charged&to=${day}`);
  const { unconfirmed } = await silent('charged');
  expect((await statement()).final).toBe(false);

  await settle('charged', 'charge');
  await agreeOn(main, 'charged', unconfirmed);
  const closed = await until(statement, ({ final }) => final);
  expect(closed.lines).toMatchObject([{ day, charged: '1', settled: String(unconfirmed - 1) }]);
  await lost.start();
  const { lines } = await agreeOn(main, 'charged', '3');
  expect(lines).toMatchObject([closed.lines[0], { charged: '2', settled: String(1 - unconfirmed) }]);
  expect(await statement()).toEqual(closed);
  await lost.stop();
});

test('spend that was reported, and lost with its folder before it was sent, is settled by itself', async () => {
  const lost = await stack.serve({ role: 'api', env: { ENDCAP_SPEND_DURABILITY: 'disk' } });
  await main.campaign('unsent', { budget: { total: '1000' } });
  holdSpends('unsent');
  await spendOn(lost, 'unsent', '4');
  await until(
    () => main.budget('unsent'),
    ({ spent, leased }) => spent === '4' && leased === '0',
  );
  await lost.stop('SIGKILL');
  rmSync(folderOf(lost), { recursive: true });
  stack.proxies.sqs.heal();
  expect((await agreeOn(main, 'unsent', '4')).lines).toMatchObject([{ charged: '0', settled: '4' }]);
});

test('a reversal that was made while no worker ran waits for the charges that were held up with it', async () => {
  const api = await stack.serve({ role: 'api', env: { ENDCAP_SPEND_DURABILITY: 'disk' } });
  await api.campaign('stalled');
  await main.stop();
  holdSpends('held-up');
  expect(await api.spendUntilDecided('stalled', 'held-up', '3')).toBe('accepted');
  await api.post('/v1/campaigns/stalled/reversals', { id: 'r', spendIds: ['held-up'] }).expect(202);
  await stack.setClock(stack.now() + 60_000);
  await main.start();
  await until(
    () => stack.sql("SELECT state, status FROM jobs WHERE lane = 'stalled'"),
    ([{ state, status }]) => status === 'done' || state !== '{}',
  );
  stack.proxies.sqs.heal();
  expect(await reverse(api, 'stalled', 'r', ['held-up'])).toMatchObject({ amount: '3' });
  await api.stop();
});

test('a lowered cap is not answered while a frozen instance could still spend past it', async () => {
  const holder = await stack.serve({ role: 'api' });
  await main.campaign('lowered', { budget: { total: '1000' } });
  await spendOn(holder, 'lowered', '10');
  await stack.freeze(holder);
  await main.setBudget('lowered', { total: '11' });
  holder.child.process.kill('SIGCONT');
  expect(await holder.spendUntilDecided('lowered', 'past', '2')).toBe('budget_exhausted');
  await holder.stop();
});

test('through kills and repeats, each spend is reversed once', async () => {
  const api = await stack.serve({ role: 'api' });
  await api.campaign('killed');
  const ids = times(200, (number) => `s${number}`);
  await api.spendBatch(ids.map((id) => ({ id, campaignId: 'killed', amount: '1' })));
  await agreeOn(api, 'killed', '200');
  const overlapping = times(6, (number) => [`r${number}`, ids.slice(number * 20, number * 20 + 50)]);
  for (const [index, [id, spendIds]] of overlapping.entries()) {
    await api.post('/v1/campaigns/killed/reversals', { id, spendIds }).expect(202);
    if (index % 3 === 1) await main.restart('SIGKILL');
  }
  const reversals = await Promise.all(
    overlapping.map(([id, spendIds]) => reverse(api, 'killed', id, spendIds)),
  );
  expect(reversals.reduce((sum, { amount }) => sum + Number(amount), 0)).toBe(150);
  await agreeOn(api, 'killed', '50');
  await api.stop();
});

test('merged charges are still found, hold no user id, and outlast retention', async () => {
  await main.campaign('kept');
  for (let number = 0; number < 8; number++) {
    await main.spendUntilDecided('kept', `s${number}`, '1', 'private-user');
    await lookUp(main, 'kept', `s${number}`);
  }
  await until(
    () => stack.sql('SELECT id FROM ledger_files WHERE retiredAt IS NOT NULL'),
    (rows) => rows.length >= 8,
  );
  for (const key of await stack.files('ledger/')) expect(await stack.readFile(key)).not.toMatch(/user/);
  const { lines } = await agreeOn(main, 'kept', '8');
  await main.stop();
  await stack.setClock(stack.now() + 5 * DAY_MS);
  await believeClock(stack);
  await main.restart('SIGTERM', { ENDCAP_RETENTION_DAYS: '1' });
  await until(
    () => main.panel('summary'),
    ({ spend }) => spend === '0',
  );
  expect(await main.read('/v1/statement?campaignId=kept')).toMatchObject({ lines });
  expect(await lookUp(main, 'kept', 's0')).toMatchObject({ amount: '1' });
});
