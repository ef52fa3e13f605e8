import { Injectable } from '@nestjs/common';
import { Clock, DAY_MS, invalidField } from '#core';
import {
  CampaignEditions,
  CampaignService,
  StoredMemberships,
  segmentListId,
  stateAt,
} from '../../campaign/index.js';
import { REASONS } from '../eligibility/rules.js';
import type { Explanation } from '../feed/feed-schemas.js';
import { judgePast } from './past-verdict.js';
import { PAST_KEPT_DAYS, ShortageLog } from './shortage-log.js';

/** Allows for a caller whose clock is ahead. */
const FUTURE_MARGIN_MS = 5000;

/** Explains why a user saw a campaign or not at an earlier instant, from its fields, lists, budget and stock as they were. */
@Injectable()
export class PastExplanationService {
  constructor(
    private readonly campaigns: CampaignService,
    private readonly editions: CampaignEditions,
    private readonly lists: StoredMemberships,
    private readonly shortages: ShortageLog,
    private readonly clock: Clock,
  ) {}

  async explain(
    campaignId: string,
    userId: string,
    atMs: number,
    placement: string | undefined,
  ): Promise<Explanation> {
    const now = this.clock.now();
    if (atMs > now + FUTURE_MARGIN_MS)
      throw invalidField('asOf', 'must not be in the future: use at for that');
    if (atMs < now - PAST_KEPT_DAYS * DAY_MS)
      throw invalidField('asOf', `must be within the last ${PAST_KEPT_DAYS} days`);
    const current = await this.campaigns.get(campaignId);
    if (atMs < current.createdAt) return { visible: false, reasons: ['not_created'], unknown: [] };
    const { campaign, isRecorded } = await this.editions.at(current, atMs);
    if (!isRecorded) {
      // The editions that are not on record are from before there were reviews or advertisers' caps.
      const unknown = REASONS.filter(
        (reason) => !['archived', 'not_approved', 'advertiser_budget_exhausted'].includes(reason),
      );
      return (current.archivedAt ?? Infinity) <= atMs
        ? { visible: false, reasons: ['archived'], unknown }
        : { visible: null, reasons: [], unknown };
    }
    const { include = [], exclude = [] } = campaign.segments ?? {};
    const optOuts = await this.lists.optOutsAt(atMs);
    const listIds = [
      ...(campaign.targeted ? [campaignId] : []),
      ...[...include, ...exclude, ...optOuts].map(segmentListId),
    ];
    const [lists, state] = await Promise.all([
      this.lists.membershipsAt(userId, listIds, atMs),
      stateAt(campaign, atMs) === 'live' ? this.shortages.stateAt(campaign, atMs) : undefined,
    ]);
    const { hasRedemptions } = current;
    const { reasons, unknown } = judgePast(
      { ...campaign, hasRedemptions },
      { ...lists, atMs, placement, optOuts, state },
    );
    return { visible: reasons.length === 0, reasons, unknown };
  }
}
