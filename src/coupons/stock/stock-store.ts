import type { Hold, Shard } from './shard.js';

/**
 * The single-item conditional writes that claims are built from. Any of them may land and still reject, or land
 * twice. Reads are strongly consistent.
 */
export abstract class StockStore {
  abstract readShards(campaignId: string): Promise<Shard[]>;

  /** If the shard is open at `revision` or later, has room and no hold for the user: takes a unit, under a new hold. */
  abstract take(
    campaignId: string,
    shard: number,
    userId: string,
    revision: number,
  ): Promise<Hold | undefined>;

  /** If the hold is still there: removes it, and gives its unit back if asked to. */
  abstract clearHold(campaignId: string, hold: Hold, giveBack: boolean): Promise<void>;

  /** If the shard is behind `revision`: closes it at that revision. */
  abstract close(campaignId: string, shard: number, revision: number): Promise<void>;

  /** If the shard is closed at `revision`: opens it, and notes its count. */
  abstract reopen(
    campaignId: string,
    shard: number,
    revision: number,
    capacity: number | null,
  ): Promise<void>;
}
