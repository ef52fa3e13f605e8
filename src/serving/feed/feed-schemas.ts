import { z } from 'zod';
import { instantSchema } from '#core';
import { campaignCardSchema, placementSchema } from '../../campaign/index.js';
import { REASONS } from '../eligibility/rules.js';

const LIMIT_RULE = 'must be a whole number from 1 to 1000';

export const occasionSchema = z.strictObject({
  at: instantSchema.optional().meta({
    description: "Judge schedules and hours at this time, with today's lists. Needs `manage` or `read`.",
  }),
  placement: placementSchema.optional().meta({ description: 'Only campaigns that name it, or name none.' }),
});

export const feedQuerySchema = occasionSchema.extend({
  limit: z.coerce
    .number(LIMIT_RULE)
    .int(LIMIT_RULE)
    .min(1, LIMIT_RULE)
    .max(1000, LIMIT_RULE)
    .optional()
    .meta({
      description: 'At most this many. Campaigns of one priority are then drawn afresh, by `weight`.',
      example: 3,
    }),
});
export type FeedQuery = z.infer<typeof feedQuerySchema>;

export const feedSchema = z.object({
  items: z.array(campaignCardSchema),
  degraded: z.boolean().meta({
    description:
      'DynamoDB failed or was slow, so campaigns with a list, an exclusion or a frequency cap are missing.',
    example: false,
  }),
});

export const explanationSchema = z
  .object({ visible: z.boolean(), reasons: z.array(z.enum(REASONS)) })
  .meta({ id: 'Explanation' });
export type Explanation = z.infer<typeof explanationSchema>;
