import { BatchGetItemCommand, BatchWriteItemCommand, type WriteRequest } from '@aws-sdk/client-dynamodb';
import { UNAVAILABLE, chunk } from '#core';
import { backoffMs, isThrottling, pause } from '#runtime';
import type { Dynamo, Item } from './dynamo.js';

export const WRITES_PER_BATCH = 25;
const KEYS_PER_BATCH = 100;
const READ_ATTEMPTS = 5;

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
