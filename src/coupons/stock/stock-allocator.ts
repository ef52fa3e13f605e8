import { type Clock, UNAVAILABLE } from '#core';
import type { Claim, ClaimStore } from './claim-store.js';
import {
  type Hold,
  SHARDS,
  SHARD_NUMBERS,
  type Shard,
  capacitiesFor,
  hasRoom,
  holdsOf,
  isSoldOut,
} from './shard.js';
import type { StockStore } from './stock-store.js';

export interface StockedCampaign {
  readonly id: string;
  readonly stock: number | null;
  readonly stockRevision: number;
}

export interface Claimed {
  readonly claim: Claim;
  /** False if another request for the same user got there first. */
  readonly isNew: boolean;
}

export interface StockLevel {
  readonly revision: number;
  readonly claimed: number;
  readonly soldOut: boolean;
}

const MAX_ROUNDS = 20;

/**
 * The claim protocol: never more claims than stock, one a user, and no unit lost. A unit is taken under a hold,
 * the claim row is created if absent, and the hold is cleared. Anyone may finish a hold, and nobody cancels one.
 */
export class StockAllocator {
  constructor(
    private readonly store: StockStore,
    private readonly claims: ClaimStore,
    private readonly clock: Clock,
    private readonly random: () => number,
  ) {}

  async claim(campaign: StockedCampaign, userId: string): Promise<Claimed | 'sold_out'> {
    let shard: number | undefined = Math.floor(this.random() * SHARDS);
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const hold =
        shard === undefined
          ? undefined
          : await this.store.take(campaign.id, shard, userId, campaign.stockRevision);
      if (hold !== undefined) return this.finish(campaign.id, hold);

      const shards = await this.readCurrent(campaign);
      const holds = holdsOf(shards);
      const own = holds.find((held) => held.userId === userId);
      // Only the request that took the unit is told that the claim is new, so that a double tap is not told so twice.
      if (own !== undefined) return { ...(await this.finish(campaign.id, own)), isNew: false };
      const withRoom = shards.filter(hasRoom);
      shard = withRoom[Math.floor(this.random() * withRoom.length)]?.number;
      if (shard !== undefined) continue;
      if (isSoldOut(shards)) {
        // Read after the shards: a unit that was taken for this user has become a row by now.
        const claim = await this.claims.readClaim(campaign.id, userId);
        return claim === undefined ? 'sold_out' : { claim, isNew: false };
      }
      await this.finishAll(campaign.id, holds);
    }
    throw UNAVAILABLE.because('The stock is being changed. Repeat the request.');
  }

  /** Sums the shards, after finishing whatever crashed requests and stock changes have left. */
  async count(campaign: StockedCampaign): Promise<StockLevel> {
    let shards = await this.readCurrent(campaign);
    if (holdsOf(shards).length > 0) {
      await this.finishAll(campaign.id, holdsOf(shards));
      shards = await this.store.readShards(campaign.id);
    }
    return {
      revision: Math.min(...shards.map(({ revision }) => revision)),
      claimed: shards.reduce((sum, { count, holds }) => sum + count - holds.size, 0),
      soldOut: isSoldOut(shards),
    };
  }

  private async finish(campaignId: string, hold: Hold): Promise<Claimed> {
    const claim = await this.claims.createClaim({ ...hold, campaignId, claimedAt: this.clock.now() });
    const isNew = claim.shard === hold.shard && claim.serial === hold.serial;
    await this.store.clearHold(campaignId, hold, !isNew);
    return { claim, isNew };
  }

  private async finishAll(campaignId: string, holds: readonly Hold[]): Promise<void> {
    await Promise.all(holds.map((hold) => this.finish(campaignId, hold)));
  }

  /** The shards, after bringing them to the campaign's revision. A later revision is left to those who know it. */
  private async readCurrent({ id, stock, stockRevision }: StockedCampaign): Promise<Shard[]> {
    const isSuperseded = (shards: Shard[]): boolean =>
      shards.some(({ revision }) => revision > stockRevision);
    let shards = await this.store.readShards(id);
    if (isSuperseded(shards) || shards.every(({ open, revision }) => open && revision === stockRevision))
      return shards;

    await Promise.all(SHARD_NUMBERS.map((shard) => this.store.close(id, shard, stockRevision)));
    shards = await this.store.readShards(id);
    const unfinished = holdsOf(shards.filter(({ open }) => !open));
    if (unfinished.length > 0) {
      await this.finishAll(id, unfinished);
      shards = await this.store.readShards(id);
    }
    if (isSuperseded(shards)) return shards;
    await Promise.all(
      capacitiesFor(stock, shards).map((capacity, shard) =>
        this.store.reopen(id, shard, stockRevision, capacity),
      ),
    );
    return this.store.readShards(id);
  }
}
