import {
  type Migration,
  changeRows,
  createTable,
  dropColumn,
  dropIndex,
  integer,
  nullable,
  primary,
  scheduleUpgrade,
  text,
} from './steps.js';

const HAS_TOMBSTONE = 'userHash IS NOT NULL AND passId IS NOT NULL';

export const ERASURE_GATE: readonly Migration[] = [
  createTable(
    1798761717001,
    'erasure_passes',
    { id: primary(text(36)), erasedUntil: integer, endedInHour: nullable(integer) },
    { erasure_passes_by_end: ['erasedUntil'] },
  ),
  createTable(
    1798761717002,
    'tombstones',
    { hash: primary(text(32)), passId: primary(text(36)) },
    { tombstones_by_pass: ['passId'] },
  ),
  // The passes that have ended took data from after their start as new, and it stays so.
  changeRows(
    1798761717003,
    'move_tombstones',
    'DELETE FROM tombstones',
    'DELETE FROM erasure_passes',
    `INSERT INTO tombstones (hash, passId) SELECT DISTINCT userHash, passId FROM erasures WHERE ${HAS_TOMBSTONE}`,
    `INSERT INTO erasure_passes (id, erasedUntil, endedInHour)
     SELECT passId, CASE WHEN MAX(finishedAt) IS NULL THEN 9007199254740991 ELSE MAX(startedAt) END,
            CASE WHEN MAX(finishedAt) IS NOT NULL THEN 0 END
     FROM erasures WHERE ${HAS_TOMBSTONE} GROUP BY passId`,
  ),
  dropIndex(1798761717004, 'erasures', 'erasures_by_user'),
  dropIndex(1798761717005, 'erasures', 'erasures_by_start'),
  dropColumn(1798761717006, 'erasures', 'userHash'),
  dropColumn(1798761717007, 'erasures', 'startedAt'),

  createTable(1798761717008, 'shared_event_files', {
    id: primary(text(36)),
    storageKey: { ...text(191), default: "''" },
    checksum: nullable(text(32)),
    retiredAt: nullable(integer),
    damagedAt: nullable(integer),
    importId: text(36),
  }),
  changeRows(
    1798761717009,
    'list_shared_event_files',
    'DELETE FROM shared_event_files',
    `INSERT INTO shared_event_files (id, storageKey, importId)
     SELECT id, CONCAT('shared-events/', id, '.parquet'), id FROM history_imports WHERE hasShared AND revertedIn IS NULL`,
  ),
  // For the upgrade of event files. A pass that is under way has erased some files already.
  changeRows(
    1798761717010,
    'note_last_unmarked_erasure',
    "DELETE FROM counters WHERE name = 'erased-unmarked-until'",
    `INSERT INTO counters (name, value)
     SELECT 'erased-unmarked-until', until_ms FROM (
       SELECT MAX(COALESCE(finishedAt, 9007199254740991)) AS until_ms FROM erasures WHERE passId IS NOT NULL) latest
     WHERE until_ms IS NOT NULL`,
  ),
  scheduleUpgrade(1798761719920, 'shared-events', 'SELECT 1 FROM history_imports'),
  dropColumn(1798761719921, 'history_imports', 'hasShared'),
];
