import { z } from 'zod';
import { formatInstant, idSchema, instantTextSchema, isNoValue } from '#core';
import { campaignCardSchema } from '../../campaign/index.js';
import type { Claim } from '../stock/claim-store.js';

export const newClaimSchema = z.strictObject({
  userId: idSchema
    .refine((id) => !isNoValue(id), 'is what a program writes for no value: a claim needs a user')
    .meta({ example: 'u1' }),
});
export type NewClaim = z.infer<typeof newClaimSchema>;

export const redemptionSchema = z.strictObject({
  id: idSchema.meta({
    description: 'Yours, such as an order number. It makes a repeat safe.',
    example: 'order-1042',
  }),
});
export type Redemption = z.infer<typeof redemptionSchema>;

export const claimSchema = z
  .object({
    campaignId: z.string(),
    userId: z.string(),
    claimedAt: instantTextSchema,
    redeemedAt: instantTextSchema.optional(),
  })
  .meta({ id: 'Claim' });
export type ClaimAnswer = z.infer<typeof claimSchema>;

export const userClaimSchema = claimSchema.extend({ campaign: campaignCardSchema });
export type UserClaim = z.infer<typeof userClaimSchema>;

export const stockSchema = z
  .object({ stock: z.int().min(0).nullable(), claimed: z.int().min(0), remaining: z.int().min(0).nullable() })
  .meta({ id: 'Stock' });
export type Stock = z.infer<typeof stockSchema>;

export function presentClaim({ campaignId, userId, claimedAt, redemption }: Claim): ClaimAnswer {
  return {
    campaignId,
    userId,
    claimedAt: formatInstant(claimedAt),
    redeemedAt: redemption && formatInstant(redemption.at),
  };
}
