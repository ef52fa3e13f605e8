import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type FindOptionsWhere, IsNull, MoreThan } from 'typeorm';
import { Clock, HOUR_MS, MINUTE_MS, NOT_FOUND, type Problem } from '#core';
import { Metrics, TaskRunner, coalesce, refreshOnMiss, withRequestDeadline } from '#runtime';
import { ROWS_PER_STATEMENT, Sql, currentValue, findAllIn } from '#sql';
import { SegmentSnapshot } from '../segments/segment-snapshot.js';
import { findCampaign } from './campaign-queries.js';
import { CAMPAIGN_REVISIONS, type Campaign, CampaignRow } from './campaign-row.js';
import { type LiveSet, liveSetAt } from './live-set.js';

const REFRESH_MS = 500;
/** Spend is taken for an hour after a campaign stops. */
const KEPT_AFTER_ARCHIVAL_MS = 2 * HOUR_MS;
const KEPT_AFTER_LOAD_MS = MINUTE_MS;

export function noSuchCampaign(id: string): Problem {
  return NOT_FOUND.because(`There is no campaign "${id}".`);
}

/** The ids that one read of SQL looks for, on behalf of all who ask meanwhile. */
interface LookUp {
  readonly ids: Set<string>;
  isDone: boolean;
}

/**
 * The campaigns in memory, so that the feed and spend never ask SQL. With SQL down, the last one serves. An archived
 * campaign leaves it, and is loaded again for a while when a request names it.
 */
@Injectable()
export class CampaignSnapshot implements OnModuleInit {
  private readonly campaigns = new Map<string, Campaign>();
  /** When each archived campaign leaves. */
  private readonly keptUntil = new Map<string, number>();
  private revision = 0;
  private refreshedAt = 0;
  private liveNow: LiveSet | undefined;
  private nextLookUp: LookUp = { ids: new Set(), isDone: false };

  constructor(
    private readonly segments: SegmentSnapshot,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    const age = (): number => (clock.monotonic() - this.refreshedAt) / 1000;
    metrics.observedGauge('snapshot_age_seconds', 'Time since the campaigns were last read from SQL.', age);
    metrics.observedGauge('snapshot_campaigns', 'Campaigns in memory.', () => this.campaigns.size);
  }

  /** Reads what has changed. Revisions commit in order, so none is passed over. */
  readonly refresh = coalesce(async () => {
    await this.readChanges([{}]);
    this.refreshedAt = this.clock.monotonic();
    this.dropArchived();
  });

  private readonly lookUpMissing = refreshOnMiss(async () => {
    const lookUp = this.nextLookUp;
    this.nextLookUp = { ids: new Set(), isDone: false };
    await this.refresh();
    const ids = [...lookUp.ids].filter((id) => !this.campaigns.has(id));
    for (const campaign of await this.sql.run((db) => findAllIn(db, CampaignRow, 'id', ids)))
      this.set(campaign);
    lookUp.isDone = true;
  });

  async onModuleInit(): Promise<void> {
    const revision = await this.sql.run((db) => currentValue(db, CAMPAIGN_REVISIONS));
    const archivedLately = MoreThan(this.clock.now() - KEPT_AFTER_ARCHIVAL_MS);
    await this.readChanges([{ archivedAt: IsNull() }, { archivedAt: archivedLately }]);
    // Later changes are read without that filter, which a wrong clock could make hide an archival.
    this.revision = revision;
    await this.refresh();
    this.tasks.every({ name: 'refresh-campaigns', intervalMs: REFRESH_MS }, this.refresh);
  }

  /** Shows a committed change at once. It never fails: without its segments, a campaign waits for the next refresh. */
  async put(campaign: Campaign): Promise<void> {
    const isNew = campaign.revision > (this.campaigns.get(campaign.id)?.revision ?? 0);
    if (!isNew || campaign.segments === null) return this.set(campaign);
    await this.segments.refresh().then(
      () => this.set(campaign),
      () => undefined,
    );
  }

  /** From memory alone, so it misses a campaign that was archived hours ago, unless that has just been loaded. */
  get(id: string): Campaign | undefined {
    return this.campaigns.get(id);
  }

  /**
   * Lets `get` find those of these campaigns that exist. One that is not in memory may be archived, or have been made a
   * moment ago on another instance. False if SQL did not answer in time.
   */
  async load(ids: readonly string[]): Promise<boolean> {
    const missing = ids.filter((id) => !this.campaigns.has(id));
    if (missing.length === 0) return true;
    const lookUp = this.nextLookUp;
    for (const id of missing) lookUp.ids.add(id);
    await this.lookUpMissing();
    return lookUp.isDone;
  }

  /** The campaign, 404, or 503 if only SQL could tell. */
  async require(id: string): Promise<Campaign> {
    const campaign =
      this.campaigns.get(id) ??
      ((await this.load([id]))
        ? this.campaigns.get(id)
        : await withRequestDeadline(this.sql.run((db) => findCampaign(db, id))));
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

  private set(campaign: Campaign): void {
    const { id, archivedAt, revision } = campaign;
    const known = this.campaigns.get(id);
    if (revision <= (known?.revision ?? 0)) return;
    this.campaigns.set(id, campaign);
    if (archivedAt !== null) {
      const neededUntil =
        known === undefined ? this.clock.now() + KEPT_AFTER_LOAD_MS : this.keptUntil.get(id);
      this.keptUntil.set(id, Math.max(archivedAt + KEPT_AFTER_ARCHIVAL_MS, neededUntil ?? 0));
    }
    if (archivedAt === null || known !== undefined) this.liveNow = undefined;
  }

  private async readChanges(anyOf: readonly FindOptionsWhere<CampaignRow>[]): Promise<void> {
    for (let more = true; more;) {
      const changed = await this.sql.run((db) =>
        db.find(CampaignRow, {
          where: anyOf.map((where) => ({ ...where, revision: MoreThan(this.revision) })),
          order: { revision: 'ASC' },
          take: ROWS_PER_STATEMENT,
        }),
      );
      // Second, so that no campaign is served before the segments that it excludes are known.
      await this.segments.refresh();
      for (const campaign of changed) {
        this.set(campaign);
        this.revision = campaign.revision;
      }
      more = changed.length === ROWS_PER_STATEMENT;
    }
  }

  private dropArchived(): void {
    const now = this.clock.now();
    for (const [id, untilMs] of this.keptUntil) {
      if (untilMs > now) continue;
      this.campaigns.delete(id);
      this.keptUntil.delete(id);
    }
  }
}
