import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Clock } from '#core';
import { BudgetMonitor } from '../../budget/index.js';
import {
  type Campaign,
  type CampaignHook,
  CampaignHooks,
  StoredMemberships,
  MembershipReader,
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
export const EMPTY_PARTITION: UserPartition = { memberships: new Set(), impressions: new Map() };

export interface Occasion {
  /** Moves schedules, hours and the periods of frequency caps. Lists, budgets and stock stay today's. */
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
    private readonly budgets: BudgetMonitor,
    private readonly soldOut: SoldOutCache,
    private readonly hooks: CampaignHooks,
    private readonly clock: Clock,
  ) {}

  onModuleInit(): void {
    this.hooks.register(this);
  }

  whyNotServing(campaign: Campaign, nowMs: number): Reason | undefined {
    const user = likeliestUser(campaign, this.segments.hasMembers);
    return firstReasonAgainst('show', campaign, this.factsAbout(user, {}, nowMs));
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
    let user = isPersonal(campaign) ? await this.memberships.partitionOf(userId) : EMPTY_PARTITION;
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
    return {
      atMs: at ?? nowMs,
      placement,
      user,
      shortagesOf: (campaign) => this.budgets.shortages(campaign, nowMs),
      isSoldOut: (campaign) => this.soldOut.has(campaign),
    };
  }
}
