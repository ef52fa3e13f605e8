import { Injectable } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Clock } from '#core';
import { Metrics, waitAtMost, withDeadline } from '#runtime';
import { BudgetMonitor } from '../../budget/index.js';
import { type Campaign, CampaignSnapshot, MembershipReader } from '../../campaign/index.js';
import { EligibilityService, NO_MEMBERSHIPS } from '../eligibility/eligibility.service.js';
import type { Reason } from '../eligibility/rules.js';

/** An app is waiting to draw a screen, and the untargeted campaigns now are worth more than all of them later. */
const DEADLINE_MS = 500;
/** During an outage, more Queries than this would only queue for sockets that are not coming back. */
const MAX_OVERDUE_QUERIES = 64;

export interface UserFeed {
  readonly campaigns: readonly Campaign[];
  readonly degraded: boolean;
}

/** The live campaigns that no rule keeps from a user, found with at most one DynamoDB Query. */
@Injectable()
export class FeedService {
  private readonly degradedFeeds: Counter;
  private overdueQueries = 0;

  constructor(
    private readonly snapshot: CampaignSnapshot,
    private readonly memberships: MembershipReader,
    private readonly budgets: BudgetMonitor,
    private readonly eligibility: EligibilityService,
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
    // Only the budgets of campaigns that are live now are monitored.
    if (atMs !== undefined && !degraded) await waitAtMost(this.budgets.refresh(live), DEADLINE_MS);
    const now = this.clock.now();
    const isShown = (campaign: Campaign): boolean =>
      this.eligibility.judge('show', campaign, memberships ?? NO_MEMBERSHIPS, atMs, now).length === 0;
    return { campaigns: live.filter(isShown), degraded };
  }

  async explain(campaignId: string, userId: string, atMs?: number): Promise<Reason[]> {
    const campaign = await this.snapshot.require(campaignId);
    await this.budgets.refresh([campaign]);
    return this.eligibility.check('show', campaign, userId, atMs);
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
