import { type Micros, maxMicros, minMicros } from '#core';
import { type Budget, isSilent } from './budget.js';
import type { Limit } from './limits.js';

/** A lease lapses this many flush intervals after the write that granted it was sent, and is sized to last as long. */
export const LEASE_INTERVALS = 3;

export interface Demand {
  /** The amounts of the requests that are waiting, in order. */
  readonly waiting: readonly Micros[];
  /** What has been accepted over the last `elapsedMs`. */
  readonly accepted: Micros;
  readonly elapsedMs: number;
}

export interface LeaseSize {
  readonly lease: Micros;
  /** Whether the caps kept it below what the rate asks for. */
  readonly short: boolean;
}

/** `budget` and `limits` are without the asking instance's own holding. */
export function sizeLease(
  budget: Budget,
  limits: readonly Limit[],
  demand: Demand,
  intervalMs: number,
  nowMs: number,
): LeaseSize {
  const frees = limits.map(({ room, leased }) => maxMicros(0n, room - leased));
  const free = frees.length === 0 ? undefined : frees.reduce(minMicros);

  let covered = 0n;
  for (const amount of demand.waiting) if (free === undefined || covered + amount <= free) covered += amount;

  // The floor on the time makes a first lease thirty times its request, and bounds how fast leases grow.
  const elapsedMs = BigInt(Math.ceil(Math.max(demand.elapsedMs, intervalMs / 10)));
  const wanted =
    ((demand.accepted + covered) * BigInt(LEASE_INTERVALS * intervalMs) + elapsedMs - 1n) / elapsedMs;
  if (free === undefined) return { lease: covered + wanted, short: false };

  // Half of an equal share leaves money for the others, and for instances that have not asked yet.
  const holders = 1 + Object.values(budget.holdings).filter((holding) => !isSilent(holding, nowMs)).length;
  const share = (free - covered) / BigInt(2 * holders);
  return { lease: covered + minMicros(wanted, share), short: share < wanted };
}
