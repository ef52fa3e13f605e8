import {
  type Migration,
  changeRows,
  createTable,
  integer,
  primary,
  renameColumn,
  step,
  text,
} from './steps.js';

/** In `lane:KIND:LANE`, what follows the first colon. A lane may have colons of its own. */
const KIND_AND_LANE = 'SUBSTR(name, 6)';

/** `counters` keeps only sequences. Schedules and reservations are transient, and start afresh. */
export const SPLIT_COUNTERS: readonly Migration[] = [
  createTable(1798761600001, 'job_lanes', {
    kind: primary(text(32)),
    lane: primary(text(128)),
    lastPosition: integer,
  }),
  createTable(1798761600002, 'task_schedules', { task: primary(text(191)), dueAt: integer }),
  createTable(1798761600003, 'deployment', { singleton: primary(integer), id: integer }),
  createTable(1798761600004, 'ingest_reservations', { id: primary(text(36)), expiresAt: integer }),
  createTable(1798761600005, 'import_fingerprints', { kind: primary(text(16)), digest: primary(text(64)) }),
  changeRows(
    1798761600006,
    'split_counters',
    `INSERT INTO job_lanes (kind, lane, lastPosition)
     SELECT SUBSTR(${KIND_AND_LANE}, 1, INSTR(${KIND_AND_LANE}, ':') - 1), SUBSTR(${KIND_AND_LANE}, INSTR(${KIND_AND_LANE}, ':') + 1), value
     FROM counters WHERE name LIKE 'lane:%'`,
    "INSERT INTO deployment (singleton, id) SELECT 1, value FROM counters WHERE name = 'deployment'",
    "INSERT INTO import_fingerprints (kind, digest) SELECT 'events', SUBSTR(name, 17) FROM counters WHERE name LIKE 'imported-events:%'",
    "INSERT INTO import_fingerprints (kind, digest) SELECT 'text', SUBSTR(name, 15) FROM counters WHERE name LIKE 'imported-text:%'",
    `DELETE FROM counters
     WHERE name LIKE 'lane:%' OR name LIKE 'turn:%' OR name LIKE 'imported-%' OR name IN ('deployment', 'events-reserved-until')`,
    "UPDATE counters SET name = 'event-catalog' WHERE name = 'event-cuts'",
  ),
  step(1798761600007, 'rename_held_cuts', async (runner) => {
    if (await runner.hasTable('held_cuts'))
      await runner.query('ALTER TABLE held_cuts RENAME TO pinned_versions');
  }),
  renameColumn(1798761600008, 'pinned_versions', 'cut', 'version'),
  renameColumn(1798761600009, 'event_days', 'unsettledAt', 'lastBatchAt'),
];
