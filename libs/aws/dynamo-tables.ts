import {
  CreateTableCommand,
  type GlobalSecondaryIndex,
  type KeySchemaElement,
  waitUntilTableExists,
} from '@aws-sdk/client-dynamodb';
import type { Dynamo } from './dynamo.js';
import { protectTable } from './table-protection.js';

/** Names of text attributes: the partition key, then any sort key. */
export type Key = readonly [partition: string, sort?: string];

export interface TableDefinition {
  readonly name: string;
  readonly key: Key;
  readonly localIndexes?: Readonly<Record<string, Key>>;
  readonly globalIndexes?: Readonly<Record<string, Key>>;
  /** Its owner drops it one day, so it gets no deletion protection. */
  readonly isTemporary?: boolean;
}

/** Creates an on-demand table unless it is there, waits until it can be used, and protects it from loss. */
export async function ensureTable(dynamo: Dynamo, table: TableDefinition): Promise<void> {
  const TableName = dynamo.table(table.name);
  const keys = [table.key, ...Object.values({ ...table.localIndexes, ...table.globalIndexes })];
  const create = new CreateTableCommand({
    TableName,
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: keySchema(table.key),
    AttributeDefinitions: [...new Set(keys.flat())].map((AttributeName) => ({
      AttributeName,
      AttributeType: 'S',
    })),
    LocalSecondaryIndexes: table.localIndexes && indexes(table.localIndexes),
    GlobalSecondaryIndexes: table.globalIndexes && indexes(table.globalIndexes),
  });
  await dynamo.client.send(create).catch((error: Error) => {
    if (error.name !== 'ResourceInUseException') throw error;
  });
  await waitUntilTableExists(
    { client: dynamo.client, minDelay: 0.05, maxDelay: 2, maxWaitTime: 300 },
    { TableName },
  );
  if (dynamo.protectsTables) await protectTable(dynamo.client, TableName, table);
}

function keySchema(key: Key): KeySchemaElement[] {
  return key.map((AttributeName, position) => ({
    AttributeName,
    KeyType: position === 0 ? 'HASH' : 'RANGE',
  }));
}

function indexes(keys: Readonly<Record<string, Key>>): GlobalSecondaryIndex[] {
  return Object.entries(keys).map(([IndexName, key]) => ({
    IndexName,
    KeySchema: keySchema(key),
    Projection: { ProjectionType: 'ALL' },
  }));
}

export function ifTableMissing<Fallback>(fallback: Fallback): (error: Error) => Fallback {
  return (error) => {
    if (error.name === 'ResourceNotFoundException') return fallback;
    throw error;
  };
}
