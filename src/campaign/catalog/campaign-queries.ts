import type { EntityManager } from 'typeorm';
import { type Campaign, CampaignRow } from './campaign-row.js';

/** Whom a campaign is billed to, and by which calendar. */
export type BillingTerms = Pick<Campaign, 'id' | 'advertiserId' | 'timeZone' | 'carriedDay'>;

export async function findCampaign(db: EntityManager, id: string): Promise<Campaign | undefined> {
  return (await db.findOneBy(CampaignRow, { id })) ?? undefined;
}

/** Of every campaign, archived ones too. */
export function allBillingTerms(db: EntityManager): Promise<BillingTerms[]> {
  return db.find(CampaignRow, { select: { id: true, advertiserId: true, timeZone: true, carriedDay: true } });
}
