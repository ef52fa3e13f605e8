import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Sql } from '#sql';
import { eventually, until } from '../support/eventually.ts';
import { copyTable, freshStoresOn, tablesOf } from '../support/fresh-stores.ts';
import { runEndcap, startEndcap } from '../support/processes.ts';
import { useStack } from '../support/stack.ts';

const stack = useStack({ faults: true });

const { freshPrefix, freshStorage, freshFolder, freshStores } = freshStoresOn(stack);
const only = (env, name) => ({ [name]: env[name] });
const run = (command, env) => stack.run([command], { PORT: '0', ...freshFolder(), ...env });

async function migrated(env) {
  expect(await run('migrate', env)).toMatchObject({ code: 0 });
  return env;
}

async function expectRefusal(command, env, message) {
  expect(await run(command, env)).toMatchObject({ code: 1, output: expect.stringMatching(message) });
}

async function dropTable(TableName) {
  await stack.dynamo.deleteTable({ TableName });
  await eventually(() => expect(stack.dynamo.describeTable({ TableName })).rejects.toThrow(/not found/));
}

let ours, theirs;
beforeAll(async () => {
  [ours, theirs] = await Promise.all([freshStores().then(migrated), freshStores().then(migrated)]);
});

describe.each([
  ['ENDCAP_RESOURCE_PREFIX', freshPrefix, /DynamoDB table \w+-budgets/],
  ['ENDCAP_STORAGE_URL', freshStorage, /file storage file:/],
])('%s', (setting, fresh, store) => {
  const naming = (cause) => new RegExp(`${setting}: ${cause}.*${store.source}.*${setting}`);
  const atStart = (cause) =>
    setting === 'ENDCAP_STORAGE_URL' ? naming(cause) : /PREFIX: .* have the prefix/;

  test('of another deployment stops migrate and serve', async () => {
    const env = { ...ours, ...only(theirs, setting) };
    await expectRefusal('migrate', env, naming('a deployment with another database'));
    await expectRefusal('serve', env, atStart('a deployment with another database'));
  });

  test('that leads to empty stores stops migrate and serve', async () => {
    const env = { ...ours, ...fresh() };
    await expectRefusal('migrate', env, naming("this deployment's data is missing"));
    await expectRefusal('serve', env, atStart("this deployment's data is missing"));
  });

  test('of an earlier deployment stops an empty database, and nothing is created', async () => {
    const stores = await freshStores();
    const env = { ...stores, ...only(theirs, setting) };
    await expectRefusal('migrate', env, naming('a deployment with another database'));
    await expectRefusal('serve', env, /Run `endcap migrate`/);
    expect(await tablesOf(stack, stores)).toEqual([]);
    await migrated(stores);
  });
});

test("an earlier deployment's queues and activity stop a new one, though its other tables are gone", async () => {
  const earlier = await migrated(await freshStores());
  const prefix = earlier.ENDCAP_RESOURCE_PREFIX;
  const activity = (await tablesOf(stack, earlier)).find((name) => name.includes('activity'));
  await stack.dynamo.putItem({ TableName: activity, Item: { userId: { S: 'u1' }, position: { S: '1' } } });
  for (const name of await tablesOf(stack, earlier)) if (name !== activity) await dropTable(name);
  const env = { ...(await freshStores()), ENDCAP_RESOURCE_PREFIX: prefix };
  await expectRefusal('migrate', env, new RegExp(`table ${activity},.* queue ${prefix}-events`));
});

test("one table of another deployment, or one that is lost, is named, and the message's way out works", async () => {
  const env = await migrated(await freshStores());
  const budgets = `${env.ENDCAP_RESOURCE_PREFIX}-budgets`;
  await dropTable(budgets);
  await copyTable(stack, `${theirs.ENDCAP_RESOURCE_PREFIX}-budgets`, budgets);
  await expectRefusal('serve', env, `another database has used the DynamoDB table ${budgets}\\. `);

  await dropTable(budgets);
  await expectRefusal('serve', env, `missing from the DynamoDB table ${budgets}\\. `);
  const { code, output } = await run('migrate', env);
  expect(code).toBe(1);
  const sql = await Sql.connect(env.ENDCAP_DATABASE_URL, { entities: [], migrations: [] });
  await sql.run((db) => db.query(/"(DELETE .*)"/.exec(output)[1]));
  await sql.close();
  await migrated(env);
  expect(await (await stack.serve({ env, role: 'api' })).stop()).toBe(0);
});

test('a queue that is gone stops serve, until migrate has made it again', async () => {
  const QueueName = `${ours.ENDCAP_RESOURCE_PREFIX}-events`;
  await stack.sqs.deleteQueue({ QueueUrl: (await stack.sqs.getQueueUrl({ QueueName })).QueueUrl });
  await expectRefusal('serve', ours, `cannot find the SQS queue ${QueueName}\\. Run .endcap migrate`);
  await migrated(ours);
});

test("a data folder with another deployment's journal is refused, and still serves its own", async () => {
  const folder = freshFolder();
  const instance = await stack.serve({ role: 'api', env: { ...theirs, ...folder } });
  await instance.campaign('journaled');
  expect(await instance.spendUntilDecided('journaled', 's1', '1')).toBe('accepted');
  await instance.stop('SIGKILL');
  await expectRefusal('serve', { ...ours, ...folder }, /ENDCAP_DATA_DIR: .* another database/);
  await instance.start();
  await eventually(async () => expect(await instance.budget('journaled')).toMatchObject({ spent: '1' }));
  await instance.stop();
});

