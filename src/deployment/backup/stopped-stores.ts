import { DataFolder, type Settings, StartupError, type StoreAddresses } from '#runtime';
import { Sql } from '#sql';
import { ALL_STORES } from '../all-stores.js';
import { StoreSet } from '../marks/store-set.js';
import { SQL_SCHEMA, startEmbeddedStores } from '../stores.js';

export interface StoppedStores extends AsyncDisposable {
  readonly addresses: StoreAddresses;
  readonly sql: Sql;
  readonly stores: StoreSet;
}

/** Kept for the life of the process, since a `DataFolder` that is garbage-collected releases its locks. */
const lockedFolders = new Map<string, DataFolder>();

/** Keeps instances off a data folder until this process ends. */
export function lockDataFolder(root: string, purpose: 'serve' | 'stores'): DataFolder {
  const name = `${purpose} ${root}`;
  const locked = lockedFolders.get(name);
  if (locked !== undefined) return locked;
  const folder = new DataFolder(root);
  try {
    folder.lock(purpose);
  } catch (error) {
    if (!(error instanceof StartupError)) throw error;
    throw new StartupError(`Endcap is running on the data folder ${root}. Stop it first.`);
  }
  lockedFolders.set(name, folder);
  return folder;
}

/** The stores that the settings point at, as they are: nothing is migrated, created or marked. */
export async function openStoresAsTheyAre(
  settings: Settings,
  ...instantsMs: number[]
): Promise<StoppedStores> {
  await using opened = new AsyncDisposableStack();
  let addresses = settings.externalStores;
  if (addresses === undefined) {
    lockDataFolder(settings.dataDir, 'serve');
    ({ addresses } = opened.use(await startEmbeddedStores(lockDataFolder(settings.dataDir, 'stores'))));
  }
  const stores = opened.use(new StoreSet(ALL_STORES, settings, addresses, ...instantsMs));
  await stores.assertRegion();
  const sql = opened.adopt(await Sql.connect(addresses.databaseUrl, SQL_SCHEMA), (open) => open.close());
  const kept = opened.move();
  return { addresses, sql, stores, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}
