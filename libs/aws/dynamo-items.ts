import { unmarshall } from '@aws-sdk/util-dynamodb';
import { z } from 'zod';
import type { Item } from './dynamo.js';

/** Reads an item by its schema. A missing or mistyped attribute is an error, which names no value. */
export function decodeItem<Output>(item: Item, schema: z.ZodType<Output>): Output {
  const attributes = unmarshall(item);
  const result = schema.safeParse(attributes);
  if (result.success) return result.data;
  const names = new Set(result.error.issues.map(({ path }) => String(path[0])));
  return missingAttributes(...names);
}

export function missingAttributes(...names: string[]): never {
  throw new Error(`A DynamoDB item has missing or invalid attributes: ${names.join(', ')}.`);
}

/** A whole number of any size, such as micros. The SDK gives a `bigint` only past 2^53. */
export const bigintAttribute = z.union([z.int(), z.bigint()]).transform(BigInt);
