import { pathToFileURL } from 'node:url';
import { Dynamo, QueueClient, ensureTable } from '#aws';
import { errorMessage } from '#core';
import { startStandIns } from '#embedded';
import { type DataFolder, Metrics, type Settings, StartupError, StoreAddresses } from '#runtime';
import { Sql, type SqlSchema, assertMigrated, migrateSql } from '#sql';
import { openFileStore } from '#storage';
import { MIGRATIONS } from '../migrations/index.js';
import { ALL_STORES } from './app.module.js';
import { markStorage } from './deployment.js';

export const SQL_SCHEMA: SqlSchema = {
  entities: ALL_STORES.flatMap(({ entities = [] }) => entities),
  migrations: MIGRATIONS,
};

export interface OpenStores extends AsyncDisposable {
  readonly addresses: StoreAddresses;
  readonly sql: Sql;
}

export function embeddedDatabaseUrl(dataFolder: DataFolder): string {
  return `sqlite:${pathToFileURL(dataFolder.path('stores', 'sql.sqlite')).pathname}`;
}

/** Starts the stand-ins on the data folder, and migrates them. */
export async function openEmbeddedStores(settings: Settings, dataFolder: DataFolder): Promise<OpenStores> {
  dataFolder.lock('stores');
  const standIns = await startStandIns(dataFolder.path('stores'));
  const addresses = new StoreAddresses(
    embeddedDatabaseUrl(dataFolder),
    pathToFileURL(dataFolder.path('stores', 'files')).href,
    standIns,
  );
  const sql = await Sql.connect(addresses.databaseUrl, SQL_SCHEMA);
  await migrateStores(settings, addresses, sql);
  return {
    addresses,
    sql,
    async [Symbol.asyncDispose]() {
      await sql.close();
      await standIns.stop();
    },
  };
}

/** Only SQL must be there. The service starts through an outage of the others, as it runs through one. */
export async function openExternalStores(settings: Settings, addresses: StoreAddresses): Promise<OpenStores> {
  await assertRegion(new Dynamo(settings, addresses, new Metrics()));
  const sql = await Sql.connect(addresses.databaseUrl, SQL_SCHEMA);
  await assertMigrated(sql);
  return { addresses, sql, [Symbol.asyncDispose]: () => sql.close() };
}

/** Safe to repeat and to race. SQL goes last, since `serve` takes it as the sign that all is there. */
export async function migrateStores(settings: Settings, addresses: StoreAddresses, sql: Sql): Promise<void> {
  const dynamo = new Dynamo(settings, addresses, new Metrics());
  const queues = new QueueClient(settings, addresses);
  await assertRegion(dynamo);
  const tables = ALL_STORES.flatMap(({ dynamoTables }) => dynamoTables?.(Date.now()) ?? []);
  await naming('DynamoDB', Promise.all(tables.map((table) => ensureTable(dynamo, table))));
  await naming(
    'SQS',
    Promise.all(ALL_STORES.flatMap((stores) => stores.queues ?? []).map((queue) => queues.create(queue))),
  );
  await migrateSql(sql);
  await naming('ENDCAP_STORAGE_URL', markStorage(sql, openFileStore(addresses.storageUrl)));
  dynamo.onApplicationShutdown();
  queues.onApplicationShutdown();
}

function assertRegion(dynamo: Dynamo): Promise<void> {
  return naming('AWS_REGION', dynamo.client.config.region());
}

async function naming(subject: string, step: Promise<unknown>): Promise<void> {
  await step.catch((error: unknown) => {
    throw new StartupError(`${subject}: ${errorMessage(error)}`);
  });
}
