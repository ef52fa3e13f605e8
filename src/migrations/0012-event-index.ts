import { type Migration, changeRows, dropColumn } from './steps.js';

export const EVENT_INDEX: readonly Migration[] = [
  dropColumn(1798761620001, 'event_files', 'hasRollup'),
  changeRows(
    1798761620002,
    'oldest_readable_version',
    "DELETE FROM counters WHERE name = 'event-catalog-oldest'",
    "INSERT INTO counters (name, value) SELECT 'event-catalog-oldest', value FROM counters WHERE name = 'event-catalog'",
  ),
];
