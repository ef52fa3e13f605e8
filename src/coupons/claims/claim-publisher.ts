import { Injectable } from '@nestjs/common';
import { CampaignService, CampaignSnapshot, REDEMPTIONS_END_MS } from '../../campaign/index.js';
import { EventPublisher } from '../../events/index.js';
import { ImpressionPublisher } from '../../serving/index.js';
import type { Claim } from '../stock/claim-store.js';
import { MAX_REDEMPTIONS, eventsOf, revisionOf } from './redemptions.js';

/** Tells analytics what has happened to claims, and the feed which coupons are used. Both are safe to repeat. */
@Injectable()
export class ClaimPublisher {
  constructor(
    private readonly events: EventPublisher,
    private readonly counts: ImpressionPublisher,
    private readonly campaigns: CampaignService,
    private readonly snapshot: CampaignSnapshot,
  ) {}

  async publish(claims: readonly Claim[]): Promise<void> {
    await this.events.publish(claims.flatMap(eventsOf));
    const used = claims.filter(({ redemptions }) => redemptions.length > 0);
    for (const id of new Set(used.map(({ campaignId }) => campaignId)))
      if (!(await this.snapshot.require(id)).hasRedemptions)
        await this.campaigns.touch(id, { hasRedemptions: true });
    await this.counts.publish(
      used.map((claim) => ({
        userId: claim.userId,
        campaignId: claim.campaignId,
        periodEndMs: REDEMPTIONS_END_MS,
        cap: MAX_REDEMPTIONS,
        mark: String(revisionOf(claim)),
        // An erasure takes the claim by this time, and must take the mark with it.
        at: claim.claimedAt,
      })),
    );
  }
}
