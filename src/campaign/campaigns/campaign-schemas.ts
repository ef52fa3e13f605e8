import { z } from 'zod';
import { formatInstant, idSchema, instantTextSchema, labelSchema, timeZoneSchema } from '#core';
import { changedFieldsSchema } from '../../audit/index.js';
import { campaignIdSchema } from './campaign-id.js';
import { type Campaign, REVIEW_STATES } from './campaign-row.js';
import { CAMPAIGN_STATES, stateAt } from './schedule.js';
import { SERVING_FIELDS, servingAnswerSchema, servingFieldsOf } from './serving-fields.js';

const MAX_CONTENT_BYTES = 16 * 1024;
const MAX_CONTENT_DEPTH = 16;

function findContentFault(value: unknown, depth: number): string | undefined {
  if (Number.isNaN(value)) return 'holds a number that cannot be read exactly: send it as a string';
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth > MAX_CONTENT_DEPTH) return `must nest at most ${MAX_CONTENT_DEPTH} levels deep`;
  return Object.values(value).reduce<string | undefined>(
    (fault, inner) => fault ?? findContentFault(inner, depth + 1),
    undefined,
  );
}

const CONTENT_META = {
  type: 'object',
  additionalProperties: true,
  nullable: true,
  description: 'Any JSON object, which the feed passes on.',
};

// Not z.record, which would copy the object and drop a key named __proto__.
const contentSchema = z
  .unknown()
  .superRefine((content, context) => {
    const message =
      (typeof content !== 'object' || Array.isArray(content) ? 'must be a JSON object' : undefined) ??
      findContentFault(content, 1) ??
      (Buffer.byteLength(JSON.stringify(content)) > MAX_CONTENT_BYTES
        ? 'must be at most 16 KiB as JSON'
        : undefined);
    if (message !== undefined) context.addIssue({ code: 'custom', message });
  })
  .meta(CONTENT_META) as z.ZodType<object | null>;

const boundSchema = z.string().meta({ description: 'An instant, or a local time or date in `timeZone`.' });

const editableSchema = z.strictObject({
  name: labelSchema(200),
  advertiserId: idSchema.nullable().meta({
    description: 'Who pays for it. A new id makes an advertiser. It is fixed from the first spend on.',
    example: 'acme',
  }),
  published: z.boolean(),
  targeted: z.boolean().meta({ description: 'Shown only to its audience.' }),
  beginAt: boundSchema,
  endAt: boundSchema.nullable().meta({ description: 'Like `beginAt`. A date includes that whole day.' }),
  timeZone: timeZoneSchema,
  priority: z.int32(),
  content: contentSchema,
  stock: z.int().min(0).nullable().meta({ description: 'Coupons to claim; null for no limit.' }),
  ...SERVING_FIELDS,
});

export const campaignChangesSchema = editableSchema
  .partial()
  .meta({ example: { published: true, priority: 20 } });
export type CampaignChanges = z.infer<typeof campaignChangesSchema>;

export const newCampaignSchema = editableSchema
  .partial()
  .extend({ id: campaignIdSchema.optional(), name: editableSchema.shape.name })
  .meta({
    example: {
      id: 'spring-sale',
      name: 'Spring sale',
      published: true,
      targeted: true,
      advertiserId: 'acme',
      timeZone: 'Asia/Tokyo',
      priority: 10,
      content: { banner: 'https://example.com/b.png' },
      stock: 5000,
    },
  });
export type NewCampaign = z.infer<typeof newCampaignSchema>;

export const newCopySchema = z
  .strictObject({ id: campaignIdSchema.optional(), name: editableSchema.shape.name })
  .meta({ example: { id: 'autumn-sale', name: 'Autumn sale' } });
export type NewCopy = z.infer<typeof newCopySchema>;

export const decisionSchema = z
  .strictObject({ decision: z.enum(['approved', 'rejected']), reason: labelSchema(500).nullish() })
  .meta({ example: { decision: 'approved' } });
export type Decision = z.infer<typeof decisionSchema>;

export const unreviewedSchema = z.object({ before: changedFieldsSchema, after: changedFieldsSchema }).meta({
  id: 'UnreviewedChanges',
  description:
    'The fields that differ from the last approved edition. If there is none, `before` is null and `after` has all.',
});
export type UnreviewedChanges = z.infer<typeof unreviewedSchema>;

/** What an app is told of a campaign. */
export const campaignCardSchema = z
  .object({
    id: z.string().meta({ example: 'spring-sale' }),
    name: z.string().meta({ example: 'Spring sale' }),
    priority: z.int32().meta({ example: 10 }),
    beginAt: instantTextSchema,
    endAt: instantTextSchema.nullable(),
    content: z.unknown().meta(CONTENT_META),
  })
  .meta({ id: 'CampaignCard' });
export type CampaignCard = z.infer<typeof campaignCardSchema>;

export const campaignSchema = campaignCardSchema
  .extend({
    advertiserId: z.string().nullable().meta({ example: 'acme' }),
    published: z.boolean(),
    targeted: z.boolean(),
    timeZone: z.string().meta({ example: 'Asia/Tokyo' }),
    stock: z.int().min(0).nullable(),
    ...servingAnswerSchema.shape,
    review: z.enum(REVIEW_STATES).meta({ description: 'Only an approved campaign is live.' }),
    reviewReason: z
      .string()
      .nullable()
      .meta({ description: 'What staff said with their decision.', example: null }),
    state: z.enum(CAMPAIGN_STATES),
    delivery: z.string().meta({
      description: '`serving`, or the first reason of an explanation that keeps it from everyone.',
      example: 'serving',
    }),
    audience: z.object({ version: z.int().min(0), users: z.int().min(0) }),
    createdAt: instantTextSchema,
  })
  .meta({ id: 'Campaign' });
export type CampaignAnswer = z.infer<typeof campaignSchema>;

export function presentCard({
  id,
  name,
  priority,
  beginAt,
  endAt,
  timeZone,
  content,
}: Campaign): CampaignCard {
  return {
    id,
    name,
    priority,
    beginAt: formatInstant(beginAt, timeZone),
    endAt: endAt === null ? null : formatInstant(endAt, timeZone),
    content,
  };
}

export function presentCampaign(campaign: Campaign, nowMs: number): Omit<CampaignAnswer, 'delivery'> {
  const { published, targeted, timeZone, stock, audienceVersion, audienceUsers, createdAt } = campaign;
  return {
    ...presentCard(campaign),
    advertiserId: campaign.advertiserId,
    published,
    targeted,
    timeZone,
    stock,
    ...servingFieldsOf(campaign),
    review: campaign.review,
    reviewReason: campaign.reviewReason,
    state: stateAt(campaign, nowMs),
    audience: { version: audienceVersion, users: audienceUsers },
    createdAt: formatInstant(createdAt),
  };
}
