import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Clock, ProblemType } from '#core';
import { assertEtag } from '#http';
import { Sql, nextValue } from '#sql';
import { differences, recordChange } from '../../audit/index.js';
import { refuseUnknownSegments } from '../segments/segment-queries.js';
import { recordEdition } from './campaign-editions.js';
import { CampaignHooks } from './campaign-hooks.js';
import { findCampaign } from './campaign-queries.js';
import { CAMPAIGN_REVISIONS, type Campaign, CampaignRow } from './campaign-row.js';
import { type CampaignChanges, presentCampaign } from './campaign-schemas.js';
import { CampaignSnapshot, noSuchCampaign } from './campaign-snapshot.js';
import { applyChanges, carryDay } from './edits.js';

export const ARCHIVED = new ProblemType(409, 'archived', 'The campaign is archived');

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
    actor: string,
    id: string,
    changes: CampaignChanges,
    ifMatch: string | undefined,
  ): Promise<Campaign> {
    await this.hooks.run('beforeEdit', { campaign: await this.finishCopy(await this.get(id)), changes });
    const changed = await this.edit(actor, id, ifMatch, (campaign) => {
      refuseArchived(campaign);
      const now = this.clock.now();
      const edited = carryDay(campaign, applyChanges(campaign, changes, now), now);
      return isDeepStrictEqual(presentCampaign(edited, now), presentCampaign(campaign, now))
        ? campaign
        : edited;
    });
    await this.hooks.run('afterEdit', { campaign: changed, changes });
    return changed;
  }

  async archive(actor: string, id: string, ifMatch: string | undefined): Promise<void> {
    await this.edit(actor, id, ifMatch, (campaign) =>
      campaign.archivedAt === null
        ? { ...applyChanges(campaign, {}, this.clock.now()), archivedAt: this.clock.now() }
        : campaign,
    );
  }

  /** It is no edit: the ETag and the change log stay as they are. */
  async noteRedemption(id: string): Promise<void> {
    const noted = await this.sql.transaction((db) =>
      reviseCampaign(db, id, (current) => {
        if (current === undefined) throw noSuchCampaign(id);
        return { ...current, hasRedemptions: true };
      }),
    );
    await this.snapshot.put(noted);
  }

  /** Every edit comes through here first, so that a copy cannot be published without its caps. */
  async finishCopy(copy: Campaign): Promise<Campaign> {
    if (copy.copyingFrom === null || copy.archivedAt !== null) return copy;
    await this.hooks.fillCopy({ source: await this.get(copy.copyingFrom), copy });
    const finished = await this.sql.transaction((db) =>
      reviseCampaign(db, copy.id, (current = copy) => ({ ...current, copyingFrom: null })),
    );
    await this.snapshot.put(finished);
    return finished;
  }

  private async edit(
    actor: string,
    id: string,
    ifMatch: string | undefined,
    revise: (current: Campaign) => Campaign,
  ): Promise<Campaign> {
    const campaign = await this.sql.transaction(async (db) => {
      let before!: Campaign;
      const after = await reviseCampaign(db, id, (current) => {
        if (current === undefined) throw noSuchCampaign(id);
        assertEtag(current.edition, ifMatch);
        before = current;
        return revise(current);
      });
      if (before.edition === after.edition) return after;
      const at = after.editedAt ?? this.clock.now();
      await recordEdition(db, before, at);
      await recordChange(db, {
        at,
        actor,
        campaignId: id,
        action: after.archivedAt === null ? 'campaign.change' : 'campaign.archive',
        ...differences(presentCampaign(before, at), presentCampaign(after, at)),
      });
      return after;
    });
    await this.snapshot.put(campaign);
    return campaign;
  }
}
