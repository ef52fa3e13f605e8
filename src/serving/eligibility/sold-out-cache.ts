import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Entity } from 'typeorm';
import { Settings, TaskRunner, waitAtMost } from '#runtime';
import { IntegerColumn, Sql, TextColumn, currentValue, insertIfAbsent, nextValue } from '#sql';
import type { Campaign } from '../../campaign/index.js';

/** Stock only runs down within one revision, so this stays true for good. */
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
  private revision = 0;

  constructor(
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
  ) {}

  async onModuleInit(): Promise<void> {
    if (!this.settings.servesApi) return;
    await this.refresh();
    this.tasks.every({ name: 'refresh-stock', intervalMs: Math.min(1000, this.settings.flushMs / 2) }, () =>
      this.refresh(),
    );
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
