import type { Clock } from '#core';
import type { Durability } from './budget.js';
import type { BudgetStore } from './budget-store.js';
import type { BudgetTerms } from './limits.js';

/** What all the lease holders of an instance share. */
export interface HolderContext {
  /** The data folder's id, under which its holdings are kept. */
  readonly writer: string;
  readonly store: BudgetStore;
  readonly clock: Clock;
  readonly intervalMs: number;
  /** Undefined for a campaign that is not in memory. */
  termsOf(budgetId: string): BudgetTerms | undefined;
  /** The journal's lock. No budget is written, and no charge is vouched for, unless it is held. */
  readonly lock: { readonly isHeld: boolean; readonly durability: Durability };
  /** Given with `queue`. It resolves once the queue has confirmed the journal's spends. */
  readonly drainOutbox: (() => Promise<unknown>) | undefined;
  /** Whether the watermark may not be following this instance's messages. Its holdings then stay, as for unsent spends. */
  isUnheard(): boolean;
  /** Hears that a budget has changed other than by a renewal, with the day of the lease that it now holds, if any. */
  onChange(budgetId: string, day: string | undefined): void;
  /** Hears that another process writes budgets under this folder's id. */
  onCopyDetected(): void;
  onFailure(error: unknown): void;
}
