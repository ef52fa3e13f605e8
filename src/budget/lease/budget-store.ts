import { UNAVAILABLE } from '#core';
import type { Budget } from './budget.js';

const MAX_ATTEMPTS = 12;

export abstract class BudgetStore {
  /** Strongly consistent. A budget that has no item yet is NO_BUDGET. */
  abstract read(budgetId: string): Promise<Budget>;

  /**
   * Stores the budget if the item is at the version before it, and answers whether it did. After a rejection the
   * write may have landed, or may yet land, until another write has moved the version on.
   */
  abstract write(budgetId: string, budget: Budget): Promise<boolean>;

  /** Waits a random moment, longer for each attempt. */
  abstract backOff(attempt: number): Promise<void>;

  /** Reads, changes and writes until no other writer comes between. If `change` answers undefined, nothing is written. */
  async update(
    budgetId: string,
    change: (current: Budget) => Budget | undefined | Promise<Budget | undefined>,
  ): Promise<Budget> {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const current = await this.read(budgetId);
      const changed = await change(current);
      if (changed === undefined) return current;
      const next = { ...changed, version: current.version + 1 };
      if (await this.write(budgetId, next)) return next;
      await this.backOff(attempt);
    }
    throw UNAVAILABLE.because('Too many instances are writing to this budget at once.');
  }
}
