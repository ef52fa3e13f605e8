import { type Calendar, HOUR_MS, MINUTE_MS, type Micros, addDays, calendarDay } from '#core';
import type { ReconciliationRow, DayRow } from './book-rows.js';

/** A day stays open this long after it has ended, for clocks that differ and spend that is on its way. */
export const CLOSING_DELAY_MS = 5 * MINUTE_MS;

/** How long the budget may differ from the ledger before the spend is taken to be lost, rather than held up by an outage. */
const DIFFERENCE_WAIT_MS = 6 * HOUR_MS;

/** The last day that has been over for long enough to close. */
export function lastEndedDay(calendar: Calendar, nowMs: number): string {
  return addDays(calendarDay(calendar, nowMs - CLOSING_DELAY_MS).date, -1);
}

/**
 * The last closed day of an reconciliation that opens with money for `firstDay`. While it had nothing open, statements called
 * its ended days final, up to `lastFinalDay`. They may have missed a lease whose holder died before it could say so.
 */
export function closedOnOpening(
  closedThrough: string,
  firstDay: string,
  lastEnded: string,
  lastFinalDay: string,
): string {
  if (firstDay <= closedThrough) return laterOf(closedThrough, lastEnded);
  return laterOf(addDays(firstDay, -1), lastFinalDay < lastEnded ? lastFinalDay : lastEnded);
}

function laterOf(first: string, second: string): string {
  return first > second ? first : second;
}

/** What a budget says of the days up to one that is due to close. */
export interface BudgetFigures {
  readonly through: string;
  /** Its `spent`, less what it has for later days. */
  readonly spent: Micros;
  readonly creditedThrough: number;
}

export type Closing =
  /** Repeats may yet be found or credited. */
  | { readonly outcome: 'busy' }
  | { readonly outcome: 'differs' }
  /** The budget has this much less than the ledger has charges for. */
  | { readonly outcome: 'budget_short'; readonly micros: Micros }
  /** `settle` is what the ledger must add to agree with the budget. */
  | { readonly outcome: 'close'; readonly settle: Micros };

/** Days close only once budget and ledger agree on them. `searchedThrough` is the last batch searched for repeats. */
export function decideClosing(
  reconciliation: ReconciliationRow,
  lines: readonly DayRow[],
  budget: BudgetFigures,
  searchedThrough: number,
  nowMs: number,
): Closing {
  const isDue = ({ day }: DayRow): boolean => day <= budget.through;
  if (
    budget.creditedThrough < reconciliation.lastCredit ||
    lines.some((line) => isDue(line) && line.lastBatch > searchedThrough)
  )
    return { outcome: 'busy' };
  // A reversal frees the total and no day, so all of them are in the budget's figure.
  const booked = lines.reduce(
    (sum, line) => sum + (isDue(line) ? line.charged + line.settled : line.late) - line.reversed,
    0n,
  );
  const difference = budget.spent - booked;
  if (difference !== 0n && nowMs - (reconciliation.differsSince ?? nowMs) < DIFFERENCE_WAIT_MS)
    return { outcome: 'differs' };
  const short = -(difference + reconciliation.unexplained);
  return short > 0n ? { outcome: 'budget_short', micros: short } : { outcome: 'close', settle: difference };
}
