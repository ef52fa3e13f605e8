import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, until } from '../support/eventually.ts';
import { agreeOn, lookUp, reverse } from '../support/money.ts';
import { unreadQueue } from '../support/proxies.ts';
import { times } from '../support/random.ts';
import { useStack } from '../support/stack.ts';

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const stack = useStack({ faults: true, s3: false });
let main;
beforeAll(async () => {
  main = await stack.serve();
});

const later = (ms) => stack.setClock(stack.now() + ms);
const statementOf = (campaignId, day) => main.read(`/v1/statement?campaignId=${campaignId}&to=${day}`);
const finalStatementOf = (campaignId, day) =>
  until(
    () => statementOf(campaignId, day),
    ({ final }) => final,
  );

/** Moves the clock to 23:50 of the next UTC day, and answers that date. */
async function nextEvening() {
  await stack.setClock((Math.floor(stack.now() / DAY_MS) + 2) * DAY_MS - 10 * MINUTE_MS);
  return new Date(stack.now()).toISOString().slice(0, 10);
}

async function charge(api, campaignId, id, amount) {
  expect(await api.spendUntilDecided(campaignId, id, amount)).toBe('accepted');
}

/** Waits until a background task has run that many more times, to show that it had the chance to go wrong. */
async function runsOf(task, count) {
  const runs = async () => (await main.metric(`task_seconds_count{task="${task}"}`)) ?? 0;
  const before = await runs();
  await until(runs, (now) => now >= before + count);
}

/** The queue takes the messages that name `text`, and neither delivers nor counts them until the answer is called. */
function delayMessages(text) {
  const delayed = [];
  stack.proxies.sqs.rule = ({ operation, text: body, input }) => {
    if (operation !== 'SendMessageBatch' || !body.includes(text)) return undefined;
    delayed.push(...input.Entries.map(({ MessageBody }) => MessageBody));
    return { json: { Successful: [], Failed: [] } };
  };
  return async (queue = 'events') => {
    stack.proxies.sqs.heal();
    for (const body of delayed) await stack.sendMessage(queue, body);
  };
}

/** Workers get nothing from the event queue until the proxy is healed. */
function stopReadingEvents() {
  stack.proxies.sqs.goDown();
  stack.proxies.sqs.rule = unreadQueue('events');
}

async function expectWaiting(api, campaignId, id) {
  await runsOf('reconcile-budgets', 3);
  expect((await api.read(`/v1/campaigns/${campaignId}/reversals/${id}`)).status).not.toMatch(/done|failed/);
}

test('a day is not final while its first spend waits in the queue, however long that is', async () => {
  const day = await nextEvening();
  await main.campaign('queued');
  await main.campaign('unaffected');
  await charge(main, 'unaffected', 'a', '1');
  await agreeOn(main, 'unaffected', '1');
  stopReadingEvents();
  await charge(main, 'queued', 'a', '40');
  await until(
    () => main.budget('queued'),
    ({ spent, leased }) => spent === '40' && leased === '0',
  );
  for (const ms of [16 * MINUTE_MS, DAY_MS]) {
    await later(ms);
    await runsOf('reconcile-budgets', 3);
    expect(await statementOf('queued', day)).toMatchObject({ net: '0', final: false });
  }
  expect(await finalStatementOf('unaffected', day)).toMatchObject({ net: '1' });
  stack.proxies.sqs.heal();
  expect((await finalStatementOf('queued', day)).lines).toMatchObject([{ day, charged: '40', settled: '0' }]);
});

test('a reversal waits for a message that later ones have overtaken, and that is then a dead letter', async () => {
  await main.campaign('overtaken');
  const deliver = delayMessages('slow-spend');
  await charge(main, 'overtaken', 'slow-spend', '3');
  await main.post('/v1/flush').expect(204);
  await charge(main, 'overtaken', 'quick', '1');
  await lookUp(main, 'overtaken', 'quick');
  await main
    .post('/v1/campaigns/overtaken/reversals', { id: 'r', spendIds: ['slow-spend', 'never'] })
    .expect(202);
  await until(
    () => stack.sql("SELECT state FROM jobs WHERE lane = 'overtaken'"),
    ([{ state }]) => state !== '{}',
  );
  await later(2 * 60 * MINUTE_MS);
  await deliver('events-dead-letters');
  await expectWaiting(main, 'overtaken', 'r');
  await main.post('/v1/events/dead-letters/replay').expect(200);
  expect(await reverse(main, 'overtaken', 'r', ['slow-spend', 'never'])).toMatchObject({
    amount: '3',
    results: [{ status: 'reversed' }, { status: 'unknown' }],
  });
  await agreeOn(main, 'overtaken', '1');
});

