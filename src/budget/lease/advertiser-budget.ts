import { type Micros, maxMicros } from '#core';
import type { AdvertiserBooks } from '../../ledger/index.js';
import { type Budget, type Holding, addSpend, isSilent, isWrittenOff } from './budget.js';

// An advertiser's budget counts the spend of its own leases, as any budget does. The statement can have more: spend
// from before there were such budgets, and what people settle on its campaigns. These functions bring that in.

/** What the statement has of one data folder's spend. */
function billedFor({ accepted, settled }: AdvertiserBooks, writer: string): Micros {
  return (accepted.get(writer) ?? 0n) + (settled.get(writer) ?? 0n);
}

/** The holdings of stopped folders with `disk` that still hold a lease, or count another amount than the statement. */
export function unsettledHoldings(
  budget: Budget,
  books: AdvertiserBooks,
  nowMs: number,
): [string, Holding][] {
  return Object.entries(budget.holdings).filter(
    ([writer, holding]) =>
      holding.durability === 'disk' &&
      isSilent(holding, nowMs) &&
      (holding.lease > 0n || holding.reported + holding.charged !== billedFor(books, writer)),
  );
}

/** What the campaigns' budgets count for a folder that they have written off. Undefined while one still expects a report. */
export function writtenOffIn(
  campaigns: readonly Budget[],
  writer: string,
  nowMs: number,
): Micros | undefined {
  const holdings = campaigns.flatMap((budget) => budget.holdings[writer] ?? []);
  if (!holdings.every((holding) => isWrittenOff(holding, nowMs))) return undefined;
  return holdings.reduce((sum, { reported, charged }) => sum + reported + charged, 0n);
}

/**
 * Applies the ledger's adjustment. A written-off holding counts its folder's settlements itself, so that they go when the
 * folder reports to this budget, and not when it reports to a campaign's. It counts less only once it is `complete`:
 * the ledger has all of that folder's spend, as of the holding that was written at the given time.
 */
export function followLedger(
  budget: Budget,
  books: AdvertiserBooks,
  complete: ReadonlyMap<string, number>,
  nowMs: number,
): Budget | undefined {
  if (books.revision < budget.adjustedIn) return undefined;
  let [followed, adjustment] = [budget, books.adjustment];
  for (const [writer, holding] of Object.entries(budget.holdings)) {
    const isComplete = complete.get(writer) === holding.reportedAt;
    if (!isComplete && !isWrittenOff(holding, nowMs)) continue;
    adjustment -= books.settled.get(writer) ?? 0n;
    const billed = billedFor(books, writer) - holding.reported;
    const charged = isComplete ? billed : maxMicros(billed, holding.charged);
    if (holding.lease === 0n && charged === holding.charged) continue;
    const holdings = { ...followed.holdings, [writer]: { ...holding, lease: 0n, charged } };
    followed = addSpend({ ...followed, holdings }, holding.day, charged - holding.charged);
  }
  if (followed === budget && books.revision === budget.adjustedIn && adjustment === budget.adjustment)
    return undefined;
  return {
    ...addSpend(followed, null, adjustment - budget.adjustment),
    adjustment,
    adjustedIn: books.revision,
  };
}
