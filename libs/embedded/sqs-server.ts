import { mkdirSync } from 'node:fs';
import type { DatabaseSync } from 'node:sqlite';
import { promisify } from 'node:util';
import type { buildApp } from 'fauxqs';
import type { StandInServer } from './stand-in-server.js';

type Stores = NonNullable<NonNullable<Parameters<typeof buildApp>[0]>['stores']>;
type Persistence = NonNullable<Stores['sqsStore']['persistence']>;

/** `startFauxqs` listens on every interface, so its persistent stores are put together here. */
export async function createSqsServer(folder: string, region: string): Promise<StandInServer> {
  const create = async <Instance>(file: string, name: string, ...args: unknown[]): Promise<Instance> => {
    const exported = (await import(new URL(file, import.meta.resolve('fauxqs')).href)) as Record<
      string,
      unknown
    >;
    return new (exported[name] as new (...args: unknown[]) => Instance)(...args);
  };
  mkdirSync(folder, { recursive: true });
  const persistence = await create<Persistence>('persistence.js', 'PersistenceManager', folder);
  const stores: Stores = {
    sqsStore: await create('sqs/sqsStore.js', 'SqsStore'),
    snsStore: await create('sns/snsStore.js', 'SnsStore'),
    s3Store: await create('s3/s3Store.js', 'S3Store'),
  };
  persistence.load(stores.sqsStore, stores.snsStore, stores.s3Store);
  // Which messages are hidden is kept in memory alone, so a restart delivers them again. Storing it would sync the disk
  // at each receive and heartbeat, and stop both when the disk is full.
  persistence.updateMessageInflight = persistence.updateMessageReady = () => undefined;
  keepMessagesWhenTagged(persistence);
  deleteBatchesAtOnce(persistence);
  for (const store of [stores.sqsStore, stores.s3Store, ...stores.sqsStore.allQueues()])
    store.persistence = persistence;
  const app = (await import('fauxqs')).buildApp({ logger: false, defaultRegion: region, stores });
  await app.ready();
  return {
    server: app.server,
    close: async () => {
      await promisify(app.server.close.bind(app.server))();
      persistence.close();
    },
  };
}

/** fauxqs stores a queue's tags by replacing its row, which would cascade to the queue's stored messages. */
function keepMessagesWhenTagged(persistence: Persistence): void {
  const { db } = persistence as unknown as { db: DatabaseSync };
  const insertQueue = persistence.insertQueue.bind(persistence);
  persistence.insertQueue = (queue) => {
    db.exec('PRAGMA foreign_keys = OFF');
    try {
      insertQueue(queue);
    } finally {
      db.exec('PRAGMA foreign_keys = ON');
    }
  };
}

/** fauxqs syncs the disk for each message of a batch that it deletes, and every send would wait behind those syncs. */
function deleteBatchesAtOnce(persistence: Persistence): void {
  const { db } = persistence as unknown as { db: DatabaseSync };
  const remove = db.prepare('DELETE FROM sqs_messages WHERE message_id IN (SELECT value FROM json_each(?))');
  let ids: string[] = [];
  const store = (): void => {
    try {
      remove.run(JSON.stringify(ids));
      ids = [];
    } catch {
      // As on a full disk. They go with the next batch, or are delivered again after a restart, which SQS may do too.
    }
  };
  let isDue = false;
  persistence.deleteMessage = (id) => {
    ids.push(id);
    if (isDue) return;
    isDue = true;
    // This runs before the reply is sent.
    queueMicrotask(() => {
      isDue = false;
      store();
    });
  };
}
