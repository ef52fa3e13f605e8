import { z } from 'zod';
import { boundedList, idSchema, moneySchema } from '#core';
import { campaignIdSchema } from '../../campaign/index.js';
import { type Outcome, REFUSAL_REASONS } from './spend-processor.js';

const EXAMPLE = { id: 'click-8431', campaignId: 'spring-sale', amount: '0.25', userId: 'u1' };

export const spendSchema = z
  .strictObject({
    id: idSchema.meta({ description: 'Unique within the campaign. It is remembered for 15 minutes.' }),
    campaignId: campaignIdSchema,
    amount: moneySchema.refine((micros) => micros > 0n, 'must be above 0'),
    userId: idSchema.nullish(),
  })
  .meta({ example: EXAMPLE });

export const spendBatchSchema = z
  .strictObject({ items: boundedList(spendSchema, { min: 0, max: 1000 }) })
  .meta({ example: { items: [EXAMPLE] } });
export type SpendBatch = z.infer<typeof spendBatchSchema>;

export const spendResultSchema = z
  .object({
    status: z.enum(['accepted', 'duplicate', 'refused']),
    reason: z
      .enum(REFUSAL_REASONS)
      .optional()
      .meta({ description: 'With `refused`, which charges nothing.' }),
  })
  .meta({ id: 'SpendResult', example: { status: 'accepted' } });
export type SpendResult = z.infer<typeof spendResultSchema>;

export const spendResultsSchema = z.object({ results: z.array(spendResultSchema) });
export type SpendResults = z.infer<typeof spendResultsSchema>;

export function presentOutcome(outcome: Outcome): SpendResult {
  return outcome === 'accepted' || outcome === 'duplicate'
    ? { status: outcome }
    : { status: 'refused', reason: outcome };
}
