import { z } from 'zod';
import { instantSchema, wholeNumberSchema } from '#core';
import { campaignCardSchema, placementSchema } from '../../campaign/index.js';
import { REASONS } from '../eligibility/rules.js';
import { PAST_KEPT_DAYS } from '../past/shortage-log.js';

const occasionSchema = z.strictObject({
  at: instantSchema.optional().meta({
    description: "Judge schedules and hours at this time, with today's lists. Needs `manage` or `read`.",
  }),
  placement: placementSchema.optional().meta({ description: 'Only campaigns that name it, or name none.' }),
});

export const explanationQuerySchema = occasionSchema
  .extend({
    asOf: instantSchema.optional().meta({
      description: `Judge by the campaign, lists, budget and stock as they were at this time, within the last ${PAST_KEPT_DAYS} days. Needs \`manage\` or \`read\`.`,
    }),
  })
  .refine(({ at, asOf }) => at === undefined || asOf === undefined, {
    path: ['asOf'],
    error: 'cannot go with at',
  });
export type ExplanationQuery = z.infer<typeof explanationQuerySchema>;

export const feedQuerySchema = occasionSchema.extend({
  limit: wholeNumberSchema(1, 1000).optional().meta({
    description: 'At most this many. Campaigns of one priority are then drawn afresh, by `weight`.',
    example: 3,
  }),
});
export type FeedQuery = z.infer<typeof feedQuerySchema>;

export const feedSchema = z.object({
  items: z.array(campaignCardSchema),
  degraded: z.boolean().meta({
    description:
      'DynamoDB failed or was slow, so campaigns with a list, an exclusion or a frequency cap are missing. With an opt-out segment, all are.',
    example: false,
  }),
});

export const explanationSchema = z
  .object({
    visible: z.boolean().nullable().meta({
      description:
        'Whether no known reason applies. Null if `asOf` is from before the campaign’s edits were recorded.',
      example: false,
    }),
    reasons: z.array(z.enum([...REASONS, 'not_created'])),
    unknown: z
      .array(z.enum(REASONS))
      .optional()
      .meta({ description: 'With `asOf`, the reasons that there is no record to judge.' }),
  })
  .meta({ id: 'Explanation' });
export type Explanation = z.infer<typeof explanationSchema>;
