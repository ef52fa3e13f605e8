import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { Settings, TaskRunner, coalesce, waitAtMost } from '#runtime';
import {
  type Campaign,
  type CampaignEdit,
  type CampaignHook,
  CampaignHooks,
  CampaignSnapshot,
  type Usage,
} from '../../campaign/index.js';
import { SoldOutCache } from '../../serving/index.js';
import { StockAllocator, type StockLevel } from './stock-allocator.js';

const COUNTS_AT_ONCE = 4;
const CHANGE_DEADLINE_MS = 3000;
/** Idle stock is counted in turn, in case an instance died in mid-claim. At ten reads a count, that is two a second. */
const IDLE_COUNT_MS = 5000;

/** Counts stock, and tells the feed of what has sold out. */
@Injectable()
export class StockService implements CampaignHook, OnApplicationBootstrap {
  /** The campaigns whose stock has been drawn on or changed since this instance last counted it. */
  private readonly changed = new Set<string>();
  private nextIdle = 0;

  constructor(
    private readonly allocator: StockAllocator,
    private readonly soldOut: SoldOutCache,
    private readonly hooks: CampaignHooks,
    private readonly snapshot: CampaignSnapshot,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
  ) {}

  onApplicationBootstrap(): void {
    this.hooks.register(this);
    this.tasks.every({ name: 'count-changed-stock', intervalMs: this.settings.flushMs / 2 }, () =>
      this.countChanged(),
    );
    if (this.settings.servesApi)
      this.tasks.onOneInstance({ name: 'count-idle-stock', intervalMs: IDLE_COUNT_MS }, () =>
        this.countNextIdle(),
      );
  }

  /** Has the campaign's stock counted within half a flush interval. */
  markChanged(campaignId: string): void {
    this.changed.add(campaignId);
  }

  /**
   * Writes a new stock into the shards at once, where it also binds the instances that have not heard of it.
   * If DynamoDB is down, the next claim or count does that.
   */
  async afterEdit({ campaign, changes }: CampaignEdit): Promise<void> {
    if (changes.stock === undefined) return;
    this.markChanged(campaign.id);
    await waitAtMost(this.count(campaign), CHANGE_DEADLINE_MS);
  }

  async usageOf(campaign: Campaign): Promise<Partial<Usage>> {
    return { claimed: campaign.stock === null ? null : (await this.count(campaign)).claimed };
  }

  async count(campaign: Campaign): Promise<StockLevel> {
    const level = await this.allocator.count(campaign);
    if (level.soldOut) await this.soldOut.record(campaign.id, level.revision);
    return level;
  }

  readonly countLive = coalesce(() =>
    pLimit(COUNTS_AT_ONCE).map(this.inStock(this.snapshot.live().campaigns), (campaign) =>
      this.count(campaign),
    ),
  );

  private async countChanged(): Promise<void> {
    const campaigns = [...this.changed].flatMap((id) => this.snapshot.get(id) ?? []);
    this.changed.clear();
    await pLimit(COUNTS_AT_ONCE).map(this.inStock(campaigns), (campaign) =>
      this.count(campaign).catch((error: unknown) => {
        this.markChanged(campaign.id);
        throw error;
      }),
    );
  }

  private async countNextIdle(): Promise<void> {
    const campaigns = this.inStock(this.snapshot.live().campaigns);
    const next = campaigns[this.nextIdle++ % campaigns.length];
    if (next !== undefined) await this.count(next);
  }

  private inStock(campaigns: readonly Campaign[]): Campaign[] {
    return campaigns.filter((campaign) => campaign.stock !== null && !this.soldOut.has(campaign));
  }
}
