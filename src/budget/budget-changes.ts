import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Entity, Index, MoreThan } from 'typeorm';
import { Clock } from '#core';
import { Settings, TaskRunner, coalesce } from '#runtime';
import { IntegerColumn, Sql, TextColumn, nextValue, upsertAll } from '#sql';
import { BUDGET_ID_LENGTH, Bookkeeper, advertiserIdOf, reconcileBy } from '../ledger/index.js';

export const BUDGET_REVISIONS = 'budget-changes';
const SEND_MS = 250;

/** That a budget has changed, not how: readers then read its item. */
@Entity('budget_changes')
@Index('budget_changes_by_revision', ['revision'])
export class BudgetChangeRow {
  @TextColumn(BUDGET_ID_LENGTH, { primary: true }) budgetId!: string;
  @IntegerColumn() revision!: number;
}

/** Tells other instances through SQL which budgets are worth reading, so that idle ones cost no DynamoDB reads. */
@Injectable()
export class BudgetChanges implements OnApplicationBootstrap {
  /** Each with the earliest day of a new lease, if it has one. */
  private unsent = new Map<string, string | undefined>();

  constructor(
    private readonly books: Bookkeeper,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.every({ name: 'announce-budgets', intervalMs: SEND_MS }, this.send);
  }

  /** With the day of a lease, it also keeps the statement from calling that day final. It is sent in a moment, or once SQL is back. */
  announce(budgetId: string, day?: string): void {
    this.unsent.set(budgetId, this.unsent.get(budgetId) ?? day);
  }

  readonly send = coalesce(async () => {
    const sending = [...this.unsent];
    if (sending.length === 0) return;
    this.unsent = new Map();
    const days = sending.flatMap(([budgetId, day]) =>
      day === undefined || advertiserIdOf(budgetId) !== undefined ? [] : [{ campaignId: budgetId, day }],
    );
    try {
      await this.sql.transaction(async (db) => {
        const revision = await nextValue(db, BUDGET_REVISIONS);
        await upsertAll(
          db,
          BudgetChangeRow,
          sending.map(([budgetId]) => ({ budgetId, revision })),
        );
        await this.books.openDays(db, days);
        await reconcileBy(
          db,
          sending.map(([budgetId]) => budgetId),
          this.clock.now() + this.settings.flushMs,
        );
      });
    } catch (error) {
      for (const [budgetId, day] of sending) this.unsent.set(budgetId, day ?? this.unsent.get(budgetId));
      throw error;
    }
  });

  /** The budgets that were announced after a revision. */
  async since(revision: number): Promise<string[]> {
    const rows = await this.sql.run((db) => db.findBy(BudgetChangeRow, { revision: MoreThan(revision) }));
    return rows.map(({ budgetId }) => budgetId);
  }
}
