import { INVALID_REQUEST, type InvalidField, Problem, validate } from '#core';
import { DataFolder, type Settings, StartupError, SystemClock, stopRequested } from '#runtime';
import { Sql, assertMigrated, migrateSql } from '#sql';
import { KeyStore, newKeySchema } from '../access/index.js';
import {
  SQL_SCHEMA,
  embeddedDatabaseUrl,
  migrateStores,
  openEmbeddedStores,
  refuseUnfinishedRestore,
} from '../deployment/index.js';

export async function local(settings: Settings): Promise<void> {
  const stopping = stopRequested();
  await using stores = await openEmbeddedStores(settings, new DataFolder(settings.dataDir));
  const { databaseUrl, storageUrl, standIns } = stores.addresses;
  const joining = {
    ENDCAP_DATABASE_URL: databaseUrl,
    ENDCAP_STORAGE_URL: storageUrl,
    ENDCAP_RESOURCE_PREFIX: settings.resourcePrefix,
    AWS_ENDPOINT_URL_DYNAMODB: standIns?.dynamoEndpoint,
    AWS_ENDPOINT_URL_SQS: standIns?.sqsEndpoint,
    AWS_REGION: standIns?.region,
    AWS_ACCESS_KEY_ID: standIns?.credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: standIns?.credentials.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  process.stdout.write(
    `${Object.entries(joining)
      .map(([name, value]) => `${name}=${value}\n`)
      .join('')}ready\n`,
  );
  await stopping;
}

export async function migrate(settings: Settings): Promise<void> {
  const addresses = settings.externalStores;
  if (addresses === undefined) {
    process.stdout.write('The stores are embedded, and migrate themselves when they start.\n');
    return;
  }
  const sql = await Sql.connect(addresses.databaseUrl, SQL_SCHEMA);
  await migrateStores(settings, addresses, sql).finally(() => sql.close());
  process.stdout.write('The tables and queues are up to date.\n');
}

export async function createKey(
  settings: Settings,
  options: { user: string; scopes: string },
): Promise<void> {
  const request = { ...options, scopes: options.scopes.split(',').map((scope) => scope.trim()) };
  try {
    const valid = validate(newKeySchema, request);
    const { key } = await withKeyStore(settings, (keys) => keys.issue('command-line', valid));
    process.stdout.write(`${key}\n`);
  } catch (error) {
    if (!(error instanceof Problem) || error.type !== INVALID_REQUEST) throw error;
    const asOption = ({ path, message }: InvalidField): string =>
      `--${path.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}: ${message}`;
    throw new StartupError((error.extensions.errors as InvalidField[]).map(asOption).join('\n'));
  }
}

/** Needs only SQL and takes no lock, so it works beside a running service. */
export async function withKeyStore<Result>(
  settings: Settings,
  work: (keys: KeyStore) => Promise<Result>,
): Promise<Result> {
  const databaseUrl = settings.externalStores?.databaseUrl;
  const sql = await Sql.connect(
    databaseUrl ?? embeddedDatabaseUrl(new DataFolder(settings.dataDir)),
    SQL_SCHEMA,
  );
  try {
    await refuseUnfinishedRestore(sql);
    await (databaseUrl === undefined ? migrateSql(sql) : assertMigrated(sql));
    return await work(new KeyStore(sql, new SystemClock()));
  } finally {
    await sql.close();
  }
}
