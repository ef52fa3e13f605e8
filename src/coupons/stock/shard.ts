/** A claim makes two writes to its shard, and a DynamoDB partition takes 1,000 a second. */
const SHARDS = 10;
export const SHARD_NUMBERS: readonly number[] = Array.from({ length: SHARDS }, (_, number) => number);

/** One of a campaign's stock counters. Before the first claim it has revision 0, and is closed. */
export interface Shard {
  readonly number: number;
  /** The campaign's stock revision that it follows. */
  readonly revision: number;
  readonly open: boolean;
  /** Units taken, those under a hold included. */
  readonly count: number;
  /** Null for no limit. */
  readonly capacity: number | null;
  /** The count when it was last opened, so that whoever resumes a stock change works out the same shares. */
  readonly countAtOpening: number;
  /** User ids, each with the serial of the unit taken for them, until their claim row is known. */
  readonly holds: ReadonlyMap<string, number>;
  /** By user, the `takenAt` of the holds that have one. */
  readonly holdTimes?: ReadonlyMap<string, number | undefined>;
}

/** A unit that has been taken for a user, whose claim may not have been written yet. */
export interface Hold {
  readonly userId: string;
  readonly shard: number;
  readonly serial: number;
  /** When the unit was asked for. However late the claim is written, an erasure can then tell whether it is older. */
  readonly takenAt?: number | undefined;
}

export function holdsOf(shards: readonly Shard[]): Hold[] {
  return shards.flatMap(({ number, holds, holdTimes }) =>
    [...holds].map(([userId, serial]) => ({
      userId,
      shard: number,
      serial,
      takenAt: holdTimes?.get(userId),
    })),
  );
}

export function hasRoom({ open, count, capacity }: Shard): boolean {
  return open && (capacity === null || count < capacity);
}

/** A hold may yet give its unit back, and a closed shard may reopen with more. */
export function isSoldOut(shards: readonly Shard[]): boolean {
  return shards.every((shard) => shard.open && !hasRoom(shard) && shard.holds.size === 0);
}

/** Each shard's capacity for a new stock: its count, and an equal share of what remains. */
export function capacitiesFor(stock: number | null, shards: readonly Shard[]): (number | null)[] {
  const counts = shards.map(({ open, count, countAtOpening }) => (open ? countAtOpening : count));
  if (stock === null) return counts.map(() => null);
  const remaining = Math.max(0, stock - counts.reduce((sum, count) => sum + count, 0));
  return counts.map(
    (count, index) =>
      count + Math.floor(remaining / counts.length) + Number(index < remaining % counts.length),
  );
}
