import {
  BatchGetItemCommand,
  BatchWriteItemCommand,
  type WriteRequest,
  paginateQuery,
} from '@aws-sdk/client-dynamodb';
import pLimit from 'p-limit';
import { chunk } from '#core';
import { isThrottling } from '#runtime';
import type { Dynamo, Item } from './dynamo.js';
import type { TableDefinition } from './dynamo-tables.js';
import { finishBatch } from './finish-batch.js';

export const WRITES_PER_BATCH = 25;
const KEYS_PER_BATCH = 100;
const READ_PATIENCE = { maxPauseMs: 500, limit: { attempts: 5, failure: 'DynamoDB is throttling reads' } };
const QUERIES_AT_ONCE = 16;

/**
 * Writes up to 25 items with distinct keys, and answers the units consumed. Throttling and unprocessed items
 * only slow it down, until `signal` aborts.
 */
export async function writeBatch(
  dynamo: Dynamo,
  tableName: string,
  writes: WriteRequest[],
  signal: AbortSignal,
): Promise<number> {
  let units = 0;
  await finishBatch(writes, { maxPauseMs: 2000, signal }, async (pending) => {
    try {
      const reply = await dynamo.client.send(
        new BatchWriteItemCommand({ RequestItems: { [tableName]: pending } }),
      );
      units += reply.ConsumedCapacity?.[0]?.CapacityUnits ?? 0;
      const unprocessed = reply.UnprocessedItems?.[tableName] ?? [];
      if (unprocessed.length > 0) dynamo.countThrottle(tableName);
      return unprocessed;
    } catch (error) {
      if (isThrottling(error)) return pending;
      throw error;
    }
  });
  return units;
}

/** Reads items by distinct keys, in no order. It fails rather than answer with some left out. */
export async function readItems(
  dynamo: Dynamo,
  tableName: string,
  keys: readonly Item[],
  consistency: 'strong' | 'eventual',
): Promise<Item[]> {
  const items: Item[] = [];
  for (const some of chunk(keys, KEYS_PER_BATCH)) {
    await finishBatch(some, READ_PATIENCE, async (pending) => {
      const reply = await dynamo.client.send(
        new BatchGetItemCommand({
          RequestItems: { [tableName]: { Keys: pending, ConsistentRead: consistency === 'strong' } },
        }),
      );
      items.push(...(reply.Responses?.[tableName] ?? []));
      const unprocessed = reply.UnprocessedKeys?.[tableName]?.Keys ?? [];
      if (unprocessed.length > 0) dynamo.countThrottle(tableName);
      return unprocessed;
    });
  }
  return items;
}

/** Every item of one partition, strongly consistent. */
export async function readPartition(
  dynamo: Dynamo,
  table: TableDefinition,
  partition: string,
): Promise<Item[]> {
  const query = {
    TableName: dynamo.table(table.name),
    KeyConditionExpression: '#key = :partition',
    ExpressionAttributeNames: { '#key': table.key[0] },
    ExpressionAttributeValues: { ':partition': { S: partition } },
    ConsistentRead: true,
  };
  return (await Array.fromAsync(paginateQuery({ client: dynamo.client }, query))).flatMap(
    ({ Items = [] }) => Items,
  );
}

/** The items of each partition, in the order given. */
export function readPartitions(
  dynamo: Dynamo,
  table: TableDefinition,
  partitions: readonly string[],
  signal: AbortSignal,
): Promise<Item[][]> {
  return pLimit(QUERIES_AT_ONCE).map(partitions, (partition) => {
    signal.throwIfAborted();
    return readPartition(dynamo, table, partition);
  });
}

/** The request that deletes an item that was read. */
export function deletionOf({ key }: TableDefinition, item: Item): WriteRequest {
  return {
    DeleteRequest: { Key: Object.fromEntries(Object.entries(item).filter(([name]) => key.includes(name))) },
  };
}
