import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import type { EntityManager } from 'typeorm';
import { Clock, foldForSearch } from '#core';
import { type Page, toPage } from '#http';
import { waitAtMost } from '#runtime';
import { Sql } from '#sql';
import { CampaignHooks } from './campaign-hooks.js';
import { placementsInUse } from './campaign-queries.js';
import { type Campaign, CampaignRow } from './campaign-row.js';
import type { CampaignListQuery, ListedCampaign, Usage } from './listing-schemas.js';
import { type Author, shownTo } from './self-service.js';
import type { CampaignState } from './schedule.js';

const USAGES_AT_ONCE = 8;
const USAGE_DEADLINE_MS = 3000;

const PUBLISHED = 'c.archivedAt IS NULL AND c.published = 1';
const NOT_ENDED = `${PUBLISHED} AND (c.endAt IS NULL OR c.endAt > :now)`;
const STATE_CONDITIONS: Record<CampaignState, string> = {
  archived: 'c.archivedAt IS NOT NULL',
  unpublished: 'c.archivedAt IS NULL AND c.published = 0',
  not_approved: `${NOT_ENDED} AND c.review <> 'approved'`,
  scheduled: `${NOT_ENDED} AND c.review = 'approved' AND c.beginAt > :now`,
  live: `${NOT_ENDED} AND c.review = 'approved' AND c.beginAt <= :now`,
  ended: `${PUBLISHED} AND c.endAt <= :now`,
};

/** Reads one campaign more than the page holds, which tells whether there is a next page. */
function findCampaigns(
  db: EntityManager,
  { state, review, advertiserId, q = '', order, limit, cursor }: CampaignListQuery,
  now: number,
): Promise<Campaign[]> {
  const query = db
    .createQueryBuilder(CampaignRow, 'c')
    .where(state === undefined ? 'c.archivedAt IS NULL' : STATE_CONDITIONS[state], { now });
  if (review !== undefined) query.andWhere({ review });
  if (advertiserId !== undefined) query.andWhere({ advertiserId });
  const words = new Set(foldForSearch(q).match(/\S+/g));
  for (const [index, word] of [...words].entries())
    query.andWhere(`INSTR(c.searchText, :word${index}) > 0`, { [`word${index}`]: word });
  if (typeof cursor === 'string') query.andWhere('c.id > :cursor', { cursor });
  else if (cursor !== undefined)
    query.andWhere('(c.createdAt < :createdAt OR (c.createdAt = :createdAt AND c.id > :id))', cursor);
  if (order === 'newest') query.orderBy('c.createdAt', 'DESC');
  return query
    .addOrderBy('c.id')
    .limit(limit + 1)
    .getMany();
}

@Injectable()
export class CampaignLister {
  constructor(
    private readonly sql: Sql,
    private readonly hooks: CampaignHooks,
    private readonly clock: Clock,
  ) {}

  async list(author: Author, query: CampaignListQuery): Promise<Page<ListedCampaign>> {
    const { order, include, limit } = query;
    const now = this.clock.now();
    const rows = await this.sql.run((db) => findCampaigns(db, query, now));
    // Before they are presented, since reading a budget or stock also brings `delivery` up to date.
    const usages = include === 'usage' ? await this.readUsages(rows.slice(0, limit)) : undefined;
    await this.hooks.beforeShow(rows);
    return toPage(
      rows,
      limit,
      ({ id, createdAt }) => (order === 'newest' ? { createdAt, id } : id),
      (row) => ({
        ...shownTo(author, this.hooks.present(row, now)),
        ...(usages && { usage: usages.get(row.id) ?? null }),
      }),
    );
  }

  placements(advertiserId: string | undefined): Promise<string[]> {
    return this.sql.run((db) => placementsInUse(db, advertiserId));
  }

  /** Gives the usages that can be read in time, since campaigns must be found and paused while DynamoDB is down. */
  private async readUsages(campaigns: readonly Campaign[]): Promise<Map<string, Usage>> {
    const usages = new Map<string, Usage>();
    const inTurn = pLimit(USAGES_AT_ONCE);
    const reads = campaigns.map((campaign) =>
      inTurn(async () => usages.set(campaign.id, await this.hooks.usageOf(campaign))),
    );
    await waitAtMost(Promise.allSettled(reads), USAGE_DEADLINE_MS);
    inTurn.clearQueue();
    return usages;
  }
}
