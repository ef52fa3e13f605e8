// The plain ways to do what Endcap does, with no framework, keys or validation around them.
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { UndiciHttpHandler } from '@smithy/undici-http-handler';
import Fastify from 'fastify';
import { times } from '../support/random.ts';

const dynamo = new DynamoDB({
  cacheMiddleware: true,
  requestHandler: new UndiciHttpHandler({ dispatcher: { connections: 256 } }),
});
const TARGETING = 'endcap-targeting';
const app = Fastify();

app.post('/spend', async ({ body }) => {
  await dynamo.updateItem({
    TableName: 'endcap-budgets',
    Key: { campaignId: { S: `baseline-${body.campaignId}` } },
    UpdateExpression: 'ADD spent :amount',
    ConditionExpression: 'attribute_not_exists(spent) OR spent <= :cap',
    ExpressionAttributeValues: { ':amount': { N: body.amount }, ':cap': { N: '1000000000' } },
  });
  return { status: 'accepted' };
});

app.get('/query/:userId', async ({ params }) => {
  const { Items } = await dynamo.query({
    TableName: TARGETING,
    KeyConditionExpression: 'u = :user',
    ExpressionAttributeValues: { ':user': { S: params.userId } },
    ProjectionExpression: 'c, m, i',
    ReturnConsumedCapacity: 'TOTAL',
  });
  return { items: Items.map(({ c }) => c.S) };
});

app.get('/by-key/:userId', async ({ params }) => {
  const replies = await Promise.all(
    times(3, (part) => {
      const Keys = times(100, (index) => ({ u: { S: params.userId }, c: { S: `c${part * 100 + index}#1` } }));
      return dynamo.batchGetItem({
        RequestItems: { [TARGETING]: { Keys } },
        ReturnConsumedCapacity: 'TOTAL',
      });
    }),
  );
  const units = replies.reduce((sum, { ConsumedCapacity }) => sum + ConsumedCapacity[0].CapacityUnits, 0);
  return { items: replies.flatMap(({ Responses }) => Responses[TARGETING].map(({ c }) => c.S)), units };
});

app.post('/write-rows', async ({ body: { rows } }) => {
  let next = 0;
  const writeBatches = async () => {
    while (next < rows) {
      const writes = times(25, () => ({
        PutRequest: { Item: { u: { S: `bare-${next++}` }, c: { S: 'bare#1' }, m: { BOOL: true } } },
      }));
      await dynamo.batchWriteItem({ RequestItems: { [TARGETING]: writes } });
    }
  };
  await Promise.all(times(32, writeBatches));
  return {};
});

console.log(await app.listen({ port: 0, host: '127.0.0.1' }));
