import { type Micros, maxMicros, minMicros } from '#core';
import { type Budget, isSilent } from './budget.js';
import { type Limit, limitsFor } from './limits.js';

/** A lease lapses this many flush intervals after the write that granted it was sent, and is sized to last as long. */
export const LEASE_INTERVALS = 3;

export interface Demand {
  /** The amounts of the requests that are waiting, in order. */
  readonly waiting: readonly Micros[];
  /** What has been accepted over the last `elapsedMs`. */
  readonly accepted: Micros;
  readonly elapsedMs: number;
  /** Whether any of those charges ignores the pace. The lease may then go beyond it. */
  readonly ignoresPace: boolean;
}

export interface LeaseSize {
  readonly lease: Micros;
  /** Whether the caps kept it below what the rate asks for. */
  readonly short: boolean;
  /** The part of the lease that only charges which ignore the pace may use. */
  readonly beyondPace: Micros;
}

/** `budget` and `limits` are without the asking instance's own holding. */
export function sizeLease(
  budget: Budget,
  limits: readonly Limit[],
  demand: Demand,
  intervalMs: number,
  nowMs: number,
): LeaseSize {
  const free = freeUnder(limitsFor(demand, limits));

  let covered = 0n;
  for (const amount of demand.waiting) if (free === undefined || covered + amount <= free) covered += amount;

  // The floor on the time makes a first lease thirty times its request, and bounds how fast leases grow.
  const elapsedMs = BigInt(Math.ceil(Math.max(demand.elapsedMs, intervalMs / 10)));
  const wanted =
    ((demand.accepted + covered) * BigInt(LEASE_INTERVALS * intervalMs) + elapsedMs - 1n) / elapsedMs;
  if (free === undefined) return { lease: covered + wanted, short: false, beyondPace: 0n };

  // Half of an equal share leaves money for the others, and for instances that have not asked yet.
  const holders = 1 + Object.values(budget.holdings).filter((holding) => !isSilent(holding, nowMs)).length;
  const share = (free - covered) / BigInt(2 * holders);
  const lease = covered + minMicros(wanted, share);
  return { lease, short: share < wanted, beyondPace: maxMicros(0n, lease - (freeUnder(limits) ?? lease)) };
}

/** Undefined if there is no limit. */
function freeUnder(limits: readonly Limit[]): Micros | undefined {
  const frees = limits.map(({ room, leased }) => maxMicros(0n, room - leased));
  return frees.length === 0 ? undefined : frees.reduce(minMicros);
}
