import { type FieldNamesWith, fieldsWithRole } from './event-fields.js';

const DIMENSIONS = fieldsWithRole('dimension');

type DimensionName = FieldNamesWith<{ role: 'dimension' }>;

/** Where an event happened. Its spend, and any correction of that spend, have the same, so that filters find them all. */
export type EventDimensions = { [Name in DimensionName]?: string | undefined };

export function dimensionsOf(event: EventDimensions): EventDimensions {
  const dimensions: EventDimensions = {};
  for (const { name } of DIMENSIONS) dimensions[name as DimensionName] = event[name as DimensionName];
  return dimensions;
}

const isGiven = DIMENSIONS.map(({ column, fallback }) =>
  fallback === undefined ? `${column} IS NOT NULL` : `${column} <> '${fallback}'`,
);
const pairs = DIMENSIONS.map(({ name, column }) => `'${name}', ${column}`);

/** DuckDB's SQL for a row's `EventDimensions` as JSON, or null if it has none. Merging a patch leaves its nulls out. */
export const DIMENSIONS_JSON = `CASE WHEN ${isGiven.join(' OR ')}
  THEN json_merge_patch('{}', json_object(${pairs.join(', ')}))::VARCHAR END`;
