import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { addressableIdSchema, flagSchema, formatInstant, instantTextSchema, isNoValue } from '#core';
import { type Campaign, campaignCardSchema, stateAt } from '../../campaign/index.js';
import type { Claim } from '../stock/claim-store.js';
import { standingRedemption } from './redemptions.js';

export const newClaimSchema = z.strictObject({
  userId: addressableIdSchema
    .refine((id) => !isNoValue(id), 'is what a program writes for no value: a claim needs a user')
    .meta({ example: 'u1' }),
});
export type NewClaim = z.infer<typeof newClaimSchema>;

export const redemptionSchema = z.strictObject({
  id: addressableIdSchema.meta({
    description: 'Yours, such as an order number. It makes a repeat safe.',
    example: 'order-1042',
  }),
});
export type Redemption = z.infer<typeof redemptionSchema>;

export const redemptionQuerySchema = z.strictObject({
  dryRun: flagSchema
    .prefault('false')
    .meta({ description: 'Answer 200 where the real call would succeed, and change nothing.' }),
});
export type RedemptionQuery = z.infer<typeof redemptionQuerySchema>;

export const claimSchema = z
  .object({
    campaignId: z.string(),
    userId: z.string(),
    claimedAt: instantTextSchema,
    redeemedAt: instantTextSchema.optional(),
    status: z.enum(['available', 'suspended', 'redeemed', 'expired']).meta({
      description:
        '`suspended` while the campaign is paused, and `expired` once the campaign has ended or is archived.',
    }),
    contentWhenClaimed: campaignCardSchema.shape.content
      .optional()
      .meta({ description: "Only if the campaign's content has changed since." }),
  })
  .meta({ id: 'Claim' });
export type ClaimAnswer = z.infer<typeof claimSchema>;

export const userClaimSchema = claimSchema.extend({ campaign: campaignCardSchema });
export type UserClaim = z.infer<typeof userClaimSchema>;

export const stockSchema = z
  .object({ stock: z.int().min(0).nullable(), claimed: z.int().min(0), remaining: z.int().min(0).nullable() })
  .meta({ id: 'Stock' });
export type Stock = z.infer<typeof stockSchema>;

function statusWhileUnused(campaign: Campaign, nowMs: number): ClaimAnswer['status'] {
  if (campaign.archivedAt !== null || nowMs >= (campaign.endAt ?? Infinity)) return 'expired';
  return stateAt(campaign, nowMs) === 'live' ? 'available' : 'suspended';
}

/** `contentThen` is the campaign's content when it was claimed. */
export function presentClaim(
  claim: Claim,
  campaign: Campaign,
  contentThen: object | null,
  nowMs: number,
): ClaimAnswer {
  const redemption = standingRedemption(claim);
  return {
    campaignId: claim.campaignId,
    userId: claim.userId,
    claimedAt: formatInstant(claim.claimedAt),
    redeemedAt: redemption && formatInstant(redemption.at),
    status: redemption ? 'redeemed' : statusWhileUnused(campaign, nowMs),
    ...(!isDeepStrictEqual(contentThen, campaign.content) && { contentWhenClaimed: contentThen }),
  };
}
