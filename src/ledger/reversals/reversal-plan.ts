import type { Micros } from '#core';
import type { HoldingFigures } from '../books/budget-reader.js';
import { type Charge, currentSpend } from '../charges/charge.js';
import type { ReversalOutcome } from './reversal-rows.js';

export interface ReversalPlan {
  /** One for each id asked for, in order. */
  readonly outcomes: readonly ReversalOutcome[];
  readonly reversed: readonly Charge[];
}

/** `charges` are one campaign's, with their corrections. An id that is listed twice is reversed once. */
export function planReversal(
  spendIds: readonly string[],
  charges: readonly Charge[],
  nowMs: number,
): ReversalPlan {
  const byId = Map.groupBy(charges, ({ spendId }) => spendId);
  const reversed = new Set<Charge>();
  const outcomes = spendIds.map((spendId): ReversalOutcome => {
    const standing = currentSpend(byId.get(spendId) ?? [], nowMs)?.standing;
    if (standing === undefined) return 'unknown';
    if (standing.correction === 'reversal' || reversed.has(standing)) return 'already_reversed';
    reversed.add(standing);
    return 'reversed';
  });
  return { outcomes, reversed: [...reversed] };
}

/**
 * Whether data folders on which no instance runs may have charges that the ledger lacks. One with a lease may, until it
 * starts again or is settled. One that reported more than the ledger has `recorded` is waited for until its day closes.
 */
export function mayHoldCharges(
  stopped: readonly HoldingFigures[],
  recorded: ReadonlyMap<string, Micros>,
  closedThrough: string,
): boolean {
  return stopped.some(
    ({ writer, lease, reported, day }) =>
      lease > 0n || (reported > (recorded.get(writer) ?? 0n) && day > closedThrough),
  );
}
