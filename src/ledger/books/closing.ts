import { type Calendar, MINUTE_MS, type Micros, addDays, calendarDay } from '#core';
import type { DayRow, Reconciliation } from './book-rows.js';
import type { BudgetFigures, HoldingFigures } from './budget-reader.js';

// A day is closed once it has ended and the budget and the ledger agree on it. Money that turns up later opens it
// again, so a wrong clock does no lasting harm. Only a statement that calls the day final fixes it for good.

/** A day stays open this long after it has ended, for clocks that differ a little. */
export const CLOSING_DELAY_MS = 5 * MINUTE_MS;

/** The last day that has been over for long enough to close. */
export function lastEndedDay(calendar: Calendar, nowMs: number): string {
  return addDays(calendarDay(calendar, nowMs - CLOSING_DELAY_MS).date, -1);
}

/** A campaign that the ledger knows nothing of yet. Statements of all campaigns have called its days up to `finalThrough` final. */
export function newReconciliation(campaignId: string, finalThrough: string): Reconciliation {
  return {
    campaignId,
    closedThrough: finalThrough,
    finalThrough,
    reconcileAt: null,
    agreedDays: null,
    budgetVersion: 0,
    lastCredit: 0,
    unexplained: 0n,
    awaited: null,
  };
}

/** The line that takes money for `day`: the day's own, unless that is final. */
export function bookingDay({ finalThrough }: Reconciliation, day: string): string {
  return day > finalThrough ? day : addDays(finalThrough, 1);
}

/** For a campaign that has money under way for `day`. Undefined if that day is open already. */
export function reopened(reconciliation: Reconciliation, day: string): Reconciliation | undefined {
  const { closedThrough, finalThrough, reconcileAt } = reconciliation;
  if (day > closedThrough) return reconcileAt === null ? { ...reconciliation, reconcileAt: 0 } : undefined;
  if (finalThrough === closedThrough && reconcileAt !== null) return undefined;
  return {
    ...reconciliation,
    closedThrough: day > finalThrough ? addDays(day, -1) : finalThrough,
    reconcileAt: 0,
  };
}

/** What the budget has counted for the days up to `through`. A reversal frees the total and no day, so all are in it. */
export function spentThrough({ spent, spentByDay }: BudgetFigures, through: string): Micros {
  return Object.entries(spentByDay).reduce(
    (rest, [day, micros]) => rest - (day > through ? micros : 0n),
    spent,
  );
}

/** The ledger's side of `spentThrough`. */
function bookedThrough(lines: readonly DayRow[], through: string): Micros {
  return lines.reduce(
    (sum, line) => sum + (line.day <= through ? line.charged + line.settled : line.late) - line.reversed,
    0n,
  );
}

/** Whether the folder may have spend that no closing has taken into account. */
function isOutstanding({ day, isWrittenOff }: HoldingFigures, { closedThrough }: Reconciliation): boolean {
  return !isWrittenOff || day > closedThrough;
}

export interface ClosingFacts {
  readonly reconciliation: Reconciliation;
  readonly lines: readonly DayRow[];
  readonly budget: BudgetFigures;
  /** The last day that is due to close. */
  readonly through: string;
  /** The last batch of charges that has been searched for repeats. */
  readonly searchedThrough: number;
  /** Whether the ledger had read all that came before the awaited mark, by the time that the budget was read. */
  readonly isMarkPassed: boolean;
}

export type Closing =
  /** A data folder holds a lease for one of the days, or has yet to send its spends. */
  | { readonly outcome: 'leased' }
  /** Repeats may yet be found or credited, or the awaited mark has not passed. */
  | { readonly outcome: 'busy' }
  /** Charges may be on their way. Take a mark, and wait for it. */
  | { readonly outcome: 'needs_mark' }
  /** The budget has this much less than the ledger has charges for. */
  | { readonly outcome: 'budget_short'; readonly micros: Micros }
  /** `settle` is what the ledger must add to agree with the budget. */
  | { readonly outcome: 'close'; readonly settle: Micros };

/**
 * Equal sums prove that the ledger has every charge, so a backlog or a damaged file holds up only the campaigns whose
 * charges it has. A difference is settled only once the watermark shows that nothing more is on its way.
 */
export function decideClosing(facts: ClosingFacts): Closing {
  const { reconciliation, lines, budget, through } = facts;
  const holdings = budget.holdings.filter(
    (held) => held.day <= through && isOutstanding(held, reconciliation),
  );
  if (holdings.some(({ isWrittenOff }) => !isWrittenOff)) return { outcome: 'leased' };
  if (
    budget.creditedThrough < reconciliation.lastCredit ||
    lines.some(({ day, lastBatch }) => day <= through && lastBatch > facts.searchedThrough)
  )
    return { outcome: 'busy' };
  const spent = spentThrough(budget, through);
  const difference = spent - bookedThrough(lines, through);
  // What the budget counts for a written-off folder is a guess, so equal sums then prove nothing.
  if (difference !== 0n || holdings.length > 0) {
    const { awaited } = reconciliation;
    if (awaited?.through !== through || BigInt(awaited.spent) !== spent) return { outcome: 'needs_mark' };
    if (!facts.isMarkPassed) return { outcome: 'busy' };
  }
  const short = -(difference + reconciliation.unexplained);
  return short > 0n ? { outcome: 'budget_short', micros: short } : { outcome: 'close', settle: difference };
}

/** An idle campaign is not reconciled until money moves again, so its budget and the ledger must agree on all its days. */
export function isIdle(
  reconciliation: Reconciliation,
  lines: readonly DayRow[],
  budget: BudgetFigures,
): boolean {
  const { closedThrough } = reconciliation;
  return (
    lines.every(({ day }) => day <= closedThrough) &&
    !budget.holdings.some((held) => isOutstanding(held, reconciliation)) &&
    budget.spent === bookedThrough(lines, closedThrough)
  );
}

/** Whether the ledger knows of no money under way for the days up to `to`. */
export function isClosedThrough({ closedThrough, reconcileAt }: Reconciliation, to: string): boolean {
  return reconcileAt === null || closedThrough >= to;
}

/** What to store as `agreedDays` when the days up to `through` are closed. */
export function agreedDaysOf({ spentByDay }: BudgetFigures, through: string): Record<string, string> {
  const days = Object.entries(spentByDay).filter(([day]) => day <= through);
  return Object.fromEntries(days.map(([day, micros]) => [day, String(micros)]));
}

/**
 * The first day up to `to` for which the budget has money that the ledger was never told of, as when an instance took a
 * lease while SQL was down. A statement looks for one before it calls closed days final.
 */
export function firstUntoldDay(
  reconciliation: Reconciliation,
  budget: BudgetFigures,
  to: string,
): string | undefined {
  const leased = budget.holdings.filter((held) => isOutstanding(held, reconciliation)).map(({ day }) => day);
  const spent = Object.entries(budget.spentByDay)
    .filter(([day, micros]) => micros !== BigInt(reconciliation.agreedDays?.[day] ?? 0))
    .map(([day]) => day);
  return [...leased, ...spent].sort().find((day) => day <= to);
}
