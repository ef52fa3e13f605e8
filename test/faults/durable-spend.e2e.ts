// Database: sqlite
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { eventually, until } from '../support/eventually.ts';
import { agreeOn, lookUp } from '../support/money.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });
let api;
beforeAll(async () => {
  api = await stack.serve({ env: { ENDCAP_SPEND_DURABILITY: 'queue' } });
});

const post = (campaignId, id) => api.post('/v1/spend', { id, campaignId, amount: '1' });
const carries = ({ operation, text }, id) => operation === 'SendMessageBatch' && text.includes(id);
const decided = (...spend) =>
  eventually(async () => {
    const outcome = await api.spend(...spend);
    expect(outcome).not.toBe('retry');
    return outcome;
  });

/** Keeps the messages that carry this id from the queue until `release` is called. */
function holdSends(id) {
  const { promise: released, resolve: release } = Promise.withResolvers();
  const { promise: isHeld, resolve: onHeld } = Promise.withResolvers();
  stack.proxies.sqs.rule = (call) => {
    if (!carries(call, id)) return undefined;
    onHeld();
    return released;
  };
  return { isHeld, release: () => release() };
}

test('a spend and its repeat wait for the queue, and a later spend does not wait for them', async () => {
  await api.campaign('waits', { budget: { total: '100' } });
  const { isHeld, release } = holdSends('slow-spend');
  const answers = [];
  const send = () => decided('waits', 'slow-spend', '1').then((outcome) => answers.push(outcome));
  const first = send();
  await isHeld;
  const repeat = send();
  expect(await decided('waits', 'quick-spend', '1')).toMatch(/accepted|duplicate/);
  expect(answers).toEqual([]);
  release();
  await Promise.all([first, repeat]);
  expect(answers).toContain('duplicate');
  await agreeOn(api, 'waits', '2');
});

test('while the queue is down spend gets 503, and only the spend that found it down is charged', async () => {
  await api.campaign('down', { budget: { total: '100' } });
  await decided('down', 'before', '1');
  stack.proxies.sqs.rule = ({ operation }) => (operation === 'SendMessageBatch' ? 'lose-request' : undefined);
  const { body } = await post('down', 'unconfirmed').expect(503);
  expect(body.detail).toMatch(/event queue/);
  for (const id of ['unconfirmed', 'refused-1', 'refused-2']) await post('down', id).expect(503);
  stack.proxies.sqs.heal();
  expect(await decided('down', 'unconfirmed', '1')).toBe('duplicate');
  expect(await decided('down', 'refused-1', '1')).toBe('accepted');
  await agreeOn(api, 'down', '3');
});

test('a spend that the queue confirms after its lease has lapsed is not accepted', async () => {
  await api.campaign('lapsed', { budget: { total: '100' } });
  await decided('lapsed', 'before', '1');
  const { isHeld, release } = holdSends('late-spend');
  const late = until(
    () => post('lapsed', 'late-spend'),
    ({ body }) => body.reason !== 'retry',
  );
  await isHeld;
  stack.proxies.dynamodb.goDown();
  // A repeat is a duplicate for as long as the lease stands.
  await until(
    () => post('lapsed', 'before'),
    ({ body }) => body.status !== 'duplicate',
  );
  release();
  expect((await late).status).toBe(503);
  stack.proxies.dynamodb.heal();
  expect(await decided('lapsed', 'late-spend', '1')).toBe('duplicate');
  await agreeOn(api, 'lapsed', '2');
});

test('spends share sends, and count once although the replies to some are lost', async () => {
  await api.campaign('shared', { budget: { total: '1000' } });
  let sends = 0;
  stack.proxies.sqs.rule = (call) => (carries(call, 'crowd') && ++sends % 3 === 1 ? 'lose-reply' : undefined);
  await Promise.all(times(300, (number) => decided('shared', `crowd-${number}`, '1')));
  expect(sends).toBeLessThan(200);
  await agreeOn(api, 'shared', '300');
});

test('the spends of one batch keep their own days and times', async () => {
  // These zones are never on the same date.
  const zones = { east: 'Pacific/Kiritimati', west: 'Pacific/Pago_Pago' };
  const beginAt = '2025-01-01T00:00:00Z';
  for (const [id, timeZone] of Object.entries(zones))
    await api.campaign(id, { timeZone, beginAt, budget: { daily: '100' } });
  const at = '2025-06-01T12:00:00Z';
  const items = [
    { id: 'now', campaignId: 'east', amount: '1' },
    { id: 'earlier', campaignId: 'west', amount: '2', at },
  ];
  // With both leases in hand, the batch is committed as one list.
  await api.spendBatch(items.map(({ campaignId }) => ({ id: 'first', campaignId, amount: '3' })));
  await until(
    () => api.spendBatch(items),
    (outcomes) => !outcomes.includes('retry'),
  );
  const [east, west] = await Promise.all(items.map(({ campaignId, id }) => lookUp(api, campaignId, id)));
  expect([east.amount, west.amount]).toEqual(['1', '2']);
  const period = { from: '2025-06-01', to: '2025-06-01' };
  const then = await api.panel('summary', { period, filters: { campaignId: ['east', 'west'] } });
  expect(then.spend).toBe('2');
  const days = await stack.sql(
    "SELECT campaignId, day FROM ledger_days WHERE campaignId IN ('east', 'west') ORDER BY day",
  );
  const dayOf = ({ acceptedAt }, timeZone) => new Date(acceptedAt).toLocaleDateString('sv', { timeZone });
  expect(days).toContainEqual({ campaignId: 'east', day: dayOf(east, zones.east) });
  expect(days.findLast(({ campaignId }) => campaignId === 'west').day).toBe(dayOf(west, zones.west));
});

test('a damaged row of the journal is never sent with another amount, and holds up no other', async () => {
  await api.campaign('damaged', { budget: { total: '100' } });
  const onDisk = await stack.serve({ role: 'api', env: { ENDCAP_SPEND_DURABILITY: 'disk' } });
  stack.proxies.sqs.rule = (call) => (carries(call, 'damaged') ? 'lose-request' : undefined);
  expect(await onDisk.spendUntilDecided('damaged', 'flipped', '1')).toBe('accepted');
  expect(await onDisk.spendUntilDecided('damaged', 'whole', '2')).toBe('accepted');
  await onDisk.stop('SIGKILL');
  stack.proxies.sqs.heal();
  const journal = new Database(join(onDisk.options.env.ENDCAP_DATA_DIR, 'journal.sqlite'));
  journal.exec(`UPDATE lists SET json = replace(json, '"1000000"', '"9000000"')`).close();

  await onDisk.start();
  await lookUp(api, 'damaged', 'whole');
  expect(await onDisk.metric('journal_damaged_spends_total')).toBe(1);
  await api.get('/v1/campaigns/damaged/spends/flipped').expect(404);
  await eventually(async () => expect(await api.budget('damaged')).toMatchObject({ spent: '3' }));
  await onDisk.stop();
});
