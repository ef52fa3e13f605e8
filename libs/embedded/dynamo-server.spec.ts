import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { connect } from 'node:net';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { jest } from '@jest/globals';
import { createDynamoServer } from './dynamo-server.js';
import { eventually } from '../../test/support/eventually.ts';
import { scratchFolder } from '../../test/support/processes.ts';

const folder = scratchFolder();
const { server, close } = await createDynamoServer(folder);
const TableName = 'rows';
let dynamo;

const createTable = (name) =>
  dynamo.createTable({
    TableName: name,
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: ['u', 'c'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
    KeySchema: [
      { AttributeName: 'u', KeyType: 'HASH' },
      { AttributeName: 'c', KeyType: 'RANGE' },
    ],
  });

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  dynamo = new DynamoDB({
    endpoint: `http://127.0.0.1:${server.address().port}`,
    region: 'us-east-1',
    credentials: { accessKeyId: 'dummy', secretAccessKey: 'dummy' },
  });
  await createTable(TableName);
  for (let row = 0; row < 50; row++)
    await eventually(() => dynamo.putItem({ TableName, Item: { u: { S: 'u1' }, c: { S: `c${row}` } } }));
});

afterAll(async () => {
  dynamo.destroy();
  await close();
  rmSync(folder, { recursive: true });
});

const query = (Limit) =>
  dynamo.query({
    TableName,
    Limit,
    KeyConditionExpression: 'u = :u',
    ExpressionAttributeValues: { ':u': { S: 'u1' } },
  });

test('a Query leaves no iterator open, whether it reads to the end or stops at its limit', async () => {
  const { Level } = createRequire(import.meta.url)('level');
  const [opened, closed] = ['attachResource', 'detachResource'].map((name) =>
    jest.spyOn(Level.prototype, name),
  );
  expect([(await query()).Count, (await query(2)).Count]).toEqual([50, 2]);
  expect(opened).toHaveBeenCalled();
  await eventually(() => expect(closed).toHaveBeenCalledTimes(opened.mock.calls.length));
});

test('a client that dies in the middle of a request does not end the server', async () => {
  const client = connect(server.address().port, '127.0.0.1');
  client.write('POST / HTTP/1.1\r\nHost: dynamodb\r\nContent-Length: 100\r\n\r\n{');
  const [request] = await once(server, 'request');
  client.destroy();
  await new Promise((resolve) => request.on('close', resolve));
  expect((await query()).Count).toBe(50);
});

test('an item and its index entry reach LevelDB in one batch, so that neither can be stored alone', async () => {
  const key = (AttributeName) => [{ AttributeName, KeyType: 'HASH' }];
  await dynamo.createTable({
    TableName: 'indexed',
    BillingMode: 'PAY_PER_REQUEST',
    AttributeDefinitions: ['u', 'c'].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
    KeySchema: key('u'),
    GlobalSecondaryIndexes: [
      { IndexName: 'by-c', KeySchema: key('c'), Projection: { ProjectionType: 'ALL' } },
    ],
  });
  const put = (c) => dynamo.putItem({ TableName: 'indexed', Item: { u: { S: 'u1' }, c: { S: c } } });
  await eventually(() => put('before'));
  const batches = jest.spyOn(createRequire(import.meta.url)('classic-level/binding.js'), 'batch_do');
  await put('after');
  const stored = batches.mock.calls.map(([, operations]) =>
    operations.map(({ type, key: name }) => `${type} ${name.split('-')[0]}`),
  );
  expect(stored).toEqual([['del index', 'put index', 'put item']]);
});

test('dropping a table takes its rows, and none of a table whose name begins alike', async () => {
  await createTable('row');
  await eventually(() => dynamo.putItem({ TableName: 'row', Item: { u: { S: 'u1' }, c: { S: 'c' } } }));
  await dynamo.deleteTable({ TableName: 'row' });
  await eventually(() => createTable('row'));
  const { Count } = await eventually(() => dynamo.scan({ TableName: 'row' }));
  expect([Count, (await query()).Count]).toEqual([0, 50]);
});
