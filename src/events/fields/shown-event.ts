import { z } from 'zod';
import { formatInstant, formatMoney, instantTextSchema, moneyTextSchema } from '#core';
import { DETAIL_FIELDS } from './event-columns.js';
import { fieldsWithRole } from './event-fields.js';

// An event as people see it, in a user's activity and in an export.

/** The columns that `showEvent` takes, for a SELECT in DuckDB. */
export const SHOWN_COLUMNS = fieldsWithRole('key', 'detail', 'dimension')
  .map(({ name, column }) => `${column} AS "${name}"`)
  .join(', ');

export interface ShownRow {
  readonly id: string;
  readonly at: bigint;
  readonly type: string;
  readonly userId: string | null;
  readonly campaignId: string | null;
  readonly micros: bigint | null;
}

const TEXT_DETAILS = DETAIL_FIELDS.filter(({ name }) => name !== 'micros');

export const shownEventSchema = z.object({
  id: z.string(),
  at: instantTextSchema,
  type: z.string(),
  ...Object.fromEntries(
    TEXT_DETAILS.map(({ name, fallback }) => [name, fallback ? z.string() : z.string().optional()]),
  ),
  value: moneyTextSchema.optional(),
});
export type ShownEvent = z.infer<typeof shownEventSchema>;

/** A field without a value is left out, and so is any other column of the row. */
export function showEvent(row: ShownRow): ShownEvent {
  const { id, at, type, micros } = row;
  const details = TEXT_DETAILS.map(({ name }) => [name, row[name as keyof ShownRow]] as const);
  return {
    id,
    at: formatInstant(Number(at)),
    type,
    ...Object.fromEntries(details.filter(([, value]) => value !== null)),
    ...(micros !== null && { value: formatMoney(micros) }),
  };
}
