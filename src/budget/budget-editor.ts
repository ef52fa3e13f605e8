import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Clock, calendarDay } from '#core';
import { Sql } from '#sql';
import { differences, recordChange } from '../audit/index.js';
import { findCampaign } from '../campaign/index.js';
import { advertiserIdOf } from '../ledger/index.js';
import { BudgetChanges } from './budget-changes.js';
import type { Budget, UnloggedChange } from './lease/budget.js';
import { DynamoBudgetStore } from './lease/dynamo-budget-store.js';
import { presentBudget } from './manage/budget-schemas.js';
import type { BudgetOwner } from './terms-directory.js';

/** Who asks for a change, and under which name the change log has it. */
export type Authorship = Pick<UnloggedChange, 'actor' | 'action'>;

/** Makes the changes to a budget that are not an instance's own lease, and tells other instances and the change log. */
@Injectable()
export class BudgetEditor {
  constructor(
    private readonly store: DynamoBudgetStore,
    private readonly changes: BudgetChanges,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  /** If `change` answers undefined, nothing is written. */
  async edit(budgetId: string, change: (budget: Budget) => Budget | undefined): Promise<Budget> {
    let isChanged = false;
    const noting = (budget: Budget): Budget | undefined => {
      const changed = change(budget);
      isChanged ||= changed !== undefined;
      return changed;
    };
    // The change is announced after a failure too, since the write may have landed.
    const budget = await this.store
      .update(budgetId, noting)
      .finally(() => isChanged && this.changes.announce(budgetId));
    await this.log(budgetId, budget.unlogged);
    return budget;
  }

  /** A person's change. Its record is written with it, so whoever edits the budget next logs it if this instance dies. */
  async editAs(
    authorship: Authorship,
    { budgetId, terms }: BudgetOwner,
    change: (budget: Budget) => Budget | undefined,
  ): Promise<Budget> {
    // Has a worker reconcile the budget soon, and so log the change even if nobody else edits it.
    this.changes.announce(budgetId, calendarDay(terms, this.clock.now()).date);
    await this.changes.send();
    return this.edit(budgetId, (budget) => {
      const changed = change(budget);
      if (changed === undefined) return undefined;
      const at = this.clock.now();
      const figures = differences(presentBudget(budget, terms, at), presentBudget(changed, terms, at));
      return {
        ...changed,
        unlogged: [...changed.unlogged, { id: randomUUID(), at, ...authorship, ...figures }],
      };
    });
  }

  private async log(budgetId: string, unlogged: readonly UnloggedChange[]): Promise<void> {
    if (unlogged.length === 0) return;
    await this.sql.transaction(async (db) => {
      const campaign = await findCampaign(db, budgetId);
      const advertiserId = campaign?.advertiserId ?? advertiserIdOf(budgetId);
      for (const change of unlogged)
        await recordChange(db, {
          ...change,
          campaignId: campaign?.id,
          // Settling leases is the shop's own business.
          advertiserId: change.action === 'budget.change' ? advertiserId : undefined,
        });
    });
    const logged = new Set(unlogged.map(({ id }) => id));
    await this.store.update(budgetId, (budget) => ({
      ...budget,
      unlogged: budget.unlogged.filter(({ id }) => !logged.has(id)),
    }));
  }
}
