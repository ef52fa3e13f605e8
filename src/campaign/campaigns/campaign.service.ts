import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Clock, ProblemType, UNAVAILABLE } from '#core';
import { assertEtag } from '#http';
import { Sql, nextValue } from '#sql';
import { ensureAdvertiser } from '../../advertisers/index.js';
import { type Change, differences, recordChange } from '../../audit/index.js';
import { refuseUnknownSegments } from '../segments/segment-queries.js';
import { CampaignEditions, recordEdition } from './campaign-editions.js';
import { CampaignHooks } from './campaign-hooks.js';
import { findCampaign } from './campaign-queries.js';
import { CAMPAIGN_REVISIONS, type Campaign, CampaignRow } from './campaign-row.js';
import {
  type CampaignChanges,
  type Decision,
  type UnreviewedChanges,
  presentCampaign,
} from './campaign-schemas.js';
import { CampaignSnapshot, noSuchCampaign } from './campaign-snapshot.js';
import { type Review, applyChanges, carryDay } from './edits.js';
import { type Author, isVisibleTo, refuseStaffFields, reviewAfter } from './self-service.js';

export const ARCHIVED = new ProblemType(409, 'archived', 'The campaign is archived');

export const ADVERTISER_FIXED = new ProblemType(
  409,
  'advertiser_fixed',
  'The campaign has had its first spend',
);

const REASSIGNMENT_ATTEMPTS = 5;

interface EditRequest {
  readonly author: Author;
  readonly id: string;
  readonly ifMatch: string | undefined;
  readonly action: Change['action'];
}

/** Rolls back a change of advertiser that the hooks have not allowed for this revision of the campaign. */
class UnclearedReassignment extends Error {
  constructor(readonly campaign: Campaign) {
    super('The change of advertiser has not been cleared.');
  }
}

export function refuseArchived(campaign: Campaign): void {
  if (campaign.archivedAt !== null)
    throw ARCHIVED.because(`"${campaign.id}" is archived, and can no longer be changed.`);
}

/** Every write to a campaign goes through here. Taking the revision first makes writers go one at a time. */
export async function reviseCampaign(
  db: EntityManager,
  id: string,
  revise: (current: Campaign | undefined) => Campaign,
): Promise<Campaign> {
  const revision = await nextValue(db, CAMPAIGN_REVISIONS);
  const current = await findCampaign(db, id);
  const next = { ...revise(current), revision };
  if (next.segments !== null && next.segments !== current?.segments)
    await refuseUnknownSegments(db, next.segments);
  await (current === undefined ? db.insert(CampaignRow, next) : db.update(CampaignRow, { id }, next));
  return next;
}

@Injectable()
export class CampaignService {
  constructor(
    private readonly sql: Sql,
    private readonly snapshot: CampaignSnapshot,
    private readonly editions: CampaignEditions,
    private readonly hooks: CampaignHooks,
    private readonly clock: Clock,
  ) {}

  /** From SQL, so that it shows what any instance has just written. */
  async get(id: string): Promise<Campaign> {
    const campaign = await this.sql.run((db) => findCampaign(db, id));
    if (campaign === undefined) throw noSuchCampaign(id);
    await this.snapshot.put(campaign);
    return campaign;
  }

  async change(
    author: Author,
    id: string,
    changes: CampaignChanges,
    ifMatch: string | undefined,
  ): Promise<Campaign> {
    refuseStaffFields(author, changes);
    await this.hooks.run('beforeEdit', { campaign: await this.finishCopy(await this.get(id)), changes });
    const changed = await this.edit({ author, id, ifMatch, action: 'campaign.change' }, (campaign) =>
      this.apply(campaign, { ...changes, ...reviewAfter(author, campaign, changes) }),
    );
    await this.hooks.run('afterEdit', { campaign: changed, changes });
    return changed;
  }

  async review(
    author: Author,
    id: string,
    { decision, reason = null }: Decision,
    ifMatch: string | undefined,
  ): Promise<Campaign> {
    await this.finishCopy(await this.get(id));
    return this.edit({ author, id, ifMatch, action: 'campaign.review' }, (campaign) =>
      this.apply(campaign, { review: decision, reviewReason: reason }),
    );
  }

