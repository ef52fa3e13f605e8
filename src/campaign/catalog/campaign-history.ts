import { Injectable } from '@nestjs/common';
import { Entity, type EntityManager, MoreThan } from 'typeorm';
import { IntegerColumn, JsonColumn, Sql, TextColumn } from '#sql';
import type { Campaign } from './campaign-row.js';

/** A campaign as it was until an edit replaced it. */
@Entity('campaign_editions')
export class CampaignEditionRow {
  @TextColumn(64, { primary: true }) campaignId!: string;
  @IntegerColumn({ primary: true }) edition!: number;
  @IntegerColumn() replacedAt!: number;
  @JsonColumn() campaign!: Campaign;
}

/** Called in the transaction of each edit. */
export async function recordEdition(db: EntityManager, replaced: Campaign, nowMs: number): Promise<void> {
  await db.insert(CampaignEditionRow, {
    campaignId: replaced.id,
    edition: replaced.edition,
    replacedAt: nowMs,
    campaign: replaced,
  });
}

@Injectable()
export class CampaignHistory {
  constructor(private readonly sql: Sql) {}

  /** The fields that edits set, as they were at that instant. Those that imports set may be newer. */
  async at(campaign: Campaign, instantMs: number): Promise<Campaign> {
    const replaced = await this.sql.run((db) =>
      db.findOne(CampaignEditionRow, {
        where: { campaignId: campaign.id, replacedAt: MoreThan(instantMs) },
        order: { edition: 'ASC' },
      }),
    );
    return replaced?.campaign ?? campaign;
  }

  /** Asks SQL only if the content has changed since. */
  async contentAt(campaign: Campaign, instantMs: number): Promise<object | null> {
    return ((campaign.contentChangedAt ?? 0) > instantMs ? await this.at(campaign, instantMs) : campaign)
      .content;
  }
}
