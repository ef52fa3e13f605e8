import {
  type Migration,
  createTable,
  dropColumn,
  dropTable,
  integer,
  primary,
  renameColumn,
  text,
} from './steps.js';

/** Every instance is stopped for this upgrade, so no lease has to be carried over. */
export const LEASES: readonly Migration[] = [
  createTable(1798761714001, 'leases', {
    name: primary(text(191)),
    token: text(36),
    since: integer,
    durationMs: integer,
  }),
  dropTable(1798761714002, 'task_schedules'),
  dropTable(1798761714003, 'ingest_reservations'),
  dropColumn(1798761714004, 'jobs', 'leasedUntil'),
  renameColumn(1798761714005, 'jobs', 'fence', 'runs'),
  dropTable(1798761714006, 'event_index_state'),
];
