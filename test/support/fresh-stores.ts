// Further deployments beside a stack's own, on the same servers.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { eventually } from './eventually.ts';
import { MYSQL_URL } from './optional-inputs.ts';

export const freshName = () => `t${randomBytes(5).toString('hex')}`;

/** Each function answers the settings for a store that nothing has used. */
export function freshStoresOn(stack) {
  const freshPrefix = () => ({ ENDCAP_RESOURCE_PREFIX: freshName() });
  const freshStorage = () => ({ ENDCAP_STORAGE_URL: pathToFileURL(join(stack.folder, freshName())).href });
  const freshFolder = () => ({ ENDCAP_DATA_DIR: join(stack.folder, freshName()) });
  const freshDatabase = async () => {
    const name = freshName();
    if (!MYSQL_URL) return { ENDCAP_DATABASE_URL: `sqlite:${join(stack.folder, `${name}.sqlite`)}` };
    await stack.sql(`CREATE DATABASE ${name}`);
    return { ENDCAP_DATABASE_URL: `${MYSQL_URL}/${name}` };
  };
  const freshStores = async () => ({ ...(await freshDatabase()), ...freshPrefix(), ...freshStorage() });
  return { freshPrefix, freshStorage, freshFolder, freshDatabase, freshStores };
}

export async function tablesOf(stack, { ENDCAP_RESOURCE_PREFIX: prefix }) {
  const { TableNames } = await stack.dynamo.listTables({ ExclusiveStartTableName: prefix });
  return TableNames.filter((name) => name.startsWith(prefix));
}

/** As a point-in-time restore does: the same keys, indexes and items under another name. */
export async function copyTable({ dynamo }, from, TableName) {
  const { Table } = await dynamo.describeTable({ TableName: from });
  const indexes = (list) =>
    list?.map(({ IndexName, KeySchema, Projection }) => ({ IndexName, KeySchema, Projection }));
  await dynamo.createTable({
    TableName,
    BillingMode: 'PAY_PER_REQUEST',
    KeySchema: Table.KeySchema,
    AttributeDefinitions: Table.AttributeDefinitions,
    LocalSecondaryIndexes: indexes(Table.LocalSecondaryIndexes),
    GlobalSecondaryIndexes: indexes(Table.GlobalSecondaryIndexes),
  });
  for (const Item of (await dynamo.scan({ TableName: from })).Items)
    await eventually(() => dynamo.putItem({ TableName, Item }));
}
