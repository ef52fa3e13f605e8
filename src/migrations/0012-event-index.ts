import { type Migration, changeRows, createTable, dropColumn, integer, primary, text } from './steps.js';

export const EVENT_INDEX: readonly Migration[] = [
  dropColumn(1798761620001, 'event_files', 'hasRollup'),
  changeRows(
    1798761620002,
    'oldest_readable_version',
    "DELETE FROM counters WHERE name = 'event-catalog-oldest'",
    "INSERT INTO counters (name, value) SELECT 'event-catalog-oldest', value FROM counters WHERE name = 'event-catalog'",
  ),
  createTable(1798761620003, 'event_indexes', { fileId: primary(text(36)), id: text(36) }),
  createTable(1798761620004, 'dictionary_parts', {
    id: primary(text(36)),
    dictionary: text(16),
    firstNumber: integer,
    lastNumber: integer,
    entries: integer,
  }),
  createTable(1798761620005, 'event_index_state', {
    singleton: primary(integer),
    revision: integer,
    writer: text(36),
    leasedUntil: integer,
  }),
];
