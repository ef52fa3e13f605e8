import {
  type Migration,
  changeRows,
  createTable,
  flag,
  integer,
  json,
  nullable,
  primary,
  text,
} from './steps.js';

export const HISTORY_IMPORT_TABLES: readonly Migration[] = [
  createTable(1798761604001, 'history_imports', {
    id: primary(text(36)),
    textDigest: nullable(text(24)),
    eventsDigest: nullable(text(32)),
    types: json,
    firstAt: integer,
    lastAt: integer,
    currency: nullable(text(8)),
    addedIn: integer,
    revertedIn: nullable(integer),
    hasShared: flag,
    isLegacy: flag,
  }),
  createTable(1798761604002, 'untraced_imports', { id: primary(text(36)) }),
  createTable(1798761604003, 'untraced_batches', { batch: primary(integer), enteredAt: integer }),
  changeRows(
    1798761604004,
    'list_untraced_imports',
    'DELETE FROM untraced_imports',
    "INSERT INTO untraced_imports (id) SELECT id FROM jobs WHERE kind = 'event-imports' AND status = 'done'",
    'DELETE FROM untraced_batches',
    `INSERT INTO untraced_batches (batch, enteredAt)
     SELECT batch, MIN(lastBatchAt) FROM (
       SELECT MAX(f.newestBatch) AS batch, d.lastBatchAt FROM event_files f JOIN event_days d ON d.day = f.day
       WHERE d.lastBatchAt IS NOT NULL GROUP BY d.day, d.lastBatchAt
     ) newest GROUP BY batch`,
  ),
];
