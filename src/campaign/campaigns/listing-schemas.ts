import { z } from 'zod';
import { idParamSchema, moneyTextSchema } from '#core';
import { pageQuery } from '#http';
import { REVIEW_STATES } from './campaign-row.js';
import { campaignSchema } from './campaign-schemas.js';
import { CAMPAIGN_STATES } from './schedule.js';

export const campaignListSchema = z
  .strictObject({
    state: z
      .enum(CAMPAIGN_STATES)
      .optional()
      .meta({ description: 'Without it, archived campaigns are left out.' }),
    review: z.enum(REVIEW_STATES).optional(),
    advertiserId: idParamSchema.optional(),
    q: z.string().max(200).optional().meta({
      description:
        'Words that are each part of the id or name, in any order and letter case, with or without accents.',
    }),
    order: z.enum(['id', 'newest']).default('id'),
    include: z
      .enum(['usage'])
      .optional()
      .meta({ description: "Adds each campaign's caps, spend and claims." }),
    ...pageQuery(z.union([z.string(), z.object({ createdAt: z.int(), id: z.string() })])),
  })
  .refine(({ order, cursor }) => cursor === undefined || (typeof cursor === 'string') === (order === 'id'), {
    path: ['cursor'],
    error: 'must come from a list in the same order',
  });
export type CampaignListQuery = z.infer<typeof campaignListSchema>;

const usageSchema = z.object({
  total: moneyTextSchema.nullable(),
  daily: moneyTextSchema.nullable(),
  spent: moneyTextSchema,
  spentToday: moneyTextSchema,
  claimed: z.int().min(0).nullable().meta({ description: 'Null where the stock has no limit.' }),
});
export type Usage = z.infer<typeof usageSchema>;

export const listedCampaignSchema = campaignSchema
  .extend({
    usage: usageSchema
      .nullable()
      .optional()
      .meta({ description: 'With `include=usage`. Null if it could not be read within three seconds.' }),
  })
  .meta({ id: 'ListedCampaign' });
export type ListedCampaign = z.infer<typeof listedCampaignSchema>;
