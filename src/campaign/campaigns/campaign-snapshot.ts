import { Injectable, type OnModuleInit } from '@nestjs/common';
import { IsNull, MoreThan, Not } from 'typeorm';
import { Clock, HOUR_MS, MINUTE_MS, NOT_FOUND, type Problem } from '#core';
import { Metrics, TaskRunner, refreshOnMiss, withRequestDeadline } from '#runtime';
import { ChangePoller, ROWS_PER_STATEMENT, Sql, type Subscription, findAllIn } from '#sql';
import { SegmentSnapshot } from '../segments/segment-snapshot.js';
import { findCampaign } from './campaign-queries.js';
import { CAMPAIGN_REVISIONS, type Campaign, CampaignRow } from './campaign-row.js';
import { type LiveSet, liveSetAt } from './live-set.js';

/** An archived campaign stays in memory this long, since spend is taken for an hour after a campaign stops. */
const KEPT_AFTER_ARCHIVAL_MS = 2 * HOUR_MS;
const KEPT_AFTER_LOAD_MS = MINUTE_MS;
const OUT_OF_REACH_MS = 2000;
const MAX_ABSENT_IDS = 10_000;

export function noSuchCampaign(id: string): Problem {
  return NOT_FOUND.because(`There is no campaign "${id}".`);
}

/** The ids that one read of SQL looks for, on behalf of all who ask meanwhile. */
interface LookUp {
  readonly ids: Set<string>;
  isDone: boolean;
}

/**
 * The campaigns in memory, so that the feed and spend never ask SQL. With SQL down, the last known ones serve. An archived
 * campaign is dropped, and is loaded again for a while when a request names it.
 */
@Injectable()
export class CampaignSnapshot implements OnModuleInit {
  private readonly campaigns = new Map<string, Campaign>();
  /** When each archived campaign leaves memory. */
  private readonly keptUntil = new Map<string, number>();
  /** Ids that SQL had no campaign for. Events may name campaigns that are run elsewhere, in every batch. */
  private readonly absent = new Set<string>();
  private subscription!: Subscription;
  private liveNow: LiveSet | undefined;
  private nextLookUp: LookUp = { ids: new Set(), isDone: false };

  constructor(
    private readonly segments: SegmentSnapshot,
    private readonly changes: ChangePoller,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    const age = (): number => this.subscription.ageMs() / 1000;
    metrics.observedGauge('snapshot_age_seconds', 'Time since the campaigns were last read from SQL.', age);
    metrics.observedGauge('snapshot_campaigns', 'Campaigns in memory.', () => this.campaigns.size);
  }

  async onModuleInit(): Promise<void> {
    this.subscription = await this.changes.follow(CAMPAIGN_REVISIONS, (since) => this.readChanges(since));
    this.tasks.every({ name: 'drop-archived-campaigns', intervalMs: 1000 }, () =>
      Promise.resolve(this.dropArchived()),
    );
  }

  /** Resolves once every change that was committed before the call is in memory. */
  refresh(): Promise<void> {
    return this.subscription.refresh();
  }

  /** Shows a committed change at once. It never fails: without its segments, a campaign waits for the next poll. */
  async put(campaign: Campaign): Promise<void> {
    const isNew = campaign.revision > (this.campaigns.get(campaign.id)?.revision ?? 0);
    if (!isNew || campaign.segments === null) return this.set(campaign);
    await this.refresh().then(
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

  /** Waits for the edits that were made up to that instant, on any instance. It does not wait while SQL is out of reach. */
  async catchUpTo(instantMs: number): Promise<void> {
    const ageMs = this.subscription.ageMs();
    if (ageMs < OUT_OF_REACH_MS && instantMs > this.clock.now() - ageMs) await this.lookUpMissing();
  }

  /** Throws 404 if there is no such campaign, and 503 if it is not in memory and SQL is out of reach. */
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

  /** The refresh finds any new campaign, also under an id that was absent. What is still missing can only be archived. */
  private readonly lookUpMissing = refreshOnMiss(async () => {
    const lookUp = this.nextLookUp;
    this.nextLookUp = { ids: new Set(), isDone: false };
    await this.refresh();
    const ids = [...lookUp.ids].filter((id) => !this.campaigns.has(id) && !this.absent.has(id));
    const archived = { archivedAt: Not(IsNull()) };
    if (ids.length > 0)
      for (const row of await this.sql.run((db) => findAllIn(db, CampaignRow, 'id', ids, archived)))
        this.set(row);
    if (this.absent.size >= MAX_ABSENT_IDS) this.absent.clear();
    for (const id of ids) if (!this.campaigns.has(id)) this.absent.add(id);
    lookUp.isDone = true;
  });

  private set(campaign: Campaign): void {
    const { id, archivedAt, revision } = campaign;
    const known = this.campaigns.get(id);
    if (revision <= (known?.revision ?? 0)) return;
    this.campaigns.set(id, campaign);
    this.absent.delete(id);
    if (archivedAt !== null) {
      const neededUntil =
        known === undefined ? this.clock.now() + KEPT_AFTER_LOAD_MS : this.keptUntil.get(id);
      this.keptUntil.set(id, Math.max(archivedAt + KEPT_AFTER_ARCHIVAL_MS, neededUntil ?? 0));
    }
    if (archivedAt === null || known !== undefined) this.liveNow = undefined;
  }

  private async readChanges(since: number | undefined): Promise<void> {
    // Only the first read leaves out old archived campaigns. In a later one, a wrong clock could hide an archival.
    const archivedLately = MoreThan(this.clock.now() - KEPT_AFTER_ARCHIVAL_MS);
    const anyOf = since === undefined ? [{ archivedAt: IsNull() }, { archivedAt: archivedLately }] : [{}];
    const changed: Campaign[] = [];
    for (let more = true; more;) {
      const revision = MoreThan(changed.at(-1)?.revision ?? since ?? 0);
      const page = await this.sql.run((db) =>
        db.find(CampaignRow, {
          where: anyOf.map((where) => ({ ...where, revision })),
          order: { revision: 'ASC' },
          take: ROWS_PER_STATEMENT,
        }),
      );
      changed.push(...page);
      more = page.length === ROWS_PER_STATEMENT;
    }
    // Read second and applied first, so that no campaign is served before the segments that it excludes are known.
    await this.segments.readChanges(since ?? 0);
    for (const campaign of changed) this.set(campaign);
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
