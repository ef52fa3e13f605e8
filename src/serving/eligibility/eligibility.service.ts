import { Injectable } from '@nestjs/common';
import { Clock } from '#core';
import { BudgetMonitor } from '../../budget/index.js';
import { type Campaign, MembershipReader } from '../../campaign/index.js';
import { type Action, type Reason, reasonsAgainst } from './rules.js';
import { SoldOutCache } from './sold-out-cache.js';

export const NO_MEMBERSHIPS: ReadonlySet<string> = new Set();

/** Gathers the facts that the rules judge, for the feed, the explanation, claims and redemptions. */
@Injectable()
export class EligibilityService {
  constructor(
    private readonly memberships: MembershipReader,
    private readonly budgets: BudgetMonitor,
    private readonly soldOut: SoldOutCache,
    private readonly clock: Clock,
  ) {}

  /** Reads what it needs from the stores. `atMs` moves only the schedule. */
  async check(action: Action, campaign: Campaign, userId: string, atMs?: number): Promise<Reason[]> {
    // Only the schedule can block a redemption.
    if (action === 'redeem') return this.judge(action, campaign, NO_MEMBERSHIPS, atMs);
    await this.budgets.refreshIfUnseen(campaign);
    const memberships = campaign.targeted ? await this.memberships.of(userId) : NO_MEMBERSHIPS;
    return this.judge(action, campaign, memberships, atMs);
  }

  /** From memory alone. */
  judge(
    action: Action,
    campaign: Campaign,
    memberships: ReadonlySet<string>,
    atMs?: number,
    nowMs: number = this.clock.now(),
  ): Reason[] {
    return reasonsAgainst(action, campaign, {
      atMs: atMs ?? nowMs,
      memberships,
      shortages: this.budgets.shortages(campaign, nowMs),
      soldOut: this.soldOut.has(campaign),
    });
  }
}
