import { Injectable } from '@nestjs/common';
import { Entity, type EntityManager, MoreThan } from 'typeorm';
import { IntegerColumn, JsonColumn, ROWS_PER_STATEMENT, Sql, TextColumn } from '#sql';
import type { Campaign } from './campaign-row.js';
import type { Schedule } from './schedule.js';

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

/** What decides whether an event is charged, and how much. */
export type PricingTerms = Schedule & Pick<Campaign, 'price'>;

/** The terms of earlier editions, oldest first. */
type PastTerms = readonly (PricingTerms & { readonly replacedAt: number })[];

/** Tells what a campaign was like at an earlier instant. */
@Injectable()
export class CampaignEditions {
  /** Late events come in streams, so the past is read once for each edition, and as far back as they reach. */
  private readonly pastTerms = new WeakMap<Campaign, { sinceMs: number; terms: Promise<PastTerms> }>();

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

  /** Tells the terms at any instant from `sinceMs` on. It asks SQL only if the campaign has been edited since. */
  async termsSince(current: Campaign, sinceMs: number): Promise<(instantMs: number) => PricingTerms> {
    if ((current.editedAt ?? 0) <= sinceMs) return () => current;
    let known = this.pastTerms.get(current);
    if (known === undefined || sinceMs < known.sinceMs) {
      this.pastTerms.set(current, (known = { sinceMs, terms: this.readTerms(current, sinceMs) }));
      known.terms.catch(() => this.pastTerms.delete(current));
    }
    const past = await known.terms;
    return (instantMs) => past.find(({ replacedAt }) => replacedAt > instantMs) ?? current;
  }

  /** The campaign as staff last approved it, if they ever have. It asks SQL only while the campaign is not approved. */
  async lastApproved(current: Campaign): Promise<Campaign | undefined> {
    const { id: campaignId, review, approvedEdition: edition } = current;
    if (review === 'approved') return current;
    if (edition === null) return undefined;
    const row = await this.sql.run((db) => db.findOneBy(CampaignEditionRow, { campaignId, edition }));
    return row?.campaign ?? undefined;
  }

  /** Asks SQL only if the content has changed since. */
  async contentAt(current: Campaign, instantMs: number): Promise<object | null> {
    if ((current.contentChangedAt ?? 0) <= instantMs) return current.content;
    return (await this.at(current, instantMs)).campaign.content;
  }

  /** In pages, since each edition has the campaign's whole content. */
  private async readTerms({ id }: Campaign, sinceMs: number): Promise<PastTerms> {
    const terms: PastTerms[number][] = [];
    for (let after: number | undefined = -1; after !== undefined;) {
      const where = { campaignId: id, edition: MoreThan(after), replacedAt: MoreThan(sinceMs) };
      const page: CampaignEditionRow[] = await this.sql.run((db) =>
        db.find(CampaignEditionRow, { where, order: { edition: 'ASC' }, take: ROWS_PER_STATEMENT }),
      );
      for (const { campaign, replacedAt } of page) {
        if (campaign === null) continue;
        const { published, review, beginAt, endAt, archivedAt, price } = campaign;
        terms.push({ published, review, beginAt, endAt, archivedAt, price, replacedAt });
      }
      after = page[ROWS_PER_STATEMENT - 1]?.edition;
    }
    return terms;
  }
}
