import { Injectable } from '@nestjs/common';
import type { Counter } from 'prom-client';
import { Metrics, waitAtMost, withDeadline } from '#runtime';
import { BudgetMonitor } from '../../budget/index.js';
import {
  type Campaign,
  CampaignSnapshot,
  StoredMemberships,
  MembershipReader,
  type UserPartition,
} from '../../campaign/index.js';
import { EMPTY_PARTITION, EligibilityService, type Occasion } from '../eligibility/eligibility.service.js';
import { type Reason, firstReasonAgainst } from '../eligibility/rules.js';
import { candidatesFor } from './candidates.js';
import type { FeedQuery } from './feed-schemas.js';
import { drawCampaigns } from './rotation.js';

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
    private readonly lists: StoredMemberships,
    private readonly budgets: BudgetMonitor,
    private readonly eligibility: EligibilityService,
    metrics: Metrics,
  ) {
    this.degradedFeeds = metrics.counter('feed_degraded_total', "Feeds answered without the user's rows.");
  }

  async of(userId: string, query: FeedQuery): Promise<UserFeed> {
    const { at, limit } = query;
    const live = this.snapshot.live(at);
    const needsRows = live.anyPersonal || (this.eligibility.hasOptOuts && live.campaigns.length > 0);
    let user = needsRows ? await this.partitionInTime(userId) : EMPTY_PARTITION;
    if (at !== undefined && user !== undefined)
      user = await this.lists.withClearedLists(user, userId, live.campaigns).catch(() => undefined);
    const degraded = user === undefined;
    if (degraded) this.degradedFeeds.inc();
    // Only the budgets of campaigns that are live now are monitored.
    if (at !== undefined && !degraded) await waitAtMost(this.budgets.refresh(live.campaigns), DEADLINE_MS);
    const facts = this.eligibility.factsAbout(user, query);
    const candidates = candidatesFor(live, user?.memberships ?? []);
    const isShown = (campaign: Campaign): boolean =>
      firstReasonAgainst('show', campaign, facts) === undefined;
    const campaigns =
      limit === undefined
        ? candidates.filter(isShown)
        : drawCampaigns(candidates, Math.random).filter(isShown).take(limit).toArray();
    return { campaigns, degraded };
  }

  async explain(campaignId: string, userId: string, occasion: Occasion): Promise<Reason[]> {
    const campaign = await this.snapshot.require(campaignId);
    await this.budgets.refresh([campaign]);
    return this.eligibility.check('show', campaign, userId, occasion);
  }

  private async partitionInTime(userId: string): Promise<UserPartition | undefined> {
    if (this.overdueQueries >= MAX_OVERDUE_QUERIES) return undefined;
    const query = this.memberships.partitionOf(userId).catch(() => undefined);
    return withDeadline(query, DEADLINE_MS, () => {
      this.overdueQueries++;
      void query.then(() => this.overdueQueries--);
      return undefined;
    });
  }
}
