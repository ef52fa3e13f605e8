import { type EntityManager, In } from 'typeorm';
import { type Campaign, CampaignRow } from './campaign-row.js';

/** Whom a campaign is billed to, and by which calendar. */
export type BillingTerms = Pick<Campaign, 'id' | 'advertiserId' | 'timeZone' | 'carriedDay'>;

export async function findCampaign(db: EntityManager, id: string): Promise<Campaign | undefined> {
  return (await db.findOneBy(CampaignRow, { id })) ?? undefined;
}

/** The terms of every campaign, archived ones too. */
export function allBillingTerms(db: EntityManager): Promise<BillingTerms[]> {
  return db.find(CampaignRow, { select: { id: true, advertiserId: true, timeZone: true, carriedDay: true } });
}

/** The ids of these advertisers' campaigns, archived ones too. */
export async function campaignIdsOf(db: EntityManager, advertiserIds: readonly string[]): Promise<string[]> {
  const rows = await db.find(CampaignRow, {
    select: { id: true },
    where: { advertiserId: In(advertiserIds) },
  });
  return rows.map(({ id }) => id);
}