test.each([
  ['sql.sqlite', /another database has used the DynamoDB table/],
  ['dynamodb', /data is missing from the DynamoDB table/],
  ['files', /data is missing from the file storage/],
])('embedded stores that have lost %s do not start', async (lost, message) => {
  const env = freshFolder();
  const first = startEndcap(['local'], { env });
  await first.waitFor(/^ready$/m);
  await first.stop();
  rmSync(join(env.ENDCAP_DATA_DIR, 'stores', lost), { recursive: true });
  expect(await runEndcap(['serve'], { env: { ...env, PORT: '0' } })).toMatchObject({
    code: 1,
    output: expect.stringMatching(message),
  });
});

test('serve starts through an outage, and stops without a flush once a store turns out to be foreign', async () => {
  const env = await migrated(await freshStores());
  const claims = `${env.ENDCAP_RESOURCE_PREFIX}-claims`;
  await dropTable(claims);
  await copyTable(stack, `${theirs.ENDCAP_RESOURCE_PREFIX}-claims`, claims);
  for (const name of ['dynamodb', 'sqs']) stack.proxies[name].goDown();
  const [wrong, right] = await Promise.all(
    [env, ours].map((stores) => stack.serve({ role: 'api', env: stores })),
  );
  await wrong.get('/health/ready').expect(200);

  for (const name of ['dynamodb', 'sqs']) stack.proxies[name].heal();
  expect(await wrong.child.ended).toBe(1);
  expect(wrong.child.output).toContain(`another database has used the DynamoDB table ${claims}.`);
  expect(wrong.child.output).not.toContain('shutting down');
  await right.campaign('after-outage');
  expect(await right.spendUntilDecided('after-outage', 's1', '1')).toBe('accepted');
  expect(await right.stop()).toBe(0);
});

test('a migrate that is killed half-way keeps serve waiting, and can be repeated', async () => {
  const env = await freshStores();
  let marks = 0;
  stack.proxies.dynamodb.rule = ({ operation }) =>
    operation === 'PutItem' && ++marks > 2 ? 'hang' : undefined;
  const killed = startEndcap(['migrate'], { env: { ...stack.env, ...env } });
  await until(() => marks > 2);
  await killed.stop('SIGKILL');
  stack.proxies.dynamodb.heal();
  await expectRefusal('serve', env, /Run `endcap migrate`/);
  await Promise.all([migrated(env), migrated(env)]);
  expect(await (await stack.serve({ env, role: 'api' })).stop()).toBe(0);
});

test('of two deployments that race for one prefix, no more than one gets it', async () => {
  const prefix = freshPrefix();
  const racers = await Promise.all([freshStores(), freshStores()]);
  const results = await Promise.all(racers.map((env) => run('migrate', { ...env, ...prefix })));
  expect(results).toContainEqual(
    expect.objectContaining({ code: 1, output: expect.stringContaining('another database') }),
  );
});

test('tables that are restored under a new prefix serve, and the old prefix no longer does', async () => {
  const before = await migrated(await freshStores());
  const original = await stack.serve({ env: before });
  await original.campaign('sale', { targeted: true, budget: { total: '10' } });
  await original.importList('sale', ['u1']);
  await original.spendUntilDecided('sale', 's1', '4');
  await original.stop();

  const after = { ...before, ...freshPrefix(), ...freshStorage() };
  cpSync(new URL(before.ENDCAP_STORAGE_URL), new URL(after.ENDCAP_STORAGE_URL), { recursive: true });
  const restore = (name) =>
    copyTable(stack, name, name.replace(before.ENDCAP_RESOURCE_PREFIX, after.ENDCAP_RESOURCE_PREFIX));
  const tables = (await tablesOf(stack, before)).filter((name) => !name.includes('activity'));
  const forgotten = `${before.ENDCAP_RESOURCE_PREFIX}-stock`;
  for (const name of tables) if (name !== forgotten) await restore(name);
  await expectRefusal(
    'migrate',
    after,
    `missing from the DynamoDB table ${after.ENDCAP_RESOURCE_PREFIX}-stock\\. `,
  );
  await restore(forgotten);
  await migrated(after);

  const restored = await stack.serve({ role: 'api', env: after });
  expect(await restored.budget('sale')).toMatchObject({ total: '10', spent: '4' });
  expect(await restored.feed('u1')).toEqual(['sale']);
  await restored.stop();
  await expectRefusal('serve', before, `have the prefix "${after.ENDCAP_RESOURCE_PREFIX}"`);
});

test('the first migrate waits for new queues to become usable, and for its turn to read their tags', async () => {
  const env = await freshStores();
  const refusal = (name) => ({ status: 400, json: { __type: `com.amazonaws.sqs#${name}`, message: name } });
  const refusalsLeft = new Map();
  stack.proxies.sqs.rule = ({ operation, input }) => {
    const queue = input.QueueName ?? input.QueueUrl.split('/').at(-1);
    if (operation !== 'CreateQueue') return refusalsLeft.get(queue)?.shift();
    refusalsLeft.set(queue, ['QueueDoesNotExist', 'RequestThrottled', 'RequestThrottled'].map(refusal));
    return undefined;
  };
  await migrated(env);
  expect([...refusalsLeft.values()].flat()).toEqual([]);
  const { QueueUrl } = await stack.sqs.getQueueUrl({ QueueName: `${env.ENDCAP_RESOURCE_PREFIX}-events` });
  expect((await stack.sqs.listQueueTags({ QueueUrl })).Tags).toEqual({
    'endcap-deployment': expect.stringMatching(/^\d+$/),
  });
});