test('a reversal waits for a spend in the journal of a killed instance', async () => {
  const killed = await stack.serve({
    role: 'api',
    env: { ENDCAP_FLUSH_SECONDS: '60', ENDCAP_SPEND_DURABILITY: 'disk' },
  });
  await main.campaign('journaled');
  stack.proxies.sqs.rule = ({ text }) => (text.includes('unsent-spend') ? 'lose-request' : undefined);
  await charge(killed, 'journaled', 'unsent-spend', '3');
  await killed.stop('SIGKILL');
  stack.proxies.sqs.heal();
  await main.post('/v1/campaigns/journaled/reversals', { id: 'r', spendIds: ['unsent-spend'] }).expect(202);
  // Another campaign's reversal ends once the watermark has given the instance up, also while events keep coming.
  await main.campaign('bystander');
  await main.post('/v1/campaigns/bystander/reversals', { id: 'r', spendIds: ['never'] }).expect(202);
  let sent = 0;
  await eventually(async () => {
    await charge(main, 'bystander', `s${sent++}`, '1');
    expect(await main.read('/v1/campaigns/bystander/reversals/r')).toMatchObject({ status: 'done' });
  });
  await expectWaiting(main, 'journaled', 'r');
  await killed.start();
  expect(await reverse(main, 'journaled', 'r', ['unsent-spend'])).toMatchObject({ amount: '3' });
  await killed.stop();
});

test('days that a clock 36 days ahead has closed still take their spend', async () => {
  const day = await nextEvening();
  await main.campaign('early');
  await charge(main, 'early', 'a', '1');
  await agreeOn(main, 'early', '1');
  await later(36 * DAY_MS);
  await until(
    () => stack.sql("SELECT closedThrough FROM ledger_accounts WHERE campaignId = 'early'"),
    ([{ closedThrough }]) => closedThrough > day,
  );
  await later(-36 * DAY_MS);
  await charge(main, 'early', 'b', '320');
  await agreeOn(main, 'early', '321');
  expect((await statementOf('early', day)).final).toBe(false);
  await later(16 * MINUTE_MS);
  expect((await finalStatementOf('early', day)).lines).toMatchObject([{ day, charged: '321' }]);
});

test('an instance whose clock is ahead calls no day final that the others can still spend on', async () => {
  const day = await nextEvening();
  await main.campaign('skewed');
  const ahead = await stack.serve({ env: clockAhead(36 * DAY_MS) });
  const statements = await Promise.all(
    ['', '&campaignId=skewed'].map((query) => ahead.read(`/v1/statement?to=${day}${query}`)),
  );
  await ahead.stop();
  expect(statements).toMatchObject([{ final: false }, { final: false }]);
  await charge(main, 'skewed', 'a', '320');
  await later(16 * MINUTE_MS);
  expect((await finalStatementOf('skewed', day)).lines).toMatchObject([{ day, charged: '320' }]);
});

test('a worker whose clock is ahead books a reversal on the day when it was asked for', async () => {
  const day = await nextEvening();
  await main.campaign('refunded');
  await charge(main, 'refunded', 'a', '5');
  await lookUp(main, 'refunded', 'a');
  await main.stop();
  const api = await stack.serve({ role: 'api' });
  const ahead = await stack.serve({ role: 'worker', env: clockAhead(3 * DAY_MS) });
  await reverse(api, 'refunded', 'r', ['a']);
  const { lines } = await api.read('/v1/statement?campaignId=refunded');
  await Promise.all([api.stop(), ahead.stop()]);
  await main.start();
  expect(lines).toMatchObject([{ day, charged: '5', reversed: '5' }]);
});

test('a campaign whose budget cannot be read keeps no other from closing', async () => {
  const day = await nextEvening();
  const ids = ['0-unreadable', ...times(12, (number) => `beside-${number}`)];
  for (const id of ids) await main.campaign(id);
  for (const id of ids) await charge(main, id, 'a', '1');
  await main.flush();
  await until(
    () => main.budget(ids[0]),
    ({ leased }) => leased === '0',
  );
  const TableName = stack.name('budgets');
  const { Item } = await stack.dynamo.getItem({
    TableName,
    Key: { campaignId: { S: ids[0] } },
    ConsistentRead: true,
  });
  await stack.dynamo.putItem({ TableName, Item: { campaignId: Item.campaignId } });
  await later(16 * MINUTE_MS);
  for (const id of ids.slice(1)) expect(await finalStatementOf(id, day)).toMatchObject({ net: '1' });
  await stack.dynamo.putItem({ TableName, Item });
});

function clockAhead(ms) {
  const TEST_CLOCK_FILE = join(stack.folder, 'wrong-clock');
  writeFileSync(TEST_CLOCK_FILE, String(stack.now() - Date.now() + ms));
  return { TEST_CLOCK_FILE };
}

test('a lease whose holder died before it could tell SQL keeps its day from being final', async () => {
  const day = await nextEvening();
  await main.campaign('untold');
  const lost = await stack.serve({ role: 'api', env: { ENDCAP_SPEND_DURABILITY: 'disk' } });
  stack.proxies.sqs.rule = ({ text }) => (text.includes('untold') ? 'lose-request' : undefined);
  await stack.setSqlReachable(false);
  await charge(lost, 'untold', 'a', '4');
  await lost.stop('SIGKILL');
  await stack.setSqlReachable(true);
  stack.proxies.sqs.heal();
  await later(2 * DAY_MS);
  await until(
    () => main.metric('clock_lead_seconds'),
    (seconds) => !seconds,
  );
  for (let ask = 0; ask < 2; ask++) {
    expect((await statementOf('untold', day)).final).toBe(false);
    await runsOf('reconcile-budgets', 2);
  }
  await lost.start();
  expect((await finalStatementOf('untold', day)).lines).toMatchObject([{ day, charged: '4' }]);
  await lost.stop();
});

