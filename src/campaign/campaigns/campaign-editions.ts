import { Injectable } from '@nestjs/common';
import { Entity, type EntityManager, type FindOptionsWhere, IsNull, MoreThan, Not } from 'typeorm';
import { IntegerColumn, JsonColumn, Sql, TextColumn } from '#sql';
import type { Campaign } from './campaign-row.js';

/** A campaign as it was until an edit replaced it. */
@Entity('campaign_editions')
export class CampaignEditionRow {
  @TextColumn(64, { primary: true }) campaignId!: string;
  @IntegerColumn({ primary: true }) edition!: number;
  @IntegerColumn() replacedAt!: number;
  /** Null for the editions from before they were recorded. */
  @JsonColumn({ nullable: true }) campaign!: Campaign | null;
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
export class CampaignEditions {
  constructor(private readonly sql: Sql) {}

  /** The fields that edits set, as they were at that instant. Those that imports set may be newer. Undefined if there is no record. */
  async at(campaign: Campaign, instantMs: number): Promise<Campaign | undefined> {
    const replaced = await this.firstReplacedAfter(campaign, instantMs);
    return replaced === null ? campaign : (replaced.campaign ?? undefined);
  }

  /** Asks SQL only if the content has changed since. Where there is no record, it gives the oldest content known. */
  async contentAt(campaign: Campaign, instantMs: number): Promise<object | null> {
    if ((campaign.contentChangedAt ?? 0) <= instantMs) return campaign.content;
    const replaced = await this.firstReplacedAfter(campaign, instantMs, { campaign: Not(IsNull()) });
    return (replaced?.campaign ?? campaign).content;
  }

  private firstReplacedAfter(
    { id }: Campaign,
    instantMs: number,
    condition: FindOptionsWhere<CampaignEditionRow> = {},
  ): Promise<CampaignEditionRow | null> {
    return this.sql.run((db) =>
      db.findOne(CampaignEditionRow, {
        where: { campaignId: id, replacedAt: MoreThan(instantMs), ...condition },
        order: { edition: 'ASC' },
      }),
    );
  }
}
