import { z } from 'zod';
import {
  addressableIdSchema,
  boundedList,
  formatInstant,
  formatMoney,
  idSchema,
  instantTextSchema,
  labelSchema,
  moneyTextSchema,
} from '#core';
import { pageQuery } from '#http';
import type { Job } from '#jobs';
import { REVERSAL_OUTCOMES, type ReversalItemRow, type ReversalRow } from './reversal-rows.js';

export const newReversalSchema = z
  .strictObject({
    id: addressableIdSchema.meta({
      description: 'Yours, unique within the campaign. It makes a repeat safe.',
    }),
    spendIds: boundedList(idSchema, { min: 1, max: 1000 }),
    reason: labelSchema(200).nullish(),
  })
  .meta({ example: { id: 'refund-17', spendIds: ['click-8431'], reason: 'Clicks by a crawler' } });
export type NewReversal = z.infer<typeof newReversalSchema>;

export const reversalListSchema = z.strictObject(pageQuery(z.int()));
export type ReversalListQuery = z.infer<typeof reversalListSchema>;

export const reversalSchema = z
  .object({
    id: z.string().meta({ example: 'refund-17' }),
    status: z.enum(['queued', 'running', 'done', 'failed']),
    amount: moneyTextSchema.meta({ description: 'What it gave back.' }),
    reason: z.string().nullable(),
    results: z
      .array(z.object({ spendId: z.string(), status: z.enum(REVERSAL_OUTCOMES) }))
      .meta({ description: 'In the order sent. Empty until it is done.' }),
    error: z.string().nullable().meta({ example: null }),
    createdAt: instantTextSchema,
  })
  .meta({ id: 'Reversal' });
export type ReversalAnswer = z.infer<typeof reversalSchema>;

export function presentReversal(
  row: ReversalRow,
  job: Job | undefined,
  items: readonly ReversalItemRow[],
): ReversalAnswer {
  const isBooked = row.bookedAt !== null;
  const status = isBooked ? 'done' : unbookedStatus(job);
  return {
    id: row.id,
    status,
    amount: formatMoney(row.micros),
    reason: row.reason,
    results: isBooked ? items.map(({ spendId, outcome }) => ({ spendId, status: outcome ?? 'unknown' })) : [],
    error: status === 'failed' ? (job?.error ?? null) : null,
    createdAt: formatInstant(row.createdAt),
  };
}

/** The job is read after the reversal's row, and may have ended in between. */
function unbookedStatus(job: Job | undefined): ReversalAnswer['status'] {
  if (job?.status === 'waiting' || job?.status === 'queued') return 'queued';
  return job?.status === 'running' || job?.status === 'done' ? 'running' : 'failed';
}
