import {
  BatchGetItemCommand,
  BatchWriteItemCommand,
  type WriteRequest,
  paginateQuery,
} from '@aws-sdk/client-dynamodb';
import pLimit from 'p-limit';
import { UNAVAILABLE, chunk } from '#core';
import { backoffMs, isThrottling, pause } from '#runtime';
import type { Dynamo, Item } from './dynamo.js';
import type { TableDefinition } from './dynamo-tables.js';

export const WRITES_PER_BATCH = 25;
const KEYS_PER_BATCH = 100;
const READ_ATTEMPTS = 5;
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
  for (let attempt = 0, pending = writes; pending.length > 0; attempt++) {
    if (attempt > 0) await pause(backoffMs(attempt, 20, 2000), signal);
    signal.throwIfAborted();
    try {
      const reply = await dynamo.client.send(
        new BatchWriteItemCommand({ RequestItems: { [tableName]: pending } }),
      );
      units += reply.ConsumedCapacity?.[0]?.CapacityUnits ?? 0;
      pending = reply.UnprocessedItems?.[tableName] ?? [];
      if (pending.length > 0) dynamo.countThrottle(tableName);
    } catch (error) {
      if (!isThrottling(error)) throw error;
    }
  }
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
  for (let pending of chunk(keys, KEYS_PER_BATCH)) {
    for (let attempt = 0; pending.length > 0; attempt++) {
      if (attempt === READ_ATTEMPTS) throw UNAVAILABLE.because('DynamoDB is throttling reads');
      if (attempt > 0) await pause(backoffMs(attempt, 20, 500));
      const reply = await dynamo.client.send(
        new BatchGetItemCommand({
          RequestItems: { [tableName]: { Keys: pending, ConsistentRead: consistency === 'strong' } },
        }),
      );
      items.push(...(reply.Responses?.[tableName] ?? []));
      pending = reply.UnprocessedKeys?.[tableName]?.Keys ?? [];
      if (pending.length > 0) dynamo.countThrottle(tableName);
    }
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
