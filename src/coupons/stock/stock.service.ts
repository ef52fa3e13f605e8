import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { Settings, TaskRunner, coalesce, waitAtMost } from '#runtime';
import {
  type Campaign,
  type CampaignEdit,
  type CampaignHook,
  CampaignHooks,
  CampaignSnapshot,
} from '../../campaign/index.js';
import { SoldOutCache } from '../../serving/index.js';
import { StockAllocator, type StockLevel } from './stock-allocator.js';

const COUNTS_AT_ONCE = 4;
const CHANGE_DEADLINE_MS = 3000;

/** Counts stock, and tells the feed of what has sold out. */
@Injectable()
export class StockService implements CampaignHook, OnApplicationBootstrap {
  constructor(
    private readonly allocator: StockAllocator,
    private readonly soldOut: SoldOutCache,
    private readonly hooks: CampaignHooks,
    private readonly snapshot: CampaignSnapshot,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    if (!this.settings.servesApi) return;
    this.hooks.register(this);
    this.tasks.every(
      { name: 'sum-stock', intervalMs: this.settings.flushMs / 2, oncePerFleet: true },
      this.sumLive,
    );
  }

  /** Instances that have not heard of a new stock then meet it in the shards. After an outage, the next claim or count applies it. */
  async afterEdit({ campaign, changes }: CampaignEdit): Promise<void> {
    if (changes.stock !== undefined) await waitAtMost(this.count(campaign), CHANGE_DEADLINE_MS);
  }

  async count(campaign: Campaign): Promise<StockLevel> {
    const level = await this.allocator.count(campaign);
    if (level.soldOut) await this.soldOut.record(campaign.id, level.revision);
    return level;
  }

  readonly sumLive = coalesce(async () => {
    const selling = this.snapshot
      .live()
      .campaigns.filter((campaign) => campaign.stock !== null && !this.soldOut.has(campaign));
    await pLimit(COUNTS_AT_ONCE).map(selling, (campaign) => this.count(campaign));
  });
}
