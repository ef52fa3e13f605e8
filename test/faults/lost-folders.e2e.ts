// Database: mysql
import { rmSync } from 'node:fs';
import { eventually, until } from '../support/eventually.ts';
import { advertiserAgreesOn, agreeOn, lookUp } from '../support/money.ts';
import { FaultyProxy, TcpProxy } from '../support/proxies.ts';
import { MYSQL_URL, useStack } from '../support/stack.ts';

// Writing a folder off takes half a minute here, so all the folders meet their fates together, before the tests.

const WAIT_MS = 120_000;
const QUEUE = { ENDCAP_SPEND_DURABILITY: 'queue' };
const DISK = { ENDCAP_SPEND_DURABILITY: 'disk' };
/** A long flush interval keeps a lease out until the kill. */
const KEEPING = { ENDCAP_FLUSH_SECONDS: '5' };
/** So large that money is never short, which would make a lease go back after an idle second. */
const TOTAL = '1000000';
let isLoaded = true;
let load;
// Before the stack's own, which stops the instances.
afterAll(async () => {
  isLoaded = false;
  await load;
  for (const proxy of Object.values(proxies)) proxy.stop();
});
const stack = useStack();
const instances = {};
/** Each instance's journal. */
const writers = {};
const proxies = {};
/** The messages of the lost instance that never reached the queue. */
const unsent = [];
let main, whileDeadLetter;

const journals = () => stack.sql('SELECT writer, isLost FROM journals');
const lose = async (instance) => {
  await instance.stop('SIGKILL');
  rmSync(instance.options.env.ENDCAP_DATA_DIR, { recursive: true });
};
const charge = (api, ...spend) =>
  eventually(async () => expect(await api.spend(...spend)).toMatch(/^(accepted|duplicate)$/));
const settled = (id) =>
  until(
    () => main.budget(id),
    ({ unconfirmed, leased }) => unconfirmed === '0' && leased === '0',
    WAIT_MS,
  );
const forgotten = (name) =>
  until(journals, (rows) => rows.every(({ writer }) => writer !== writers[name]), WAIT_MS);

async function start(name, env) {
  await main.campaign(name, { advertiserId: `of-${name}`, budget: { total: TOTAL } });
  const api = (instances[name] = await stack.serve({ role: 'api', env: { ...QUEUE, ...env } }));
  await charge(api, name, 'first', '1');
  await lookUp(main, name, 'first');
  [{ writer: writers[name] }] = await stack.sql('SELECT writer FROM ledger_writers WHERE budgetId = ?', [
    name,
  ]);
  return api;
}

async function runsOf(task, count) {
  const runs = () => main.metric(`task_seconds_count{task="${task}"}`);
  const before = await runs();
  await until(runs, (now) => now >= before + count);
}

/** It has an accepted spend among the dead letters, and a reported one that was never sent. */
async function loseUnderQueue() {
  proxies.sqs = await FaultyProxy.start(stack.env.AWS_ENDPOINT_URL_SQS);
  proxies.dynamo = await FaultyProxy.start(stack.env.AWS_ENDPOINT_URL_DYNAMODB);
  const api = await start('lost', {
    ...KEEPING,
    AWS_ENDPOINT_URL_SQS: proxies.sqs.url,
    AWS_ENDPOINT_URL_DYNAMODB: proxies.dynamo.url,
  });
  const isReported = async () => (await main.budget('lost')).spent === '43';
  // The write that reports the last spend renews the lease. The one after it would return it.
  proxies.dynamo.rule = async () => ((await isReported()) ? 'lose-request' : undefined);
  proxies.sqs.rule = async ({ operation, input }) => {
    if (operation !== 'SendMessageBatch') return undefined;
    const [{ MessageBody }] = input.Entries;
    if (MessageBody.includes('never-sent')) return unsent.push(MessageBody) && 'lose-request';
    await stack.sendMessage('events-dead-letters', MessageBody);
    return { json: { Successful: [], Failed: [] } };
  };
  await charge(api, 'lost', 'dead-letter', '2');
  await eventually(() =>
    api
      .post('/v1/spend', { id: 'never-sent', campaignId: 'lost', amount: '40', userId: 'ghost' })
      .expect(503),
  );
  await until(isReported);
  await lose(api);
}

async function cutOffFromSql() {
  const url = new URL(stack.env.ENDCAP_DATABASE_URL);
  proxies.sql = await TcpProxy.start(Number(url.port));
  url.port = String(proxies.sql.port);
  await start('cut-off', { ENDCAP_DATABASE_URL: url.href });
  await until(heartbeatKeys, (keys) => keys.some((key) => key.endsWith(writers['cut-off'])));
  proxies.sql.goDown();
}

async function loseAfterChange(name, first, second) {
  const api = await start(name, first);
  await api.restart('SIGKILL', second);
  await charge(api, name, 'second', '1');
  await until(
    async () => (await budgetItem(name)).entries.M[writers[name]]?.M.durability.S,
    (durability) => durability === second.ENDCAP_SPEND_DURABILITY,
  );
  await lose(api);
}

async function budgetItem(id) {
  return (await stack.dynamo.getItem({ TableName: stack.name('budgets'), Key: { campaignId: { S: id } } }))
    .Item;
}

