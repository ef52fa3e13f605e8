import { FIELD_LIST, fieldsWithRole } from './event-fields.js';

// The fields of events as columns, in DuckDB's SQL.

/** The type of each column of an event file, in order. */
export const EVENT_COLUMNS: Readonly<Record<string, 'VARCHAR' | 'BIGINT'>> = Object.fromEntries(
  FIELD_LIST.map(({ column, columnType }) => [column, columnType ?? 'VARCHAR']),
);

/** What an event says besides its id, type and time. */
export const DETAIL_FIELDS = fieldsWithRole('detail', 'dimension');

/** No rows, with every column of an event file. */
export const NO_EVENTS = `(SELECT ${Object.entries(EVENT_COLUMNS)
  .map(([name, type]) => `NULL::${type} AS ${name}`)
  .join(', ')} LIMIT 0)`;

const FILE_SCHEMA = `MAP {${Object.entries(EVENT_COLUMNS)
  .map(([name, type]) => `'${name}': {name: '${name}', type: '${type}', default_value: NULL}`)
  .join(', ')}}`;

/**
 * Reads event files, whose `paths` are a parameter. The rows have exactly the columns of `EVENT_COLUMNS`, with null
 * where a file lacks one. DuckDB's `filename`, `file_index` and `file_row_number` can be selected by name.
 */
export function scanEvents(paths: string): string {
  return `read_parquet(${paths}, schema = ${FILE_SCHEMA}, hive_partitioning = false)`;
}
