import { type Settings, StartupError } from '#runtime';
import type { Sql } from '#sql';
import { mapStores } from '../marks/mark-stores.js';
import { findDeployment } from '../marks/records.js';
import { listTables } from '../marks/sql-tables.js';
import type { StoreSet } from '../marks/store-set.js';
import type { Store } from '../marks/store.js';
import type { UnfinishedRestore } from '../marks/unfinished-restore.js';
import type { ExportReader } from './export-reader.js';
import { HEARTBEAT_TABLES } from './heartbeats.js';
import { type Row, fitsMysql } from './sql-rows.js';
import { MIGRATIONS_TABLE, type SqlTable, allMigrations, hasRows, tablesAfter } from './sql-schema.js';
import type { StoppedStores } from './stopped-stores.js';

/** Tables that have rows even in an unused deployment, once `migrate` or an idle instance has run. */
const BOOKKEEPING_TABLES = [MIGRATIONS_TABLE, 'deployment', 'deployment_stores', ...HEARTBEAT_TABLES];

/** Rejects an export that has a table or queue which this release lacks, or a value too long for MySQL. */
export async function assertRestorable(
  source: ExportReader,
  tables: readonly SqlTable[],
  { sql, stores }: StoppedStores,
): Promise<void> {
  const places = {
    sql: tables.map(({ name }) => name),
    dynamodb: stores.tables.map(({ table }) => table.name),
    queues: stores.queues.map(({ queue }) => queue),
  };
  for (const kind of ['sql', 'dynamodb', 'queues'] as const) {
    const unknown = source.filesOf(kind).find(({ name }) => !places[kind].includes(name));
    if (unknown !== undefined) {
      throw new StartupError(
        `This release has no place for ${kind}/${unknown.name}, which Endcap ${source.manifest.release} exported. Upgrade Endcap.`,
      );
    }
  }
  if (sql.isMysql) await assertFitsMysql(source, tables);
}

async function assertFitsMysql(source: ExportReader, tables: readonly SqlTable[]): Promise<void> {
  for (const { name, columns, key } of tables) {
    for await (const rows of source.recordsOf<Row>('sql', name)) {
      for (const column of columns) {
        const row = rows.find((some) => !fitsMysql(column, some[column.name]));
        if (row === undefined) continue;
        throw new StartupError(
          `MySQL cannot hold ${name}.${column.name} of the row ${JSON.stringify(key.map((keyColumn) => row[keyColumn]))}, which is too long for ${column.type}. Shorten it in the source, and export again.`,
        );
      }
    }
  }
}

/** Rejects unless the stores are new, only migrated, or as an interrupted restore of the same export left them. */
export async function assertEmpty(
  source: ExportReader,
  { sql, stores }: StoppedStores,
  unfinished: UnfinishedRestore | undefined,
  settings: Settings,
): Promise<void> {
  const elsewhere = settings.externalStores
    ? 'Restore into a new database, ENDCAP_RESOURCE_PREFIX and ENDCAP_STORAGE_URL.'
    : 'Restore into a new ENDCAP_DATA_DIR.';
  if (unfinished !== undefined && unfinished.checksum !== source.checksum) {
    throw new StartupError(
      `These stores hold part of another export, made at ${unfinished.exportedAt}, and only a restore of that one can finish them. ${elsewhere}`,
    );
  }
  const usedTables = unfinished === undefined ? await usedSqlTables(sql) : [];
  const faults = [
    ...(usedTables.length > 0
      ? [`ENDCAP_DATABASE_URL: the database has data in ${usedTables.join(', ')}.`]
      : []),
    ...(await usedStores(stores, sql, unfinished, source.manifest.deploymentId)).map(
      ({ setting, label }) => `${setting}: ${label} has data, or belongs to another deployment.`,
    ),
  ];
  if (faults.length === 0) return;
  const details = settings.externalStores
    ? faults
    : [`The data folder ${settings.dataDir} holds a deployment.`];
  throw new StartupError([`The stores are not empty. ${elsewhere}`, ...details].join('\n'));
}

/** A table that Endcap does not know counts even without rows, since a restore drops them all. */
async function usedSqlTables(sql: Sql): Promise<string[]> {
  const present = (await listTables(sql)).filter((name) => !BOOKKEEPING_TABLES.includes(name));
  const known = present.length === 0 ? [] : await tablesAfter(allMigrations());
  const used: string[] = [];
  for (const name of present) {
    const table = known.find((some) => some.name === name);
    if (table === undefined || (!table.isSeeded && (await hasRows(sql, name)))) used.push(name);
  }
  return used;
}

async function usedStores(
  stores: StoreSet,
  sql: Sql,
  unfinished: UnfinishedRestore | undefined,
  exportedId: string,
): Promise<Store[]> {
  const found = await mapStores(stores.all, async (store) => ({
    store,
    holdsData: await store.holdsData(),
    mark: (await store.inspect()).mark,
  }));
  const ownMarks = unfinished?.state === 'loaded' ? [unfinished.mark, exportedId] : [unfinished?.mark];
  const isRestores = ({ mark }: { mark?: string | undefined }): boolean =>
    mark !== undefined && ownMarks.includes(mark);
  // Monthly tables have no mark. Nothing is loaded into them until all the others have the restore's.
  const hasBegunLoading = found.every((one) => one.store.role === 'optional' || isRestores(one));
  if (hasBegunLoading) return [];
  if (unfinished?.state === 'loaded')
    throw new StartupError(
      'The unfinished restore into this database loaded other stores. Run it again with the settings that it had.',
    );
  const migratedId = (await findDeployment(sql))?.id;
  return found
    .filter((one) => !isRestores(one) && (one.holdsData || (one.mark ?? migratedId) !== migratedId))
    .map(({ store }) => store);
}
