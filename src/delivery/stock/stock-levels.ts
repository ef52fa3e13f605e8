import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { Entity } from 'typeorm';
import {
  Background,
  IntegerColumn,
  Settings,
  Sql,
  TextColumn,
  coalesce,
  currentValue,
  insertIfAbsent,
  nextValue,
  waitAtMost,
} from '#platform';
import { type Campaign, CampaignSnapshot, Campaigns } from '../../campaign/index.js';
import { StockKeeper, type StockLevel } from './stock-keeper.js';

/** Stock only runs down within one revision, so this stays true for good. */
@Entity('sold_out_stock')
export class SoldOutRow {
  @TextColumn(64, { primary: true }) campaignId!: string;
  @IntegerColumn({ primary: true }) stockRevision!: number;
}

const SOLD_OUT_REVISION = 'sold-out';
const COUNTS_AT_ONCE = 4;
const CHANGE_DEADLINE_MS = 3000;

/** Knows from memory which campaigns are sold out. One instance sums the shards on schedule, and SQL tells the rest. */
@Injectable()
export class StockLevels implements OnApplicationBootstrap {
  private readonly soldOutAt = new Map<string, number>();
  private revision = 0;

  constructor(
    private readonly keeper: StockKeeper,
    private readonly campaigns: Campaigns,
    private readonly snapshot: CampaignSnapshot,
    private readonly sql: Sql,
    private readonly background: Background,
    private readonly settings: Settings,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    if (!this.settings.servesApi) return;
    const { flushMs } = this.settings;
    // Instances that have not heard of the change then meet it in the shards. After an outage, the next claim or sum makes it.
    this.campaigns.onStockChange((campaign) => waitAtMost(this.count(campaign), CHANGE_DEADLINE_MS));
    await this.refresh();
    this.background.every({ name: 'refresh-stock', intervalMs: Math.min(1000, flushMs / 2) }, () =>
      this.refresh(),
    );
    this.background.every({ name: 'sum-stock', intervalMs: flushMs / 2, oncePerFleet: true }, this.sumLive);
  }

  isSoldOut({ id, stock, stockRevision }: Campaign): boolean {
    return stock !== null && (stock === 0 || this.soldOutAt.get(id) === stockRevision);
  }

  async count(campaign: Campaign): Promise<StockLevel> {
    const level = await this.keeper.count(campaign);
    if (level.soldOut) await this.record(campaign.id, level.revision);
    return level;
  }

  /** Takes effect here at once. If SQL misses it, the other instances learn it from their own claims and sums. */
  async record(campaignId: string, stockRevision: number): Promise<void> {
    if (!this.remember({ campaignId, stockRevision })) return;
    const stored = this.sql.transaction(async (db) => {
      await nextValue(db, SOLD_OUT_REVISION);
      await insertIfAbsent(db, SoldOutRow, [{ campaignId, stockRevision }]);
    });
    await waitAtMost(stored, 1000);
  }

  readonly sumLive = coalesce(async () => {
    const selling = this.snapshot
      .live()
      .campaigns.filter((campaign) => campaign.stock !== null && !this.isSoldOut(campaign));
    await pLimit(COUNTS_AT_ONCE).map(selling, (campaign) => this.count(campaign));
  });

  private async refresh(): Promise<void> {
    const revision = await this.sql.run((db) => currentValue(db, SOLD_OUT_REVISION));
    if (revision === this.revision) return;
    for (const row of await this.sql.run((db) => db.find(SoldOutRow))) this.remember(row);
    this.revision = revision;
  }

  private remember({ campaignId, stockRevision }: SoldOutRow): boolean {
    const isNews = stockRevision > (this.soldOutAt.get(campaignId) ?? 0);
    if (isNews) this.soldOutAt.set(campaignId, stockRevision);
    return isNews;
  }
}
