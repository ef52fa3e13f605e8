import { writeSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { startStandIns } from '#embedded';
import { DataFolder, type Settings, StoreAddresses, createLog } from '#runtime';
import { Sql, type SqlSchema, assertMigrated, migrateSql } from '#sql';
import { MIGRATIONS } from '../migrations/index.js';
import { ALL_STORES } from './all-stores.js';
import { markDataFolder } from './marks/data-folder-mark.js';
import { markStores } from './marks/mark-stores.js';
import { loadDeployment } from './marks/records.js';
import { DeploymentStoreRow } from './marks/store-row.js';
import { StoreSet } from './marks/store-set.js';
import { StoreVerifier } from './marks/store-verifier.js';
import { refuseUnfinishedRestore } from './marks/unfinished-restore.js';

export const SQL_SCHEMA: SqlSchema = {
  entities: [DeploymentStoreRow, ...ALL_STORES.flatMap(({ entities = [] }) => entities)],
  migrations: MIGRATIONS,
};

export interface OpenStores extends AsyncDisposable {
  readonly addresses: StoreAddresses;
  readonly sql: Sql;
}

export function embeddedDatabaseUrl(dataFolder: DataFolder): string {
  return `sqlite:${pathToFileURL(dataFolder.path('stores', 'sql.sqlite')).pathname}`;
}

/** Starts the stand-ins on a data folder whose stores the caller has locked. */
export async function startEmbeddedStores(
  dataFolder: DataFolder,
): Promise<AsyncDisposable & { readonly addresses: StoreAddresses }> {
  const standIns = await startStandIns(dataFolder.path('stores'));
  const addresses = new StoreAddresses(
    embeddedDatabaseUrl(dataFolder),
    pathToFileURL(dataFolder.path('stores', 'files')).href,
    standIns,
  );
  return {
    addresses,
    async [Symbol.asyncDispose]() {
      await standIns.stop();
    },
  };
}

/** Starts the stand-ins on the data folder, and migrates them. */
export async function openEmbeddedStores(settings: Settings, dataFolder: DataFolder): Promise<OpenStores> {
  dataFolder.lock('stores');
  await using opened = new AsyncDisposableStack();
  const { addresses } = opened.use(await startEmbeddedStores(dataFolder));
  const sql = opened.adopt(await Sql.connect(addresses.databaseUrl, SQL_SCHEMA), (open) => open.close());
  await migrateStores(settings, addresses, sql);
  await markDataFolder(dataFolder, sql, await loadDeployment(sql));
  const kept = opened.move();
  return { addresses, sql, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}

/** Connects to MySQL and AWS. Only the database must answer: the service starts during an outage of any other store. */
export async function openExternalStores(settings: Settings, addresses: StoreAddresses): Promise<OpenStores> {
  await using opened = new AsyncDisposableStack();
  const stores = opened.use(new StoreSet(ALL_STORES, settings, addresses, Date.now()));
  await stores.assertRegion();
  const sql = opened.adopt(await Sql.connect(addresses.databaseUrl, SQL_SCHEMA), (open) => open.close());
  await refuseUnfinishedRestore(sql);
  await assertMigrated(sql);
  const deployment = await loadDeployment(sql);
  await opened.use(new StoreVerifier(stores, deployment, createLog(settings.logLevel))).verify(exitAtOnce);
  await markDataFolder(new DataFolder(settings.dataDir), sql, deployment);
  const kept = opened.move();
  return { addresses, sql, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}

/** Migrates the database, and creates and marks the other stores. It is safe to repeat, to run twice at once, and to kill. */
export async function migrateStores(settings: Settings, addresses: StoreAddresses, sql: Sql): Promise<void> {
  using stores = new StoreSet(ALL_STORES, settings, addresses, Date.now());
  await stores.assertRegion();
  await refuseUnfinishedRestore(sql);
  await migrateSql(sql);
  await markStores(stores, sql, await loadDeployment(sql));
}

/** A clean shutdown would flush the journal into the stores that have just turned out to be the wrong ones. */
function exitAtOnce(message: string): never {
  writeSync(process.stderr.fd, `endcap: ${message}\n`);
  process.exit(1);
}
