import {
  type Migration,
  addColumn,
  addIndex,
  changeRows,
  createTable,
  dropColumn,
  dropIndex,
  dropTable,
  integer,
  json,
  nullable,
  primary,
  step,
  text,
} from './steps.js';

const storageKey = { ...text(191), default: "''" };
const checksum = nullable(text(32));
const CATALOG_COLUMNS = {
  id: primary(text(36)),
  storageKey,
  checksum,
  retiredAt: nullable(integer),
  damagedAt: nullable(integer),
};

function addCatalogColumns(order: number, table: string): Migration[] {
  return [
    addColumn(order, table, 'storageKey', storageKey),
    addColumn(order + 1, table, 'checksum', checksum),
    addColumn(order + 2, table, 'damagedAt', nullable(integer)),
    addIndex(order + 3, table, `${table}_by_damage`, ['damagedAt']),
  ];
}

const MARK_UNREAD = 'INSERT INTO unread_files (consumer, fileId, version, position, failures, since)';

export const FILE_CATALOGS: readonly Migration[] = [
  ...addCatalogColumns(1798761715001, 'event_files'),
  ...addCatalogColumns(1798761715005, 'ledger_files'),
  addIndex(1798761715009, 'event_files', 'event_files_by_retirement', ['retiredAt']),
  step(1798761715010, 'fill_storage_keys', async (runner) => {
    const date =
      runner.dataSource.options.type === 'better-sqlite3'
        ? "date(day * 86400, 'unixepoch')"
        : "DATE_ADD(DATE '1970-01-01', INTERVAL day DAY)";
    await runner.query(
      `UPDATE event_files SET storageKey = CONCAT('events/day=', ${date}, '/', id, '.parquet')`,
    );
    await runner.query("UPDATE ledger_files SET storageKey = CONCAT('ledger/', id, '.parquet')");
  }),

  createTable(
    1798761715011,
    'unread_files',
    {
      consumer: primary(text(32)),
      fileId: primary(text(36)),
      version: primary(integer),
      position: integer,
      subjects: nullable(json),
      failures: integer,
      since: integer,
    },
    { unread_files_by_file: ['fileId'] },
  ),
  changeRows(
    1798761715012,
    'fill_unread_files',
    'DELETE FROM unread_files',
    `${MARK_UNREAD} SELECT 'activity', id, addedIn, activityFrom, 0, 0 FROM event_files WHERE activityFrom IS NOT NULL`,
    `${MARK_UNREAD} SELECT 'ledger', id, newestBatch, 0, 0, 0 FROM event_files WHERE spendsFrom IS NOT NULL`,
    `${MARK_UNREAD} SELECT 'manifests', f.id, 0, 0, 0, 0
     FROM event_files f JOIN event_days d ON d.day = f.day WHERE d.manifestIn < d.changedIn`,
    "DELETE FROM counters WHERE name LIKE 'enrolled/%'",
    "INSERT INTO counters (name, value) VALUES ('enrolled/activity', 1), ('enrolled/ledger', 1), ('enrolled/manifests', 1)",
  ),
  dropIndex(1798761715013, 'event_files', 'event_files_by_activity'),
  dropIndex(1798761715014, 'event_files', 'event_files_by_spends'),
  dropColumn(1798761715015, 'event_files', 'activityFrom'),
  dropColumn(1798761715016, 'event_files', 'activityLeasedUntil'),
  dropColumn(1798761715017, 'event_files', 'spendsFrom'),
  dropColumn(1798761715018, 'event_days', 'manifestIn'),
  changeRows(1798761715019, 'forget_compacted_days', 'DELETE FROM event_days WHERE lastBatchAt IS NULL'),

  // The index's files had no checksums. It is made again from the event files, and the old ones are swept.
  dropTable(1798761715020, 'dictionary_parts'),
  dropTable(1798761715021, 'event_indexes'),
  createTable(
    1798761715022,
    'index_files',
    { ...CATALOG_COLUMNS, fileId: text(36) },
    { index_files_by_file: ['fileId'], index_files_by_damage: ['damagedAt'] },
  ),
  createTable(1798761715023, 'dictionary_files', {
    ...CATALOG_COLUMNS,
    dictionary: text(16),
    firstNumber: integer,
    lastNumber: integer,
    valueCount: integer,
  }),
  createTable(1798761715024, 'swept_files', { storageKey: primary(text(191)), sweptAt: integer }),
];
