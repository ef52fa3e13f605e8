import { existsSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import type { Item } from '#aws';
import type { Clock } from '#core';
import { type Settings, StartupError, packageVersion } from '#runtime';
import type { Sql } from '#sql';
import { type BudgetHolding, budgetHoldingsIn } from '../../budget/index.js';
import { upgradeBudgetItem } from '../../migrations/index.js';
import { SWEEP_QUEUE } from '../../privacy/index.js';
import { assertOwnStores } from '../marks/mark-stores.js';
import { assertRecordedPrefix } from '../marks/mismatch.js';
import { findDeployment } from '../marks/records.js';
import type { StoreSet } from '../marks/store-set.js';
import type { TableStore } from '../marks/table-store.js';
import { refuseUnfinishedRestore } from '../marks/unfinished-restore.js';
import { FILES_AT_ONCE, forEachAtOnce, withRetries } from '../copying.js';
import { ExportWriter } from './export-writer.js';
import { Heartbeats } from './heartbeats.js';
import { exportJournals, lockJournalFolders } from './journal-export.js';
import type { Manifest } from './manifest.js';
import { type ProgressDisplay, Step } from './progress.js';
import { LONGEST_HIDING_MS, readMessages } from './queue-messages.js';
import { readRows } from './sql-rows.js';
import { type SqlTable, executedMigrations, tablesAfter } from './sql-schema.js';
import { openStoresAsTheyAre } from './stopped-stores.js';
import { readItems } from './table-items.js';

export interface ExportRequest {
  readonly folder: string;
  /** The data folders of other instances. */
  readonly dataDirs: readonly string[];
}

export interface ExportResult {
  readonly manifest: Manifest;
  /** The campaigns with a lease or unsent spend in a data folder that the export has not seen. */
  readonly unseen: readonly string[];
}

/** Writes all that a stopped deployment holds, in the format of the release that last ran. The stores are left unchanged. */
export async function exportDeployment(
  settings: Settings,
  { folder, dataDirs }: ExportRequest,
  display: ProgressDisplay,
  clock: Clock,
): Promise<ExportResult> {
  const isEmbedded = settings.externalStores === undefined;
  if (isEmbedded && !existsSync(join(settings.dataDir, 'stores'))) {
    throw new StartupError(
      `ENDCAP_DATA_DIR: there is no deployment in ${settings.dataDir}. Export with the settings that it runs with.`,
    );
  }
  await using source = await openStoresAsTheyAre(settings, clock.now());
  const { sql, stores } = source;
  await refuseUnfinishedRestore(sql);
  const deployment = await findDeployment(sql);
  if (deployment === undefined)
    throw new StartupError(
      'ENDCAP_DATABASE_URL: this database holds no deployment. Export with the settings that it runs with.',
    );
  const migrations = await executedMigrations(sql);
  const sqlTables = await tablesAfter(migrations);
  assertRecordedPrefix(deployment, stores.prefix);
  await assertOwnStores(stores, sql, deployment);
  assertOutsideStorage(folder, stores);
  const journalFolders = lockJournalFolders(settings.dataDir, dataDirs, deployment);
  await using writer = await ExportWriter.create(folder);
  const heartbeats = await Heartbeats.watch(sql);
  const allVisibleAt = clock.monotonic() + (isEmbedded ? 0 : LONGEST_HIDING_MS);
  // No instance can be using embedded stores: this process has locked and started them.
  if (!isEmbedded) await heartbeats.awaitSilence();

  await exportSql(sql, sqlTables, writer, display);
  const holdings = await exportTables(stores, writer, display);
  display.show('spend journals', 0);
  const journals = await exportJournals(journalFolders, holdings, { sql, deployment }, writer, clock);
  await exportFiles(stores, writer, display);
  // Reading a queue hides its messages, which must not happen to a worker that has started meanwhile.
  await heartbeats.assertSilent();
  await exportQueues(stores, writer, display, clock, allVisibleAt);
  await heartbeats.assertSilent();

  const manifest = await writer.finish({
    release: packageVersion(),
    exportedAt: new Date(clock.now()).toISOString(),
    deploymentId: deployment.id,
    migrations,
  });
  const unseen = holdings.filter((holding) => holding.needsJournal && !journals.has(holding.writer));
  return { manifest, unseen: [...new Set(unseen.map(({ budgetId }) => budgetId))].sort() };
}

function assertOutsideStorage(folder: string, { storage }: StoreSet): void {
  const root = storage.files.localPath('');
  if (root !== undefined && (resolve(folder) + sep).startsWith(resolve(root) + sep))
    throw new StartupError(`${folder} is inside ${storage.label}. Export into a folder elsewhere.`);
}

async function exportSql(
  sql: Sql,
  tables: readonly SqlTable[],
  writer: ExportWriter,
  display: ProgressDisplay,
): Promise<void> {
  const step = new Step(display, 'SQL', tables.length);
  for (const table of tables)
    await writer.addRecords('sql', table.name, step.follow(table.name, readRows(sql, table)));
}

async function exportTables(
  stores: StoreSet,
  writer: ExportWriter,
  display: ProgressDisplay,
): Promise<BudgetHolding[]> {
  const step = new Step(display, 'DynamoDB', stores.tables.length);
  const holdings: BudgetHolding[] = [];
  async function* itemsOf(store: TableStore): AsyncGenerator<Item[]> {
    for await (const items of readItems(stores.dynamo, store)) {
      for (const item of items) holdings.push(...budgetHoldingsIn(store.table.name, item, upgradeBudgetItem));
      yield items;
    }
  }
  for (const store of stores.tables)
    await writer.addRecords('dynamodb', store.table.name, step.follow(store.table.name, itemsOf(store)));
  return holdings;
}

async function exportFiles(
  { storage }: StoreSet,
  writer: ExportWriter,
  display: ProgressDisplay,
): Promise<void> {
  const keys = await withRetries(() => Array.fromAsync(storage.keys()));
  const step = new Step(display, 'files', keys.length);
  await forEachAtOnce(keys, FILES_AT_ONCE, async (key) => {
    await withRetries(async () => writer.addFile('files', key, await storage.files.read(key)));
    step.advance(1);
  });
}

function exportQueues(
  { queues, queueClient }: StoreSet,
  writer: ExportWriter,
  display: ProgressDisplay,
  clock: Clock,
  allVisibleAt: number,
): Promise<void> {
  const exported = queues.filter(({ queue }) => queue !== SWEEP_QUEUE);
  const step = new Step(display, 'queues', exported.length);
  return forEachAtOnce(exported, exported.length, (store) =>
    writer.addRecords(
      'queues',
      store.queue,
      step.follow(store.queue, readMessages(queueClient, store, clock, allVisibleAt)),
    ),
  );
}
