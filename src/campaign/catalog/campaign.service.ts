import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { Clock, ProblemType } from '#core';
import { type Page, assertEtag, toPage } from '#http';
import { Settings } from '#runtime';
import { Sql, nextValue } from '#sql';
import { CampaignHooks } from './campaign-hooks.js';
import { type Campaign, CampaignRow } from './campaign-row.js';
import {
  type CampaignAnswer,
  type CampaignChanges,
  type CampaignListQuery,
  type NewCampaign,
  presentCampaign,
} from './campaign-schemas.js';
import { CampaignSnapshot, noSuchCampaign } from './campaign-snapshot.js';
import { applyChanges, blankCampaign, carryDay, foldForSearch } from './edits.js';
import type { CampaignState } from './schedule.js';

export const ALREADY_EXISTS = new ProblemType(409, 'already_exists', 'The id is taken');
export const ARCHIVED = new ProblemType(409, 'archived', 'The campaign is archived');

const PUBLISHED = 'c.archivedAt IS NULL AND c.published = 1';
const STATE_CONDITIONS: Record<CampaignState, string> = {
  archived: 'c.archivedAt IS NOT NULL',
  unpublished: 'c.archivedAt IS NULL AND c.published = 0',
  scheduled: `${PUBLISHED} AND c.beginAt > :now`,
  live: `${PUBLISHED} AND c.beginAt <= :now AND (c.endAt IS NULL OR c.endAt > :now)`,
  ended: `${PUBLISHED} AND c.endAt <= :now`,
};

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
  const revision = await nextValue(db, 'campaigns');
  const current = (await db.findOneBy(CampaignRow, { id })) ?? undefined;
  const next = { ...revise(current), revision };
  await (current === undefined ? db.insert(CampaignRow, next) : db.update(CampaignRow, { id }, next));
  return next;
}

@Injectable()
export class CampaignService {
  constructor(
    private readonly sql: Sql,
    private readonly snapshot: CampaignSnapshot,
    private readonly hooks: CampaignHooks,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  create({ id = randomUUID(), ...fields }: NewCampaign): Promise<Campaign> {
    const now = this.clock.now();
    const campaign = applyChanges(blankCampaign(id, this.settings.timeZone, now), fields, now);
    return this.write(id, (current) => {
      if (current !== undefined)
        throw ALREADY_EXISTS.because(`There is or was a campaign "${id}". Ids are never reused.`);
      return campaign;
    });
  }

  /** From SQL, so that it shows what any instance has just written. */
  async get(id: string): Promise<Campaign> {
    const campaign = await this.sql.run((db) => db.findOneBy(CampaignRow, { id }));
    if (campaign === null) throw noSuchCampaign(id);
    this.snapshot.put(campaign);
    return campaign;
  }

  async list({ state, q, limit, cursor = '' }: CampaignListQuery): Promise<Page<CampaignAnswer>> {
    const now = this.clock.now();
    const rows = await this.sql.run((db) =>
      db
        .createQueryBuilder(CampaignRow, 'c')
        .where('c.id > :cursor AND INSTR(c.searchText, :part) > 0', {
          cursor,
          part: foldForSearch(q ?? ''),
          now,
        })
        .andWhere(state === undefined ? 'c.archivedAt IS NULL' : STATE_CONDITIONS[state])
        .orderBy('c.id')
        .limit(limit + 1)
        .getMany(),
    );
    return toPage(
      rows,
      limit,
      ({ id }) => id,
      (row) => presentCampaign(row, now),
    );
  }

  async change(id: string, changes: CampaignChanges, ifMatch: string | undefined): Promise<Campaign> {
    await this.hooks.run('beforeEdit', { campaign: await this.get(id), changes });
    const changed = await this.edit(id, ifMatch, (campaign) => {
      refuseArchived(campaign);
      const now = this.clock.now();
      return carryDay(campaign, applyChanges(campaign, changes, now), now);
    });
    await this.hooks.run('afterEdit', { campaign: changed, changes });
    return changed;
  }

  async archive(id: string, ifMatch: string | undefined): Promise<void> {
    await this.edit(id, ifMatch, (campaign) =>
      campaign.archivedAt === null
        ? { ...applyChanges(campaign, {}, this.clock.now()), archivedAt: this.clock.now() }
        : campaign,
    );
  }

  private edit(
    id: string,
    ifMatch: string | undefined,
    revise: (current: Campaign) => Campaign,
  ): Promise<Campaign> {
    return this.write(id, (current) => {
      if (current === undefined) throw noSuchCampaign(id);
      assertEtag(current.edition, ifMatch);
      return revise(current);
    });
  }

  private async write(id: string, revise: (current: Campaign | undefined) => Campaign): Promise<Campaign> {
    const campaign = await this.sql.transaction((db) => reviseCampaign(db, id, revise));
    this.snapshot.put(campaign);
    return campaign;
  }
}
