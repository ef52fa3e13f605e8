import type { Hold } from './shard.js';

export interface Claim extends Hold {
  readonly campaignId: string;
  readonly claimedAt: number;
  /** The id of its event in analytics. */
  readonly eventId: string;
  /** Oldest first. All but the last have been given back. */
  readonly redemptions: readonly RedemptionRecord[];
}

export interface RedemptionRecord {
  readonly id: string;
  readonly at: number;
  readonly givenBackAt?: number | undefined;
}

/** Where a hold becomes a claim. A write may land and still reject, or land twice. Reads are strongly consistent. */
export abstract class ClaimStore {
  abstract readClaim(campaignId: string, userId: string): Promise<Claim | undefined>;

  /** Stores the claim if the user has none, and answers the one that stands. */
  abstract createClaim(claim: Claim): Promise<Claim>;
}
