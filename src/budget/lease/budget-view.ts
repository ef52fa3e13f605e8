import { type Clock, type Micros, calendarDay } from '#core';
import { type Budget, closeHolding, isSilent } from './budget.js';
import {
  type BudgetTerms,
  type Charge,
  type Limit,
  type Moment,
  type Shortage,
  isPace,
  limitsFor,
  limitsOf,
  refusalOf,
} from './limits.js';

/** The limits as if this instance had just reported `writerTotal` and returned its lease. */
interface Projection {
  readonly limits: readonly Limit[];
  readonly writerTotal: Micros;
  readonly terms: BudgetTerms;
  readonly untilMs: number;
}

/** What an instance last saw of a budget's item. It can only ever refuse a spend: accepting takes a lease. */
export class BudgetView {
  budget: Budget | undefined;
  /** By the monotonic clock. */
  readAt = -Infinity;
  private readAtWallMs = 0;
  private projection: Projection | undefined;

  constructor(
    private readonly writer: string,
    private readonly clock: Clock,
    private readonly intervalMs: number,
  ) {}

  /** Whether an instance held a lease or had spend to send, when the budget was read. */
  get isInUse(): boolean {
    return Object.values(this.budget?.holdings ?? {}).some(
      (holding) => !isSilent(holding, this.readAtWallMs),
    );
  }

  /** False for a read that is older than the last. */
  update(budget: Budget): boolean {
    if (budget.version < (this.budget?.version ?? 0)) return false;
    this.budget = budget;
    this.readAt = this.clock.monotonic();
    this.readAtWallMs = this.clock.now();
    this.projection = undefined;
    return true;
  }

  refusalOf(
    charge: Charge,
    writerTotal: Micros,
    terms: BudgetTerms,
    nowMs: number,
  ): Shortage | 'retry' | undefined {
    if (this.budget !== undefined && terms.revision <= this.budget.staleThrough) return 'retry';
    const projection = this.currentProjection(writerTotal, terms, nowMs);
    return refusalOf(
      charge.amount + writerTotal - projection.writerTotal,
      limitsFor(charge, projection.limits),
    );
  }

  /**
   * The limits that leave too little for the next charge. A budget that is exhausted is not also called paced. For a
   * charge that ignores the pace, it is enough that spend is behind the pace at all.
   */
  shortagesFor(next: Charge, writerTotal: Micros, terms: BudgetTerms, nowMs: number): Shortage[] {
    const projection = this.currentProjection(writerTotal, terms, nowMs);
    const shortages: Shortage[] = [];
    for (const limit of projection.limits) {
      if (isPace(limit) && shortages.length > 0) break;
      const needed = isPace(limit) && next.ignoresPace ? 1n : next.amount;
      if (limit.room < needed + writerTotal - projection.writerTotal) shortages.push(limit.shortage);
    }
    return shortages;
  }

  moment(terms: BudgetTerms, nowMs: number, readAtMs: number): Moment {
    return { nowMs, readAtMs, day: calendarDay(terms, nowMs), terms, intervalMs: this.intervalMs };
  }

  private currentProjection(writerTotal: Micros, terms: BudgetTerms, nowMs: number): Projection {
    if (this.projection?.terms !== terms || nowMs >= this.projection.untilMs) {
      const reported = this.budget && closeHolding(this.budget, this.writer, writerTotal);
      const limits = reported ? limitsOf(reported, this.moment(terms, nowMs, this.readAtWallMs)) : [];
      this.projection = {
        limits,
        writerTotal,
        terms,
        untilMs: Math.min(...limits.map(({ validUntilMs }) => validUntilMs)),
      };
    }
    return this.projection;
  }
}
