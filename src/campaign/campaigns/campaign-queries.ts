import { type EntityManager, type FindOptionsWhere, In, IsNull, Not } from 'typeorm';
import { chunk } from '#core';
import { ROWS_PER_STATEMENT } from '#sql';
import { type Campaign, CampaignRow } from './campaign-row.js';

/** The calendar by which a campaign is billed. */
export type BillingTerms = Pick<Campaign, 'id' | 'timeZone' | 'carriedDay'>;

export async function findCampaign(db: EntityManager, id: string): Promise<Campaign | undefined> {
  return (await db.findOneBy(CampaignRow, { id })) ?? undefined;
}

/** The terms of every campaign, archived ones too. */
export function allBillingTerms(db: EntityManager): Promise<BillingTerms[]> {
  return db.find(CampaignRow, { select: { id: true, timeZone: true, carriedDay: true } });
}

/** The ids of these advertisers' campaigns, archived ones too. */
export function campaignIdsOf(db: EntityManager, advertiserIds: readonly string[]): Promise<string[]> {
  return findIds(db, [{ advertiserId: In(advertiserIds) }]);
}

/**
 * Those of them that have ever been approved. Until then an advertiser's campaign has not run, so an event that names it
 * is about something else.
 */
export function approvedCampaignIdsOf(
  db: EntityManager,
  advertiserIds: readonly string[],
): Promise<string[]> {
  const advertiserId = In(advertiserIds);
  return findIds(db, [
    { advertiserId, review: 'approved' },
    { advertiserId, approvedEdition: Not(IsNull()) },
  ]);
}

/** For those of the campaigns that have one. */
export async function advertiserIdsOf(
  db: EntityManager,
  ids: readonly string[],
): Promise<Map<string, string>> {
  return findField(db, 'advertiserId', ids, { advertiserId: Not(IsNull()) });
}

/** For those of the campaigns that exist, and are that advertiser's if one is given. */
export function campaignNames(
  db: EntityManager,
  ids: readonly string[],
  advertiserId?: string,
): Promise<Map<string, string>> {
  return findField(db, 'name', ids, advertiserId === undefined ? {} : { advertiserId });
}

/** The placements that campaigns name, archived ones aside. For an advertiser, only its own and the shop's published ones count. */
export async function placementsInUse(
  db: EntityManager,
  advertiserId: string | undefined,
): Promise<string[]> {
  const owners =
    advertiserId === undefined ? [{}] : [{ advertiserId }, { advertiserId: IsNull(), published: true }];
  const where = owners.map((owner) => ({ ...owner, archivedAt: IsNull(), placements: Not(IsNull()) }));
  const rows = await db.find(CampaignRow, { select: { id: true, placements: true }, where });
  return [...new Set(rows.flatMap(({ placements }) => placements ?? []))].sort();
}

async function findIds(db: EntityManager, where: FindOptionsWhere<CampaignRow>[]): Promise<string[]> {
  return (await db.find(CampaignRow, { select: { id: true }, where })).map(({ id }) => id);
}

/** Not whole rows, which have the campaigns' content. */
async function findField(
  db: EntityManager,
  field: 'name' | 'advertiserId',
  ids: readonly string[],
  where: FindOptionsWhere<CampaignRow>,
): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const some of chunk([...new Set(ids)], ROWS_PER_STATEMENT)) {
    const rows = await db.find(CampaignRow, {
      select: { id: true, [field]: true },
      where: { ...where, id: In(some) },
    });
    for (const row of rows) found.set(row.id, row[field] ?? '');
  }
  return found;
}
