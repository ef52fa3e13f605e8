import { z } from 'zod';
import { addressableIdSchema, boundedList, instantSchema, moneySchema } from '#core';
import { campaignIdSchema } from '../../campaign/index.js';
import { EARLIEST_EVENT_MS } from '../../events/index.js';
import { type Outcome, REFUSAL_REASONS } from './outcomes.js';

const EXAMPLE = { id: 'click-8431', campaignId: 'spring-sale', amount: '0.25', userId: 'u1' };

export const spendSchema = z
  .strictObject({
    id: addressableIdSchema.meta({
      description: 'Unique within the campaign. It is charged once in 35 days.',
    }),
    campaignId: campaignIdSchema,
    amount: moneySchema.refine((micros) => micros > 0n, 'must be above 0'),
    userId: addressableIdSchema.nullish(),
    at: instantSchema
      .refine((at) => at >= EARLIEST_EVENT_MS, 'must be from 1990 on')
      .optional()
      .meta({
        description:
          'When it happened. If the campaign was live then, it is accepted for an hour after the campaign stops.',
      }),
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
