import { z } from 'zod';
import { instantSchema } from '#core';
import { campaignCardSchema } from '../../campaign/index.js';
import { REASONS } from '../eligibility/rules.js';

export const feedQuerySchema = z.strictObject({
  at: instantSchema.optional().meta({
    description: "Judge the schedules at this time, with today's audiences. Needs `manage` or `read`.",
  }),
});
export type FeedQuery = z.infer<typeof feedQuerySchema>;

export const feedSchema = z.object({
  items: z.array(campaignCardSchema),
  degraded: z.boolean().meta({
    description: 'DynamoDB failed or was slow, so the targeted campaigns are missing.',
    example: false,
  }),
});

export const explanationSchema = z
  .object({ visible: z.boolean(), reasons: z.array(z.enum(REASONS)) })
  .meta({ id: 'Explanation' });
export type Explanation = z.infer<typeof explanationSchema>;