  async unreviewedChanges(campaign: Campaign): Promise<UnreviewedChanges> {
    const fieldsOf = (edition: Campaign): object => {
      const {
        state: _state,
        review: _review,
        reviewReason: _reason,
        ...fields
      } = presentCampaign(edition, 0);
      return fields;
    };
    const approved = await this.editions.lastApproved(campaign);
    return approved
      ? differences(fieldsOf(approved), fieldsOf(campaign))
      : { before: null, after: fieldsOf(campaign) };
  }

  async archive(author: Author, id: string, ifMatch: string | undefined): Promise<void> {
    await this.edit({ author, id, ifMatch, action: 'campaign.archive' }, (campaign) =>
      campaign.archivedAt === null
        ? { ...applyChanges(campaign, {}, this.clock.now()), archivedAt: this.clock.now() }
        : campaign,
    );
  }

  /** Gives it a new revision. It is no edit: the ETag and the change log stay as they are. */
  async touch(
    id: string,
    notes: Partial<Pick<Campaign, 'hasRedemptions' | 'copyingFrom'>> = {},
  ): Promise<Campaign> {
    const touched = await this.sql.transaction((db) =>
      reviseCampaign(db, id, (current) => {
        if (current === undefined) throw noSuchCampaign(id);
        return { ...current, ...notes };
      }),
    );
    await this.snapshot.put(touched);
    return touched;
  }

  /** Every edit comes through here first, so that a copy cannot be published without its caps. */
  async finishCopy(copy: Campaign): Promise<Campaign> {
    if (copy.copyingFrom === null || copy.archivedAt !== null) return copy;
    await this.hooks.fillCopy({ source: await this.get(copy.copyingFrom), copy });
    return this.touch(copy.id, { copyingFrom: null });
  }

  /** The campaign itself, if nothing changes. */
  private apply(campaign: Campaign, changes: CampaignChanges & Partial<Review>): Campaign {
    refuseArchived(campaign);
    const now = this.clock.now();
    const edited = carryDay(campaign, applyChanges(campaign, changes, now), now);
    return isDeepStrictEqual(presentCampaign(edited, now), presentCampaign(campaign, now))
      ? campaign
      : edited;
  }

  /** An edit that changes the advertiser is first tried and rolled back, so that only a valid one disturbs spend. */
  private async edit(request: EditRequest, revise: (current: Campaign) => Campaign): Promise<Campaign> {
    let clearedRevision: number | undefined;
    for (let attempt = 0; attempt < REASSIGNMENT_ATTEMPTS; attempt++) {
      try {
        const campaign = await this.sql.transaction((db) => this.store(db, request, revise, clearedRevision));
        await this.snapshot.put(campaign);
        return campaign;
      } catch (error) {
        if (!(error instanceof UnclearedReassignment)) throw error;
        await this.hooks.beforeReassignment(error.campaign);
        clearedRevision = error.campaign.revision;
      }
    }
    throw UNAVAILABLE.because('The campaign is being changed by others just now. Repeat the request.');
  }

  private async store(
    db: EntityManager,
    { author, id, ifMatch, action }: EditRequest,
    revise: (current: Campaign) => Campaign,
    clearedRevision: number | undefined,
  ): Promise<Campaign> {
    let before!: Campaign;
    const after = await reviseCampaign(db, id, (current) => {
      if (current === undefined || !isVisibleTo(author, current)) throw noSuchCampaign(id);
      assertEtag(current.edition, ifMatch);
      before = current;
      return revise(current);
    });
    if (before.edition === after.edition) return after;
    const by = { at: after.editedAt ?? this.clock.now(), actor: author.user };
    const isReassigned = after.advertiserId !== before.advertiserId;
    if (isReassigned && after.advertiserId !== null) await ensureAdvertiser(db, after.advertiserId, by);
    if (isReassigned && before.revision !== clearedRevision) throw new UnclearedReassignment(before);
    await recordEdition(db, before, by.at);
    await recordChange(db, {
      ...by,
      campaignId: id,
      // It tells of two advertisers, so neither may read it.
      advertiserId: isReassigned ? null : after.advertiserId,
      action,
      ...differences(presentCampaign(before, by.at), presentCampaign(after, by.at)),
    });
    return after;
  }
}