/** Cuts a stored file short, and answers a function that puts it back. */
function truncate(key) {
  const path = join(stack.filesFolder, key);
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.subarray(0, 100));
  return () => writeFileSync(path, bytes);
}

/** Set-aside files are tried again by the clock, so it is moved on until `read` likes what it finds. */
function whileTimePasses(read, isReady) {
  return until(() => later(20_000).then(read), isReady);
}

test('an event file that is truncated before the ledger has read it holds up only the campaign that it has', async () => {
  const day = await nextEvening();
  const keys = {};
  // Keeps every worker from reading event files into the ledger.
  await eventually(() =>
    stack.sql("INSERT INTO leases VALUES ('consume/ledger', 'test', ?, ?)", [stack.now(), DAY_MS]),
  );
  for (const id of ['older', 'damaged', 'newer']) {
    await main.campaign(id);
    await charge(main, id, 'a', '5');
    const unread = await until(
      () =>
        stack.sql(
          "SELECT storageKey FROM unread_files JOIN event_files ON id = fileId WHERE consumer = 'ledger' AND subjects LIKE ?",
          [`%"${id}"%`],
        ),
      (rows) => rows.length === 1,
    );
    keys[id] = unread[0].storageKey;
  }
  const putBack = truncate(keys.damaged);
  await stack.sql("DELETE FROM leases WHERE token = 'test'");
  await until(() => main.metric('files_set_aside{consumer="ledger"}'));
  await main.get('/v1/campaigns/damaged/spends/a').expect(500, /damaged_file/);
  await main.get('/v1/campaigns/older/spends/never').expect(404);
  await main.post('/v1/campaigns/damaged/reversals', { id: 'r', spendIds: ['a'] }).expect(202);
  expect((await reverse(main, 'older', 'r', ['never'])).results).toMatchObject([{ status: 'unknown' }]);
  await later(DAY_MS);
  for (const id of ['older', 'newer']) expect(await finalStatementOf(id, day)).toMatchObject({ net: '5' });
  await expectWaiting(main, 'damaged', 'r');
  expect((await statementOf('damaged', day)).final).toBe(false);

  putBack();
  const { lines } = await whileTimePasses(
    () => statementOf('damaged', day),
    ({ final }) => final,
  );
  expect(lines).toMatchObject([{ day, charged: '5', settled: '0' }]);
  expect(await reverse(main, 'damaged', 'r', ['a'])).toMatchObject({ amount: '5' });
});

test('with a file of the ledger damaged, no day closes on a repeat that it hides', async () => {
  const day = await nextEvening();
  await main.campaign('searched');
  await charge(main, 'searched', 'twice', '2');
  await lookUp(main, 'searched', 'twice');
  await main.stop();
  const [newest] = await stack.sql(
    'SELECT storageKey FROM ledger_files WHERE retiredAt IS NULL ORDER BY lastBatch DESC',
  );
  const putBack = truncate(newest.storageKey);
  main = await stack.serve();
  await main.get('/v1/campaigns/searched/spends/twice').expect(500, /damaged_file/);
  await charge(main, 'searched', 'twice', '2');
  await charge(main, 'searched', 'once', '1');
  await lookUp(main, 'searched', 'once');
  await later(16 * MINUTE_MS);
  await runsOf('find-repeats', 4);
  await runsOf('reconcile-budgets', 4);
  expect(await statementOf('searched', day)).toMatchObject({ net: '5', final: false });

  putBack();
  const closed = await whileTimePasses(
    () => statementOf('searched', day),
    ({ final }) => final,
  );
  expect(closed.net).toBe('3');
  await agreeOn(main, 'searched', '3');
});

test('a reversal just after an upgrade or a restore waits for the messages that were in the queue', async () => {
  const api = await stack.serve({ role: 'api' });
  await main.campaign('restored');
  await main.stop();
  await charge(api, 'restored', 'a', '7');
  await api.stop();
  // An earlier release did not follow its messages, and both an upgrade and a restore migrate its data.
  await stack.sql('DELETE FROM event_senders');
  await stack.sql("DELETE FROM migrations WHERE name LIKE 'expect_earlier_messages%'");
  expect(await stack.run(['migrate'])).toMatchObject({ code: 0 });
  stopReadingEvents();
  await main.start();
  await main.post('/v1/campaigns/restored/reversals', { id: 'r', spendIds: ['a'] }).expect(202);
  await runsOf('check-senders', 4);
  await later(2 * 60 * MINUTE_MS);
  await expectWaiting(main, 'restored', 'r');
  stack.proxies.sqs.heal();
  expect(await reverse(main, 'restored', 'r', ['a'])).toMatchObject({ amount: '7' });
});
