import { Injectable } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Clock } from '#core';
import { Metrics, waitAtMost, withDeadline } from '#platform';
import { BudgetWatch } from '../../budget/index.js';
import { type Campaign, CampaignSnapshot, Memberships, scheduleReasons } from '../../campaign/index.js';
import { StockLevels } from '../stock/stock-levels.js';
import type { Reason } from './feed-schemas.js';

/** An app is waiting to draw a screen, and the untargeted campaigns now are worth more than all of them later. */
const DEADLINE_MS = 500;
/** During an outage, more Queries than this would only queue for sockets that are not coming back. */
const MAX_OVERDUE_QUERIES = 64;

export interface UserFeed {
  readonly campaigns: readonly Campaign[];
  readonly degraded: boolean;
}

/** Joins the schedules and audiences with what is known of budgets and stock. */
@Injectable()
export class Feed {
  private readonly degradedFeeds: Counter;
  private overdueQueries = 0;

  constructor(
    private readonly snapshot: CampaignSnapshot,
    private readonly memberships: Memberships,
    private readonly budgets: BudgetWatch,
    private readonly stock: StockLevels,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    this.degradedFeeds = metrics.counter(
      'feed_degraded_total',
      'Feeds answered without the targeted campaigns.',
    );
  }

  /** `atMs` moves only the schedules: audiences, budgets and stock are today's. */
  async of(userId: string, atMs?: number): Promise<UserFeed> {
    const { campaigns: live, anyTargeted } = this.snapshot.live(atMs);
    const memberships = anyTargeted ? await this.membershipsInTime(userId) : undefined;
    const degraded = anyTargeted && memberships === undefined;
    if (degraded) this.degradedFeeds.inc();
    const reaching = live.filter(({ id, targeted }) => !targeted || memberships?.has(id));
    // Only the budgets of campaigns that are live now are watched.
    if (atMs !== undefined && !degraded) {
      await waitAtMost(this.budgets.look(reaching), DEADLINE_MS);
    }
    const now = this.clock.now();
    const available = (campaign: Campaign): boolean =>
      this.budgets.shortages(campaign, now).length === 0 && !this.stock.isSoldOut(campaign);
    return { campaigns: reaching.filter(available), degraded };
  }

  async explain(campaignId: string, userId: string, atMs?: number): Promise<Reason[]> {
    const campaign = await this.snapshot.require(campaignId);
    await this.budgets.look([campaign]);
    return this.reasonsAgainst(campaign, userId, atMs);
  }

  /** Everything that keeps the campaign out of the user's feed. */
  async reasonsAgainst(campaign: Campaign, userId: string, atMs?: number): Promise<Reason[]> {
    await this.budgets.lookIfUnseen(campaign);
    const reached = !campaign.targeted || (await this.memberships.of(userId)).has(campaign.id);
    const now = this.clock.now();
    return [
      ...scheduleReasons(campaign, atMs ?? now),
      ...(reached ? [] : (['not_in_audience'] as const)),
      ...this.budgets.shortages(campaign, now),
      ...(this.stock.isSoldOut(campaign) ? (['sold_out'] as const) : []),
    ];
  }

  private async membershipsInTime(userId: string): Promise<Set<string> | undefined> {
    if (this.overdueQueries >= MAX_OVERDUE_QUERIES) return undefined;
    const query = this.memberships.of(userId).catch(() => undefined);
    return withDeadline(query, DEADLINE_MS, () => {
      this.overdueQueries++;
      void query.then(() => this.overdueQueries--);
      return undefined;
    });
  }
}
