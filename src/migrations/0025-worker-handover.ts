import {
  type Migration,
  addColumn,
  changeRows,
  createTable,
  integer,
  json,
  nullable,
  primary,
  text,
  withDefault,
} from './steps.js';

/** What one worker knows, and those that run beside it or after it need. */
export const WORKER_HANDOVER: readonly Migration[] = [
  createTable(1798761725001, 'file_consumers', { name: primary(text(32)), mode: text(16) }),
  changeRows(
    1798761725002,
    'move_enrolments',
    `INSERT INTO file_consumers (name, mode)
     SELECT SUBSTR(name, 10), CASE name WHEN 'enrolled/index' THEN 'files' WHEN 'enrolled/manifests' THEN 'changes' ELSE 'events' END
     FROM counters WHERE name LIKE 'enrolled/%'`,
    "DELETE FROM counters WHERE name LIKE 'enrolled/%'",
  ),
  addColumn(1798761725003, 'journals', 'silence', nullable(json)),
  addColumn(1798761725004, 'event_senders', 'stalledChecks', withDefault(integer, 0)),
];
