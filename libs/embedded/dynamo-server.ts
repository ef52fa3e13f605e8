import type { IncomingMessage, Server } from 'node:http';
import { createRequire } from 'node:module';
import { callbackify, promisify } from 'node:util';
import type { StandInServer } from './stand-in-server.js';
import { syncBeforeReplying } from './synced-writes.js';

type OpenIterator = (options: unknown) => { close(): Promise<void> };

interface Store {
  readonly db: { clear(range: { gte: string; lt: string }): Promise<void> };
}

const requireAsDynalite = createRequire(createRequire(import.meta.url).resolve('dynalite'));

/** dynalite, with what it lacks to run for months: it was written for tests. */
export function createDynamoServer(folder: string): StandInServer {
  closeFinishedIterators();
  dropTablesByRange();
  const dynalite = requireAsDynalite('./index.js') as (options: object) => Server;
  const server = dynalite({ path: folder, createTableMs: 0, deleteTableMs: 0, updateTableMs: 0 });
  syncBeforeReplying(server, folder);
  // Its own listener throws, so a client that died in the middle of a request would end the server.
  server.on('request', (request: IncomingMessage) => request.removeAllListeners('error'));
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
function dropTablesByRange(): void {
  const stores = requireAsDynalite('./db') as { create: (options: object) => Store };
  const { create } = stores;
  stores.create = (options) => {
    const store = create(options);
    const clearing = (kind: string): unknown =>
      callbackify((table: string) =>
        store.db.clear({ gte: `${kind}-${table}~`, lt: `${kind}-${table}\x7f` }),
      );
    return Object.assign(store, { deleteItemDb: clearing('item'), deleteTagDb: clearing('tag') });
  };
}
