import { Injectable, type OnModuleInit } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { Clock, NOT_FOUND, type Problem } from '#core';
import { Metrics, TaskRunner, coalesce, refreshOnMiss } from '#runtime';
import { ROWS_PER_STATEMENT, Sql } from '#sql';
import { type Campaign, CampaignRow } from './campaign-row.js';
import { type LiveSet, liveSetAt } from './live-set.js';

const REFRESH_MS = 500;

export function noSuchCampaign(id: string): Problem {
  return NOT_FOUND.because(`There is no campaign "${id}".`);
}

/** Every campaign, in memory, so that the feed and spend never ask SQL. With SQL down, the last one serves. */
@Injectable()
export class CampaignSnapshot implements OnModuleInit {
  private readonly campaigns = new Map<string, Campaign>();
  private revision = 0;
  private refreshedAt = 0;
  private liveNow: LiveSet | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    const age = (): number => (clock.monotonic() - this.refreshedAt) / 1000;
    metrics.observedGauge('snapshot_age_seconds', 'Time since the campaigns were last read from SQL.', age);
  }

  /** Reads what has changed. Revisions commit in order, so none is passed over. */
  readonly refresh = coalesce(async () => {
    for (let more = true; more;) {
      const changed = await this.sql.run((db) =>
        db.find(CampaignRow, {
          where: { revision: MoreThan(this.revision) },
          order: { revision: 'ASC' },
          take: ROWS_PER_STATEMENT,
        }),
      );
      for (const campaign of changed) {
        this.put(campaign);
        this.revision = campaign.revision;
      }
      more = changed.length === ROWS_PER_STATEMENT;
    }
    this.refreshedAt = this.clock.monotonic();
  });

  readonly refreshOnMiss = refreshOnMiss(this.refresh);

  async onModuleInit(): Promise<void> {
    await this.refresh();
    this.tasks.every({ name: 'refresh-campaigns', intervalMs: REFRESH_MS }, this.refresh);
  }

  /** Shows a committed change at once, without a further read that might fail. */
  put(campaign: Campaign): void {
    if (campaign.revision <= (this.campaigns.get(campaign.id)?.revision ?? 0)) return;
    this.campaigns.set(campaign.id, campaign);
    this.liveNow = undefined;
  }

  get(id: string): Campaign | undefined {
    return this.campaigns.get(id);
  }

  all(): Campaign[] {
    return [...this.campaigns.values()];
  }

  /** The campaign or 404. One that is not here may have been made a moment ago on another instance. */
  async require(id: string): Promise<Campaign> {
    if (!this.campaigns.has(id)) await this.refreshOnMiss();
    const campaign = this.campaigns.get(id);
    if (campaign === undefined) throw noSuchCampaign(id);
    return campaign;
  }

  /** What is live now, or at another instant. The set is worked out again as soon as a bound passes. */
  live(atMs?: number): LiveSet {
    if (atMs !== undefined) return liveSetAt(this.campaigns.values(), atMs);
    const now = this.clock.now();
    if (this.liveNow === undefined || now < this.liveNow.fromMs || now >= this.liveNow.untilMs) {
      this.liveNow = liveSetAt(this.campaigns.values(), now);
    }
    return this.liveNow;
  }
}
