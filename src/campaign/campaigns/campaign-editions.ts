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
  /** Null in a campaign's first row if that stands for all its editions from before they were recorded. */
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

export interface PastEdition {
  /** The fields that edits set, as they were. Those that imports set may be newer. */
  readonly campaign: Campaign;
  /** If not, `campaign` is the oldest edition on record, which is a later one. */
  readonly isRecorded: boolean;
}

/** Tells what a campaign was like at an earlier instant. */
@Injectable()
export class CampaignEditions {
  constructor(private readonly sql: Sql) {}

  async at(current: Campaign, instantMs: number): Promise<PastEdition> {
    const [first, second] = await this.sql.run((db) =>
      db.find(CampaignEditionRow, {
        where: { campaignId: current.id, replacedAt: MoreThan(instantMs) },
        order: { edition: 'ASC' },
        take: 2,
      }),
    );
    return { campaign: first?.campaign ?? second?.campaign ?? current, isRecorded: first?.campaign !== null };
  }

  /** Asks SQL only if the content has changed since. */
  async contentAt(current: Campaign, instantMs: number): Promise<object | null> {
    if ((current.contentChangedAt ?? 0) <= instantMs) return current.content;
    return (await this.at(current, instantMs)).campaign.content;
  }
}
