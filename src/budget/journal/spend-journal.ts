import type { Micros } from '#core';
import type { EventDimensions } from '../../events/index.js';
import type { Charge } from '../lease/limits.js';

export interface Spend extends Charge {
  readonly id: string;
  readonly campaignId: string;
  readonly userId?: string | null | undefined;
  /** When it happened, if not just now. */
  readonly at?: number | undefined;
  /** The device, page and category of the priced event that it pays for. */
  readonly dimensions?: EventDimensions;
}

export interface AcceptedSpend {
  readonly spend: Spend;
  /** The day of the campaign's lease that paid for it. */
  readonly day: string;
  /** Whose budget it was also charged to. */
  readonly advertiserId: string | null;
}

export interface EarlierSpend {
  readonly amount: Micros;
  readonly sequence: number;
}

/** The durable record of what one data folder has accepted. Each spend has the next number, its sequence. */
export interface SpendJournal {
  /** The sequence of the last spend that is on disk. */
  readonly lastSequence: number;

  /** The queue has confirmed every spend up to this sequence. */
  readonly sentThrough: number;

  /** Whether the queue may have yet to confirm a spend of the budget, on disk or on its way there. */
  hasUnsent(budgetId: string): boolean;

  /** Whether the last write failed. */
  readonly isFailing: boolean;

  /** The spend that was accepted under this id in the last 15 minutes, if any. */
  findEarlier(campaignId: string, id: string, nowMs: number): EarlierSpend | undefined;

  /**
   * Stores the spends and the budgets' running totals, and registers those budgets: all or nothing. It must not be
   * called again until it has ended.
   */
  commit(
    spends: readonly AcceptedSpend[],
    totals: readonly { budgetId: string; total: Micros }[],
    nowMs: number,
  ): Promise<void>;

  /** The commit that is under way, if any. */
  readonly committing: Promise<void> | undefined;

  totalOf(budgetId: string): Micros;

  /** The budgets in which this folder may have a holding. */
  registeredBudgets(): string[];

  deregister(budgetIds: readonly string[]): Promise<void>;
}
