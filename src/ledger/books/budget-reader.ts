import { Injectable } from '@nestjs/common';
import type { Micros } from '#core';
import { isOutage, withRequestDeadline } from '#runtime';

/** One data folder's part in a budget. It stays until the folder has reported its spend and sent it to the queue. */
export interface HoldingFigures {
  readonly writer: string;
  readonly day: string;
  readonly lease: Micros;
  readonly reported: Micros;
  /** The folder is silent, has no lease left and will not be settled by workers, so the budget expects nothing more of it. */
  readonly isWrittenOff: boolean;
}

/** What the ledger needs to know of a campaign's budget. */
export interface BudgetFigures {
  readonly spent: Micros;
  readonly spentByDay: Readonly<Record<string, Micros>>;
  readonly creditedThrough: number;
  readonly holdings: readonly HoldingFigures[];
}

type ReadBudgets = (campaignIds: readonly string[]) => Promise<ReadonlyMap<string, BudgetFigures>>;

/** Lets the ledger read budgets. The budget module imports the ledger, so it registers its reader here. */
@Injectable()
export class BudgetReader {
  private readBudgets: ReadBudgets | undefined;

  register(readBudgets: ReadBudgets): void {
    this.readBudgets = readBudgets;
  }

  /** A budget that cannot be read just now is left out. The caller must then assume that it has money under way. */
  async read(campaignIds: readonly string[]): Promise<ReadonlyMap<string, BudgetFigures>> {
    if (this.readBudgets === undefined) throw new Error('The budget module has not started.');
    return withRequestDeadline(this.readBudgets(campaignIds)).catch((error: unknown) => {
      if (!isOutage(error)) throw error;
      return new Map();
    });
  }
}
