import { createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { BulkWriter, type Item } from '#aws';
import type { Clock } from '#core';
import { DataFolder, type Settings } from '#runtime';
import { migrateSql } from '#sql';
import { reportJournal } from '../../budget/index.js';
import { upgradeBudgetItem, upgradeJournal } from '../../migrations/index.js';
import { markDataFolder } from '../marks/data-folder-mark.js';
import { mapStores } from '../marks/mark-stores.js';
import { recordMarked } from '../marks/records.js';
import { listTables } from '../marks/sql-tables.js';
import type { StoreSet } from '../marks/store-set.js';
import {
  UNFINISHED_RESTORE_TABLE,
  beginRestore,
  endRestore,
  findUnfinishedRestore,
  keepRestoreAlive,
  recordLoaded,
} from '../marks/unfinished-restore.js';
import { FILES_AT_ONCE, forEachAtOnce, withRetries } from '../copying.js';
import { ExportReader } from './export-reader.js';
import { Heartbeats } from './heartbeats.js';
import { type Manifest, totalOf } from './manifest.js';
import { type ProgressDisplay, Step } from './progress.js';
import { deleteMessages } from './queue-messages.js';
import { assertEmpty, assertRestorable } from './restore-checks.js';
import { type Row, deleteRows, dropTable, insertRows } from './sql-rows.js';
import { type SqlTable, connectUpTo, tablesAfter } from './sql-schema.js';
import { type StoppedStores, openStoresAsTheyAre } from './stopped-stores.js';

/** The event files' manifests name them by their addresses, so a worker writes them afresh. */
const EVENT_MANIFESTS = {
  folder: 'manifests/',
  markOutdated: "DELETE FROM file_consumers WHERE name = 'manifests'",
};

/** Loads an export into empty stores. If it is interrupted, nothing starts on them until it has been run again. */
export async function restoreDeployment(
  settings: Settings,
  folder: string,
  display: ProgressDisplay,
  clock: Clock,
): Promise<Manifest> {
  const source = await ExportReader.open(folder);
  const { manifest } = source;
  const tables = await tablesAfter(manifest.migrations);
  await source.verify(new Step(display, 'checking the export', totalOf(manifest.parts, 'bytes')));

  display.show('checking the stores', 0);
  await using target = await openStoresAsTheyAre(settings, clock.now(), Date.parse(manifest.exportedAt));
  const { sql, stores } = target;
  await assertRestorable(source, tables, target);
  if (settings.externalStores !== undefined) await (await Heartbeats.watch(sql)).awaitSilence();
  const unfinished = await findUnfinishedRestore(sql);
  await assertEmpty(source, target, unfinished, settings);
  if (settings.externalStores === undefined)
    await markDataFolder(new DataFolder(settings.dataDir), sql, {
      id: manifest.deploymentId,
      stores: new Map(),
    });

  const { mark, state } = unfinished ?? (await beginRestore(sql, source.checksum, manifest.exportedAt));
  {
    using _heartbeat = keepRestoreAlive(sql);
    if (state === 'loading') {
      display.show('creating tables and queues', 0);
      await mapStores(stores.all, (store) => store.createAndMark(mark).then(() => store.replaceMark(mark)));
      await new Loader(source, target, settings, display, clock).load(tables);
      await recordLoaded(sql);
    }
    await mapStores(stores.all, (store) => store.replaceMark(manifest.deploymentId));
    await recordMarked(sql, stores.lasting, stores.prefix);
  }
  await endRestore(sql);
  return manifest;
}

/** Copies an export into the stores. Each step replaces whatever an interrupted run of it left. */
class Loader {
  private readonly stores: StoreSet;

  constructor(
    private readonly source: ExportReader,
    private readonly target: StoppedStores,
    private readonly settings: Settings,
    private readonly display: ProgressDisplay,
    private readonly clock: Clock,
  ) {
    this.stores = target.stores;
  }

  async load(tables: readonly SqlTable[]): Promise<void> {
    await this.loadSql(tables);
    await this.loadItems();
    await this.loadFiles();
    await this.loadMessages();
    await this.reportJournals();
  }

  /** Loads the rows into tables as the export's release had them. The later migrations then run, as in an upgrade. */
  private async loadSql(tables: readonly SqlTable[]): Promise<void> {
    const { sql, addresses } = this.target;
    const step = new Step(this.display, 'SQL', totalOf(this.source.filesOf('sql'), 'records'));
    for (const name of await listTables(sql))
      if (name !== UNFINISHED_RESTORE_TABLE) await dropTable(sql, name);
    const asExported = await connectUpTo(addresses.databaseUrl, this.source.manifest.migrations);
    await migrateSql(asExported).finally(() => asExported.close());
    for (const table of tables) {
      if (table.isSeeded) await deleteRows(sql, table);
      for await (const rows of this.source.recordsOf<Row>('sql', table.name)) {
        await insertRows(sql, table, rows);
        step.advance(rows.length, table.name);
      }
    }
    await migrateSql(sql);
    await sql.run((db) => db.query(EVENT_MANIFESTS.markOutdated));
  }

  private async loadItems(): Promise<void> {
    const files = this.source.filesOf('dynamodb');
    const step = new Step(this.display, 'DynamoDB', totalOf(files, 'records'));
    const writer = new BulkWriter(this.stores.dynamo, this.clock, this.settings);
    const { signal } = new AbortController();
    for (const { name } of files) {
      for await (const items of this.source.recordsOf<Item>('dynamodb', name)) {
        const writes = items.map((item) => ({ PutRequest: { Item: item } }));
        const progress = { written: 0, writeUnits: 0 };
        await withRetries(() => writer.write(name, writes, signal, progress));
        step.advance(items.length, name);
      }
    }
  }

  private async loadFiles(): Promise<void> {
    const files = this.source.filesOf('files').filter(({ name }) => !name.startsWith(EVENT_MANIFESTS.folder));
    const step = new Step(this.display, 'files', totalOf(files, 'bytes'));
    await forEachAtOnce(files, FILES_AT_ONCE, async (file) => {
      await withRetries(() => this.stores.storage.files.write(file.name, this.source.read(file)));
      step.advance(file.bytes);
    });
  }

  private async loadMessages(): Promise<void> {
    const { queues, queueClient } = this.stores;
    const step = new Step(this.display, 'queues', totalOf(this.source.filesOf('queues'), 'records'));
    await forEachAtOnce(queues, queues.length, async (store) => {
      await deleteMessages(queueClient, store);
      for await (const bodies of this.source.recordsOf<string>('queues', store.queue)) {
        await withRetries(() => queueClient.sendBodies(store.queue, bodies));
        step.advance(bodies.length, store.queue);
      }
    });
  }

  /** Sends the exported journals' spend and returns their leases, so that every instance can start on an empty data folder. */
  private async reportJournals(): Promise<void> {
    const files = this.source.filesOf('journals');
    if (files.length === 0) return;
    const step = new Step(this.display, 'spend journals', files.length);
    const stores = { sql: this.target.sql, dynamo: this.stores.dynamo, queues: this.stores.queueClient };
    const scratch = new DataFolder(this.settings.dataDir).emptied('restore');
    for (const [index, file] of files.entries()) {
      const copy = join(scratch, `${index}.sqlite`);
      await pipeline(this.source.read(file), createWriteStream(copy));
      upgradeJournal(copy);
      await withRetries(() => reportJournal(copy, stores, upgradeBudgetItem, this.clock));
      step.advance(1);
    }
    await rm(scratch, { recursive: true });
  }
}
