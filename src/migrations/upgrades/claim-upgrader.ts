import { Injectable } from '@nestjs/common';
import { type Item, missingAttributes } from '#aws';
import { ClaimDecoder } from '../../coupons/index.js';

/** Brings claims to the current format as they are read. Rewriting them all would cost a write for every claim ever made. */
@Injectable()
export class ClaimUpgrader {
  constructor(decoder: ClaimDecoder) {
    decoder.upgrade = upgradeClaim;
  }
}

/** Until release 0.3.0 a claim's event was named by its campaign and user. In 0.1.0 it had one redemption at most. */
function upgradeClaim(item: Item): Item {
  if (item.eventId !== undefined) return item;
  const { campaignId, userId, redemptionId: id, redeemedAt: at } = item;
  const upgraded = { eventId: { S: `${campaignId?.S}/${userId?.S}` }, ...item };
  if (id === undefined && at === undefined) return upgraded;
  if (id === undefined || at === undefined) return missingAttributes('redemptionId or redeemedAt');
  // A claim that has changed since has `redemptions` of its own, which stand.
  return { redemptions: { L: [{ M: { id, at } }] }, ...upgraded };
}
