import { z } from 'zod';
import { instantTextSchema, moneyTextSchema } from '#core';

export const ACTIVITY_TYPES = [
  'click',
  'conversion',
  'refund',
  'claim',
  'redemption',
  'redemption_reversed',
] as const;

export const activityEventSchema = z
  .object({
    id: z.string(),
    at: instantTextSchema,
    type: z.enum(ACTIVITY_TYPES),
    userId: z.string(),
    sessionId: z.string().optional(),
    domain: z.string().optional(),
    url: z.string().optional(),
    category: z.string().optional(),
    device: z.string(),
    campaignId: z.string().optional(),
    value: moneyTextSchema.optional(),
  })
  .meta({ id: 'ActivityEvent' });
export type ActivityEvent = z.infer<typeof activityEventSchema>;
