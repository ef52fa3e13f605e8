import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { type Item, type TableDefinition, decodeItem, numberValue } from '#aws';
import { timeKey } from '#core';
import type { Claim } from '../stock/claim-store.js';
import { revisionOf } from './redemptions.js';

/** Both global indexes are spread by the claim's stock shard, so that a flash sale has no hot key. */
export const CLAIM_TABLE = {
  name: 'claims',
  key: ['userId', 'campaignId'],
  localIndexes: { byTime: ['userId', 'userOrder'] },
  globalIndexes: {
    byCampaign: ['campaignShard', 'campaignOrder'],
    // Sparse: the attribute goes once the claim's events are in the queue.
    unsent: ['unsentShard', 'campaignOrder'],
  },
} as const satisfies TableDefinition;

const claimItemSchema = z.object({
  campaignId: z.string(),
  userId: z.string(),
  stockShard: z.int(),
  serial: z.int(),
  claimedAt: z.int(),
  eventId: z.string(),
  redemptions: z
    .array(z.object({ id: z.string(), at: z.int(), givenBackAt: z.int().optional() }))
    .default([]),
});

export function claimKey(campaignId: string, userId: string): Item {
  return { userId: { S: userId }, campaignId: { S: campaignId } };
}

export function userOrder({ claimedAt, campaignId }: Claim): string {
  return timeKey(claimedAt, campaignId);
}

export function campaignOrder({ claimedAt, userId }: Claim): string {
  return timeKey(claimedAt, userId);
}

export function campaignShard(campaignId: string, shard: number): string {
  return `${campaignId}#${shard}`;
}

export function toClaimItem(claim: Claim): Item {
  const { campaignId, userId, shard, serial, claimedAt, eventId } = claim;
  return {
    ...claimKey(campaignId, userId),
    stockShard: numberValue(shard),
    serial: numberValue(serial),
    claimedAt: numberValue(claimedAt),
    eventId: { S: eventId },
    userOrder: { S: userOrder(claim) },
    campaignShard: { S: campaignShard(campaignId, shard) },
    campaignOrder: { S: campaignOrder(claim) },
    unsentShard: { S: String(shard) },
  };
}

@Injectable()
export class ClaimDecoder {
  /** Set by the upgrade of old claims, if it has yet to end. */
  upgrade: (item: Item) => Item = (item) => item;

  readonly decode = (item: Item): Claim => {
    const { stockShard: shard, ...claim } = decodeItem(this.upgrade(item), claimItemSchema);
    return { ...claim, shard };
  };
}

/** The condition that a stored claim is still as it was read. Without `revision`, it has not been changed. */
export function isUnchanged(claim: Claim): { ConditionExpression: string; ExpressionAttributeValues: Item } {
  const revision = revisionOf(claim);
  return {
    ConditionExpression: 'serial = :serial AND (attribute_not_exists(revision) OR revision = :read)',
    ExpressionAttributeValues: { ':serial': numberValue(claim.serial), ':read': numberValue(revision) },
  };
}
