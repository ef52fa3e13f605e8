import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Clock, calendarDay } from '#core';
import { BudgetMonitor, type Shortage } from '../../budget/index.js';
import {
  type Campaign,
  type CampaignHook,
  CampaignHooks,
  StoredMemberships,
  MembershipReader,
  ReachCheck,
  SegmentSnapshot,
  type UserPartition,
  isPersonal,
  stateAt,
} from '../../campaign/index.js';
import {
  type Action,
  type EligibilityFacts,
  type Reason,
  firstReasonAgainst,
  likeliestUser,
  reasonsAgainst,
} from './rules.js';
import { SoldOutCache } from './sold-out-cache.js';

/** Stands for any user where no campaign is personal. */
export const EMPTY_PARTITION: UserPartition = {
  memberships: new Set(),
  impressions: new Map(),
  redeemed: [],
};

export interface Occasion {
  /** Moves schedules, hours and the periods of frequency caps. Lists, total caps and stock stay today's. */
  readonly at?: number | undefined;
  readonly placement?: string | undefined;
}

/** Gathers the facts that the rules judge, for the feed, the explanation, claims, redemptions and `delivery`. */
@Injectable()
export class EligibilityService implements CampaignHook, OnModuleInit {
  constructor(
    private readonly memberships: MembershipReader,
    private readonly lists: StoredMemberships,
    private readonly segments: SegmentSnapshot,
    private readonly reach: ReachCheck,
    private readonly budgets: BudgetMonitor,
    private readonly soldOut: SoldOutCache,
    private readonly hooks: CampaignHooks,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.hooks.register(this);
  }

  /** With any, every campaign is kept from some users. */
  get hasOptOuts(): boolean {
    return this.segments.optOuts.length > 0;
  }

  whyNotServing(campaign: Campaign, nowMs: number): Reason | undefined {
    const { hasMembers, optOuts } = this.segments;
    const user = likeliestUser(campaign, (id) => hasMembers(id) && !optOuts.includes(id));
    const reason = firstReasonAgainst('show', campaign, this.factsAbout(user, {}, nowMs));
    return reason ?? (this.reach.excludesEveryone(campaign) ? 'excluded' : undefined);
  }

  beforeShow(campaign: Campaign): Promise<void> {
    return this.reach.check(campaign);
  }

  /** Reads what it needs from the stores. */
  async check(
    action: Action,
    campaign: Campaign,
    userId: string,
    occasion: Occasion = {},
  ): Promise<Reason[]> {
    // Only the schedule can block a redemption.
    if (action === 'redeem')
      return reasonsAgainst(action, campaign, this.factsAbout(EMPTY_PARTITION, occasion));
    await this.budgets.refreshIfUnseen(campaign);
    let user =
      isPersonal(campaign) || this.hasOptOuts ? await this.memberships.partitionOf(userId) : EMPTY_PARTITION;
    // A claim after the end fails whatever the list says, and must stay cheap.
    if (action === 'show' || stateAt(campaign, this.clock.now()) === 'live')
      user = await this.lists.withClearedLists(user, userId, [campaign]);
    return reasonsAgainst(action, campaign, this.factsAbout(user, occasion));
  }

  /** From memory alone. */
  factsAbout(
    user: UserPartition | undefined,
    { at, placement }: Occasion,
    nowMs: number = this.clock.now(),
  ): EligibilityFacts {
    // Several rules ask about one campaign in a row.
    let last: { readonly campaign: Campaign; readonly shortages: Shortage[] } | undefined;
    return {
      atMs: at ?? nowMs,
      placement,
      optOuts: this.segments.optOuts,
      user,
      shortagesOf: (campaign) => {
        if (last?.campaign !== campaign)
          last = { campaign, shortages: this.shortagesAt(campaign, at, nowMs) };
        return last.shortages;
      },
      isSoldOut: (campaign) => this.soldOut.has(campaign),
    };
  }

  /** Another day has a daily cap and a pace of its own. */
  private shortagesAt(campaign: Campaign, at: number | undefined, nowMs: number): Shortage[] {
    const shortages = this.budgets.shortages(campaign, nowMs);
    if (at === undefined || shortages.length === 0) return shortages;
    const isToday = calendarDay(campaign, at).date === calendarDay(campaign, nowMs).date;
    return isToday
      ? shortages
      : shortages.filter((shortage) => shortage !== 'daily_budget_exhausted' && shortage !== 'paced');
  }
}
