import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Entity } from 'typeorm';
import { Settings, waitAtMost } from '#runtime';
import { ChangePoller, IntegerColumn, Sql, TextColumn, insertIfAbsent, nextValue } from '#sql';
import type { Campaign } from '../../campaign/index.js';

/** That a campaign sold out at one revision of its stock. Only a new revision adds stock, so a row stays true. */
@Entity('sold_out_stock')
export class SoldOutRow {
  @TextColumn(64, { primary: true }) campaignId!: string;
  @IntegerColumn({ primary: true }) stockRevision!: number;
}

const SOLD_OUT_REVISION = 'sold-out';

/** Knows from memory which campaigns are sold out. Whoever finds one so records it, and SQL tells the other instances. */
@Injectable()
export class SoldOutCache implements OnModuleInit {
  private readonly soldOutAt = new Map<string, number>();
  private readonly news = new Set<string>();

  constructor(
    private readonly sql: Sql,
    private readonly changes: ChangePoller,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.settings.servesApi) return;
    await this.changes.follow(SOLD_OUT_REVISION, async () => {
      for (const row of await this.sql.run((db) => db.find(SoldOutRow))) this.remember(row);
    });
  }

  has({ id, stock, stockRevision }: Campaign): boolean {
    return stock !== null && (stock === 0 || this.soldOutAt.get(id) === stockRevision);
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

  /** The campaigns that have been found sold out since the last call. */
  takeChanged(): string[] {
    const campaignIds = [...this.news];
    this.news.clear();
    return campaignIds;
  }

  private remember({ campaignId, stockRevision }: SoldOutRow): boolean {
    if (stockRevision <= (this.soldOutAt.get(campaignId) ?? 0)) return false;
    this.soldOutAt.set(campaignId, stockRevision);
    this.news.add(campaignId);
    return true;
  }
}
