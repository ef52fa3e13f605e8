import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Clock, MICROS_PER_UNIT } from '#core';
import { Metrics, Settings, TaskRunner, waitAtMost } from '#runtime';
import { type Campaign, CampaignSnapshot } from '../campaign/index.js';
import { Accounts } from './lease/accounts.js';
import { leasesOf } from './lease/budget.js';
import { DynamoBudgetStore } from './lease/dynamo-budget-store.js';
import type { Shortage } from './lease/limits.js';

const FIRST_REFRESH_MS = 2000;

/** Knows from memory which campaigns are out of money, by looking at the live ones twice an interval. */
@Injectable()
export class BudgetMonitor implements OnApplicationBootstrap {
  constructor(
    private readonly accounts: Accounts,
    private readonly store: DynamoBudgetStore,
    private readonly snapshot: CampaignSnapshot,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    metrics.observedGauge(
      'unconfirmed_money',
      'Money of live campaigns that is leased to silent instances.',
      () => this.unconfirmedUnits(),
    );
  }

  async onApplicationBootstrap(): Promise<void> {
    if (!this.settings.servesApi) return;
    const schedule = { name: 'watch-budgets', intervalMs: this.settings.flushMs / 2 };
    const firstRefresh = this.tasks.every(schedule, async () => {
      const { campaigns } = this.snapshot.live();
      const live = new Set(campaigns.map(({ id }) => id));
      this.accounts.keepOnly((id) => live.has(id));
      await this.refresh(campaigns);
    });
    // Otherwise the first feeds after a start would show exhausted campaigns.
    await waitAtMost(firstRefresh.ended, FIRST_REFRESH_MS);
  }

  shortages(campaign: Campaign, nowMs: number): Shortage[] {
    return this.accounts.of(campaign.id).shortages(campaign, nowMs);
  }

  async refresh(campaigns: readonly Campaign[]): Promise<void> {
    for (const [id, budget] of await this.store.readEventually(campaigns.map((campaign) => campaign.id))) {
      this.accounts.of(id).observe(budget);
    }
  }

  /** For a campaign that has only just become live, which may have used up its money before. */
  async refreshIfUnseen(campaign: Campaign): Promise<void> {
    if (this.accounts.of(campaign.id).budget === undefined) await this.refresh([campaign]);
  }

  /** A float, since Prometheus has nothing else. No account is kept in it. */
  private unconfirmedUnits(): number {
    const now = this.clock.now();
    const micros = this.accounts
      .all()
      .reduce((sum, { budget }) => sum + (budget ? leasesOf(budget, now).unconfirmed : 0n), 0n);
    return Number(micros) / Number(MICROS_PER_UNIT);
  }
}
