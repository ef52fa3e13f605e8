import pLimit, { type LimitFunction } from 'p-limit';
import { type Clock, UNAVAILABLE } from '#core';
import { coalesce } from '#runtime';
import type { Claim, ClaimStore } from './claim-store.js';
import { type Hold, SHARD_NUMBERS, type Shard, capacitiesFor, hasRoom, holdsOf, isSoldOut } from './shard.js';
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

/** What concurrent requests for one campaign share on one instance, so that a flash sale costs a few calls a claim. */
interface Rush {
  requests: number;
  /** The shards that are worth trying, by the last read and the takes since. */
  withRoom: number[];
  readonly slots: LimitFunction;
  readonly readShards: () => Promise<Shard[]>;
}

const MAX_ROUNDS = 20;
/** Each take leaves a hold in its shard for a moment, and a write is billed by the size of the shard. */
const TAKES_AT_ONCE = 64;
const FINISHES_AT_ONCE = 32;

/**
 * The claim protocol: never more claims than stock, one a user, and no unit lost. A unit is taken under a hold,
 * the claim row is created if absent, and the hold is cleared. Anyone may finish a hold, and nobody cancels one.
 */
export class StockAllocator {
  private readonly rushes = new Map<string, Rush>();

  constructor(
    private readonly store: StockStore,
    private readonly claims: ClaimStore,
    private readonly clock: Clock,
    private readonly random: () => number,
  ) {}

  /** `seemsSoldOut` only saves a write. The shards decide, since the stock may have been raised on another instance. */
  async claim(
    campaign: StockedCampaign,
    userId: string,
    seemsSoldOut: boolean = false,
  ): Promise<Claimed | 'sold_out'> {
    const key = `${campaign.id}#${campaign.stockRevision}`;
    const rush = this.rushes.get(key) ?? this.startRush(campaign, seemsSoldOut);
    this.rushes.set(key, rush);
    rush.requests++;
    try {
      return await this.claimIn(rush, campaign, userId);
    } finally {
      if (--rush.requests === 0) this.rushes.delete(key);
    }
  }

  private startRush(campaign: StockedCampaign, seemsSoldOut: boolean): Rush {
    const rush: Rush = {
      requests: 0,
      withRoom: seemsSoldOut ? [] : [...SHARD_NUMBERS],
      slots: pLimit(TAKES_AT_ONCE),
      readShards: coalesce(async () => {
        let shards = await this.readCurrent(campaign);
        // With no room left, only a hold can give a unit back.
        if (!shards.some(hasRoom)) shards = await this.withoutHolds(campaign.id, shards);
        rush.withRoom = shards.filter(hasRoom).map(({ number }) => number);
        return shards;
      }),
    };
    return rush;
  }

  private async claimIn(
    rush: Rush,
    campaign: StockedCampaign,
    userId: string,
  ): Promise<Claimed | 'sold_out'> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const claimed = await rush.slots(() => this.takeAny(rush, campaign, userId));
      if (claimed !== undefined) return claimed;
      const shards = await rush.readShards();
      const own = holdsOf(shards).find((held) => held.userId === userId);
      // Only the request that took the unit is told that the claim is new, so that a double tap is not told so twice.
      if (own !== undefined) return { ...(await this.finish(campaign.id, own)), isNew: false };
      if (!isSoldOut(shards)) continue;
      // Read after the shards: a unit that was taken for this user has become a row by now.
      const claim = await this.claims.readClaim(campaign.id, userId);
      return claim === undefined ? 'sold_out' : { claim, isNew: false };
    }
    throw UNAVAILABLE.because('The stock is being changed. Repeat the request.');
  }

  private async takeAny(
    rush: Rush,
    { id, stockRevision }: StockedCampaign,
    userId: string,
  ): Promise<Claimed | undefined> {
    // Shards fill at about the same time, so two failures call for a fresh look at all of them.
    for (let attempt = 0; attempt < 2; attempt++) {
      const shard = rush.withRoom[Math.floor(this.random() * rush.withRoom.length)];
      if (shard === undefined) break;
      const hold = await this.store.take(id, shard, userId, stockRevision);
      if (hold !== undefined) return this.finish(id, hold);
      rush.withRoom = rush.withRoom.filter((number) => number !== shard);
    }
    return undefined;
  }

  /** Sums the shards, after finishing whatever crashed requests and stock changes have left. */
  async count(campaign: StockedCampaign): Promise<StockLevel> {
    const shards = await this.withoutHolds(campaign.id, await this.readCurrent(campaign));
    return {
      revision: Math.min(...shards.map(({ revision }) => revision)),
      claimed: shards.reduce((sum, { count, holds }) => sum + count - holds.size, 0),
      soldOut: isSoldOut(shards),
    };
  }

  private async finish(campaignId: string, hold: Hold): Promise<Claimed> {
    const { userId, shard, serial, takenAt = this.clock.now() } = hold;
    const claim = await this.claims.createClaim({
      userId,
      shard,
      serial,
      campaignId,
      claimedAt: takenAt,
      // It names the unit and not the user, who may be erased and then claim again.
      eventId: `${shard}/${serial}`,
      redemptions: [],
    });
    const isNew = claim.shard === shard && claim.serial === serial;
    await this.store.clearHold(campaignId, hold, !isNew);
    return { claim, isNew };
  }

  private async finishAll(campaignId: string, holds: readonly Hold[]): Promise<void> {
    await pLimit(FINISHES_AT_ONCE).map(holds, (hold) => this.finish(campaignId, hold));
  }

  private async withoutHolds(campaignId: string, shards: Shard[]): Promise<Shard[]> {
    if (holdsOf(shards).length === 0) return shards;
    await this.finishAll(campaignId, holdsOf(shards));
    return this.store.readShards(campaignId);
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
