import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { DynamoDBClient, QueryCommand } from '@aws-sdk/client-dynamodb';
import { isOutage } from '#runtime';
import { DirectClient } from './direct-client.js';
import { undiciHandler } from './transport.js';

const POLICY = { maxAttempts: 1, requestTimeoutMs: 30_000 };
const INPUT = {
  TableName: 't',
  KeyConditionExpression: 'u = :u',
  ExpressionAttributeValues: { ':u': { S: 'é"😀' } },
};
const PAGE = { Items: [{ c: { S: 'ü' } }], ConsumedCapacity: { CapacityUnits: 0.5 } };

let server, sdk, client, calls, replies;
beforeEach(async () => {
  [calls, replies] = [[], []];
  server = createServer((request, response) => {
    void text(request).then((body) => {
      calls.push({ path: request.url, headers: request.headers, body });
      const [status, json] = replies.shift() ?? [200, PAGE];
      response.writeHead(status).end(JSON.stringify(json));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  sdk = new DynamoDBClient({
    endpoint: `http://127.0.0.1:${server.address().port}`,
    region: 'eu-west-1',
    credentials: { accessKeyId: 'id', secretAccessKey: 'secret', sessionToken: 'token' },
    maxAttempts: 1,
    requestHandler: undiciHandler(POLICY),
  });
  client = new DirectClient(sdk, (input) => sdk.send(new QueryCommand(input)), POLICY);
  await client.call(INPUT);
});
afterEach(() => {
  client.destroy();
  server.close().closeAllConnections();
});

const isFromSdk = ({ headers }) => 'amz-sdk-request' in headers;

test('it asks what the SDK would, and the signature holds for the request as it arrives', async () => {
  expect(await client.call(INPUT)).toEqual(PAGE);
  expect(calls.map(isFromSdk)).toEqual([true, false]);
  const [usual, direct] = calls;
  expect(JSON.parse(direct.body)).toMatchObject(JSON.parse(usual.body));
  for (const name of ['host', 'content-type', 'x-amz-target', 'x-amz-security-token'])
    expect(direct.headers[name]).toBe(usual.headers[name]);

  const { authorization, 'x-amz-date': date } = direct.headers;
  expect(authorization).toContain('/eu-west-1/dynamodb/aws4_request');
  const signed = /SignedHeaders=([^,]+)/.exec(authorization)[1].split(';');
  const headers = Object.fromEntries(signed.map((name) => [name, direct.headers[name]]));
  delete headers['x-amz-content-sha256'];
  const signingDate = new Date(date.replace(/(....)(..)(..T..)(..)/, '$1-$2-$3:$4:'));
  const again = await (
    await sdk.config.signer()
  ).sign({ ...direct, method: 'POST', headers }, { signingDate });
  expect(again.headers.authorization).toBe(authorization);
});

test.each([
  [400, 'ThrottlingException', true],
  [500, 'InternalServerError', true],
  [400, 'InvalidSignatureException', false],
])('after a %i %s, the SDK makes the next call', async (status, name, passes) => {
  replies.push([status, { __type: `com.amazonaws.dynamodb.v20120810#${name}`, message: 'No' }]);
  const error = await client.call(INPUT).catch((thrown) => thrown);
  expect([error.name, isOutage(error)]).toEqual([name, passes]);
  await client.call(INPUT);
  await client.call(INPUT);
  expect(calls.map(isFromSdk)).toEqual([true, false, true, false]);
});
