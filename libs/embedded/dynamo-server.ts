import type { Server } from 'node:http';
import { createRequire } from 'node:module';
import { callbackify, promisify } from 'node:util';
import { type Reopenable, reopenAfterFailure } from './level-recovery.js';
import { type LevelInternals, LevelWriter } from './level-writer.js';
import type { StandInServer } from './stand-in-server.js';
import { syncBeforeReplying } from './synced-writes.js';

type OpenIterator = (options: unknown) => { close(): Promise<void> };

interface Store {
  readonly db: LevelInternals &
    Reopenable & {
      clear(range: { gte: string; lt: string }): Promise<void>;
    };
  getIndexDb(...name: string[]): IndexDb;
}

type Callback = () => void;

interface IndexDb {
  put(key: string, item: object, done: Callback): void;
  del(key: string, done: Callback): void;
}

/** dynalite's module of stores. */
interface Stores {
  create: (options: object) => Store;
  updateIndexes: (store: Pick<Store, 'getIndexDb'>, ...rest: unknown[]) => void;
}

const requireAsDynalite = createRequire(createRequire(import.meta.url).resolve('dynalite'));

/** dynalite, with what it lacks to run for months: it was written for tests. */
export async function createDynamoServer(folder: string): Promise<StandInServer> {
  const stores = requireAsDynalite('./db') as Stores;
  closeFinishedIterators();
  writeIndexesWithItems(stores);
  const options = { path: folder, createTableMs: 0, deleteTableMs: 0, updateTableMs: 0 };
  const store = stores.create(options);
  const { db } = store;
  await db.open().catch((error: Error) => {
    throw error.cause ?? error;
  });
  dropTablesByRange(store);
  // Its server takes no store, but makes one.
  stores.create = () => store;
  const server = (requireAsDynalite('./index.js') as (options: object) => Server)(options);
  const writer = new LevelWriter(db);
  reopenAfterFailure(server, db, writer);
  syncBeforeReplying(server, folder, writer);
  return { server, close: promisify(server.close.bind(server)) };
}

/**
 * dynalite ends an iterator by calling `return`, which Level's do not have. Each Query would leave one open for good,
 * holding 5 KB and every file of the database as it was then.
 */
function closeFinishedIterators(): void {
  const { Level } = requireAsDynalite('level') as {
    Level: { prototype: Record<'keys' | 'values', OpenIterator> };
  };
  for (const name of ['keys', 'values'] as const) {
    const open = Level.prototype[name];
    Level.prototype[name] = function (options) {
      const iterator = open.call(this, options);
      return Object.assign(iterator, { return: () => iterator.close() });
    };
  }
}

/** To drop a table, dynalite reads the keys of all tables, and holds this one's in memory: 1 GB for a million rows. */
function dropTablesByRange(store: Store): void {
  const clearing = (kind: string): unknown =>
    callbackify((table: string) => store.db.clear({ gte: `${kind}-${table}~`, lt: `${kind}-${table}\x7f` }));
  Object.assign(store, { deleteItemDb: clearing('item'), deleteTagDb: clearing('tag') });
}

/**
 * dynalite waits for an item's index entries before it writes the item, so a failure in between would leave entries
 * for an item that was refused. Not waiting puts all in one batch, whose failure the item's write reports.
 */
function writeIndexesWithItems(stores: Stores): void {
  const { updateIndexes } = stores;
  stores.updateIndexes = (store, ...rest) => {
    const getIndexDb = (...name: string[]): IndexDb => ({
      put: (key, item, done) => {
        store.getIndexDb(...name).put(key, item, () => undefined);
        done();
      },
      del: (key, done) => {
        store.getIndexDb(...name).del(key, () => undefined);
        done();
      },
    });
    updateIndexes({ getIndexDb }, ...rest);
  };
}