async function heartbeatKeys() {
  const { Items } = await stack.dynamo.scan({ TableName: stack.name('budgets') });
  return Items.map(({ campaignId }) => campaignId.S).filter((key) => key.startsWith(' journal '));
}

beforeAll(async () => {
  main = await stack.serve({ env: QUEUE });
  await main.campaign('busy');
  load = (async () => {
    for (let id = 0; isLoaded; id++)
      await charge(main, 'busy', `s${id}`, '1').then(() => runsOf('flush-budgets', 1));
  })();
  await Promise.all([
    loseUnderQueue(),
    start('stopped').then((api) => api.stop()),
    start('paused').then((api) => stack.freeze(api)),
    loseAfterChange('to-queue', DISK, { ...QUEUE, ...KEEPING }),
    loseAfterChange('to-disk', QUEUE, { ...DISK, ...KEEPING }),
    MYSQL_URL && cutOffFromSql(),
  ]);
  await until(
    journals,
    (rows) => rows.some(({ writer, isLost }) => isLost && writer === writers.lost),
    WAIT_MS,
  );
  await runsOf('check-senders', 5);
  whileDeadLetter = await main.budget('lost');
  await main.post('/v1/events/dead-letters/replay').expect(200);
}, 300_000);

test('a lost folder waits for its dead letters, and is then settled at what the ledger holds', async () => {
  expect(whileDeadLetter).toMatchObject({ spent: '43', selfSettling: whileDeadLetter.unconfirmed });
  expect(Number(whileDeadLetter.unconfirmed)).toBeGreaterThan(0);

  const budget = await settled('lost');
  expect(budget).toMatchObject({ spent: '3', spentToday: '3', remaining: '999997' });
  expect(budget).not.toHaveProperty('selfSettling');
  expect((await agreeOn(main, 'lost', '3')).lines).toMatchObject([{ charged: '3', settled: '0' }]);
  expect(await stack.sql("SELECT * FROM ledger_entries WHERE campaignId = 'lost'")).toEqual([]);
  await advertiserAgreesOn(main, 'of-lost', '3');
});

test('a charge that turns up after its folder was settled counts nowhere', async () => {
  await forgotten('lost');
  await stack.sendMessage('events', unsent[0]);
  await until(() => main.metric('charges_fenced_total'));
  await main.flush();
  await agreeOn(main, 'lost', '3');
  await main.get('/v1/campaigns/lost/spends/never-sent').expect(404);
  expect((await main.read('/v1/users/ghost/activity')).items).toEqual([]);
});

test('neither a lost folder nor a cleanly stopped one leaves a row or an item behind', async () => {
  for (const name of ['lost', 'stopped']) {
    await forgotten(name);
    expect((await budgetItem(name)).entries.M).toEqual({});
    expect((await budgetItem(`@of-${name}`)).entries.M).toEqual({});
    expect((await heartbeatKeys()).join()).not.toContain(writers[name]);
  }
  const list = MYSQL_URL ? 'SHOW TABLES' : "SELECT name FROM sqlite_master WHERE type = 'table'";
  for (const table of (await stack.sql(list)).flatMap(Object.values)) {
    const rows = JSON.stringify(await stack.sql(`SELECT * FROM ${table}`));
    expect([table, rows.includes(writers.lost), rows.includes(writers.stopped)]).toEqual([
      table,
      false,
      false,
    ]);
  }
  await agreeOn(main, 'stopped', '1');
});

test('an instance that wakes after it was settled accepts nothing, and starts again under a new name', async () => {
  const api = instances.paused;
  await forgotten('paused');
  const asked = api.post('/v1/spend', { id: 'asleep', campaignId: 'paused', amount: '10' }).then(
    ({ status }) => status,
    () => 503,
  );
  api.child.process.kill('SIGCONT');
  expect(await asked).toBe(503);
  expect(await api.child.ended).toBe(1);
  expect(api.child.output).toContain('workers have settled its data folder');

  await api.start();
  await charge(api, 'paused', 'first', '1');
  await charge(api, 'paused', 'asleep', '10');
  await api.stop();
  await lookUp(main, 'paused', 'first', ({ repeats }) => repeats === 1);
  await agreeOn(main, 'paused', '11');
  await advertiserAgreesOn(main, 'of-paused', '11');
});

test('a folder that changed to queue settles by itself', async () => {
  await settled('to-queue');
  await agreeOn(main, 'to-queue', '2');
  await advertiserAgreesOn(main, 'of-to-queue', '2');
});

test('a folder that changed to disk is left to a person', async () => {
  await forgotten('to-queue');
  const budget = await until(
    () => main.budget('to-disk'),
    ({ unconfirmed }) => unconfirmed !== '0',
  );
  expect(budget).not.toHaveProperty('selfSettling');
  expect((await journals()).filter(({ writer }) => writer === writers['to-disk'])).toMatchObject([
    { isLost: 0 },
  ]);
});

(MYSQL_URL ? test : test.skip)('an instance that only SQL has not heard from goes on spending', async () => {
  await forgotten('stopped');
  await charge(instances['cut-off'], 'cut-off', 'second', '1');
  await lookUp(main, 'cut-off', 'second');
  proxies.sql.heal();
  await instances['cut-off'].stop();
  await agreeOn(main, 'cut-off', '2');
});
