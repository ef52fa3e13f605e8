import { DICTIONARIES, LABELS, type Label } from '../../event-index/layout.js';
import { BUCKET, type Measurement, keysOf, requiredColumn } from '../measurement.js';

/** The columns whose distinct values the index can count, with its own names for them. */
export const COUNTED_IDS: Readonly<Record<string, 'session' | 'user'>> = {
  session_id: 'session',
  user_id: 'user',
};

/** The dictionary that a column is read from. Where `keys` have the page, its domain comes with it. */
export function labelOf(column: string, keys: readonly string[]): Label | undefined {
  if (column === 'domain' && keys.includes('url')) return 'page';
  return LABELS.find((label) => (DICTIONARIES[label] as readonly string[]).includes(column));
}

/** The dictionaries that the index needs for a measurement. Undefined if it cannot answer, and the files must. */
export function labelsFor(measurement: Measurement): Label[] | undefined {
  const keys = keysOf(measurement).filter((key) => key !== BUCKET);
  const filtered = measurement.filters.map(([column]) => column);
  const labels = [
    ...[...keys, 'type'].map((key) => labelOf(key, keys)),
    ...filtered.map((column) => labelOf(column, [])),
  ];
  const hasColumns = labels.every((label) => label !== undefined);
  const hasIds = measurement.measures.every(
    (measure) => measure.of !== 'distinct' || measure.column in COUNTED_IDS,
  );
  // Only the index's table of the events that have a campaign holds that column.
  const hasRows =
    !labels.includes('campaign') || [...filtered, requiredColumn(measurement)].includes('campaign_id');
  return hasColumns && hasIds && hasRows ? [...new Set(labels)] : undefined;
}
