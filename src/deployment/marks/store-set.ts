import { Dynamo, QueueClient, type TableDefinition } from '#aws';
import { errorMessage } from '#core';
import { Metrics, type Settings, StartupError, type StoreAddresses } from '#runtime';
import { type ModuleStores, openFileStore } from '#storage';
import { QueueStore } from './queue-store.js';
import { StorageStore } from './storage-store.js';
import type { Store } from './store.js';
import { TableStore } from './table-store.js';

/** Every store but SQL that the settings point at, on connections of their own. */
export class StoreSet implements Disposable {
  readonly all: readonly Store[];
  readonly lasting: readonly Store[];
  readonly prefix: string;
  readonly tables: readonly TableStore[];
  readonly queues: readonly QueueStore[];
  readonly storage: StorageStore;
  readonly dynamo: Dynamo;
  readonly queueClient: QueueClient;

  /** The monthly tables are those that are kept at any of `instantsMs`. */
  constructor(
    modules: readonly ModuleStores[],
    settings: Settings,
    addresses: StoreAddresses,
    ...instantsMs: number[]
  ) {
    this.prefix = settings.resourcePrefix;
    this.dynamo = new Dynamo(settings, addresses, new Metrics());
    this.queueClient = new QueueClient(settings, addresses);
    const tablesAt = (instantMs: number): TableDefinition[] =>
      modules.flatMap(({ dynamoTables }) => dynamoTables?.(instantMs) ?? []);
    // A monthly table is among those of today, and not among those of 1970.
    const permanent = new Set(tablesAt(0).map(({ name }) => name));
    const tables = new Map(instantsMs.flatMap(tablesAt).map((table) => [table.name, table]));
    this.tables = [...tables.values()].map(
      (table) => new TableStore(this.dynamo, table, permanent.has(table.name) ? 'lasting' : 'optional'),
    );
    this.queues = modules
      .flatMap(({ queues = [] }) => queues)
      .map((queue) => new QueueStore(this.queueClient, queue, this.prefix));
    this.storage = new StorageStore(openFileStore(addresses.storageUrl));
    this.all = [...this.tables, ...this.queues, this.storage];
    this.lasting = this.all.filter(({ role }) => role === 'lasting');
  }

  async assertRegion(): Promise<void> {
    await this.dynamo.client.config.region().catch((error: unknown) => {
      throw new StartupError(`AWS_REGION: ${errorMessage(error)}`);
    });
  }

  [Symbol.dispose](): void {
    this.dynamo.onApplicationShutdown();
    this.queueClient.onApplicationShutdown();
  }
}
