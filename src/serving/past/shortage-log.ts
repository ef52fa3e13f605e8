import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Entity, type EntityManager, LessThan, LessThanOrEqual, MoreThan } from 'typeorm';
import { Clock, DAY_MS, calendarDay, chunk } from '#core';
import { Settings, TaskRunner, coalesce } from '#runtime';
import { IntegerColumn, JsonColumn, ROWS_PER_STATEMENT, Sql, TextColumn, insertIfAbsent } from '#sql';
import { BudgetMonitor } from '../../budget/index.js';
import { type Campaign, CampaignSnapshot } from '../../campaign/index.js';
import { SoldOutCache } from '../eligibility/sold-out-cache.js';

/** How far back an explanation can look. */
export const PAST_KEPT_DAYS = 90;

const NOTE_MS = 250;

/** What a live campaign was short of, from an instant until its next row. */
export interface ShortageState {
  readonly isExhausted: boolean;
  readonly isAdvertiserExhausted?: true;
  /** The local day whose cap was used up. That shortage ends with the day, without a new row. */
  readonly exhaustedDay: string | null;
  /** Pacing comes and goes too quickly to be recorded. */
  readonly isPacedEvenly: boolean;
  readonly isSoldOut: boolean;
}

@Entity('shortage_states')
export class ShortageStateRow {
  @TextColumn(64, { primary: true }) campaignId!: string;
  @IntegerColumn({ primary: true }) since!: number;
  @JsonColumn() state!: ShortageState;
}

/**
 * Records when budgets and stock run out and come back, as the feed sees it, for explanations of the past. It looks
 * at a campaign only when the campaign, its budget or its stock has changed.
 */
@Injectable()
export class ShortageLog implements OnApplicationBootstrap {
  private readonly states = new Map<string, ShortageState>();
  private liveList: readonly Campaign[] = [];
  private live = new Map<string, Campaign>();
  /** The campaigns whose state may have changed since it was last noted. */
  private readonly changed = new Set<string>();
  /** Rows wait here until SQL has them, also through an outage. */
  private readonly unwritten: ShortageStateRow[] = [];

  constructor(
    private readonly snapshot: CampaignSnapshot,
    private readonly budgets: BudgetMonitor,
    private readonly soldOut: SoldOutCache,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.onOneWorker({ name: 'expire-shortages', intervalMs: DAY_MS }, () => this.deleteExpired());
    if (!this.settings.servesApi) return;
    this.tasks.every({ name: 'note-shortages', intervalMs: NOTE_MS }, () =>
      Promise.resolve(this.noteChanges()),
    );
    this.tasks.every({ name: 'record-shortages', intervalMs: 1000 }, this.write);
  }

  /** For an instant at which the campaign was live. Undefined if there is no record. */
  async stateAt(campaign: Campaign, instantMs: number): Promise<ShortageState | undefined> {
    const campaignId = campaign.id;
    await this.budgets.refreshIfUnseen(campaign);
    this.changed.add(campaignId);
    this.noteChanges();
    await this.write();
    return this.sql.run(async (db) => {
      const latest = await latestRow(db, campaignId, instantMs);
      if (latest !== null) return latest.state;
      // A campaign's first row follows its start by the time that it takes to read its budget.
      const first = await db.findOne(ShortageStateRow, {
        where: { campaignId, since: MoreThan(instantMs) },
        order: { since: 'ASC' },
      });
      if (first === null || first.since - instantMs > this.settings.flushMs) return undefined;
      const { isExhausted, isAdvertiserExhausted, exhaustedDay, isSoldOut } = first.state;
      return isExhausted || isAdvertiserExhausted || exhaustedDay !== null || isSoldOut
        ? undefined
        : first.state;
    });
  }

  private noteChanges(): void {
    const since = this.clock.now();
    this.followLiveSet();
    for (const id of [...this.budgets.takeObserved(), ...this.soldOut.takeChanged()]) this.changed.add(id);
    for (const id of this.changed) {
      const campaign = this.live.get(id);
      const state = campaign && this.stateOf(campaign, since);
      if (state !== undefined && !isDeepStrictEqual(state, this.states.get(id))) {
        this.states.set(id, state);
        this.unwritten.push({ campaignId: id, since, state });
      }
      if (state === undefined || !this.budgets.mayChangeUnread(id, since)) this.changed.delete(id);
    }
  }

  private followLiveSet(): void {
    const { campaigns } = this.snapshot.live();
    if (campaigns === this.liveList) return;
    const before = this.live;
    this.liveList = campaigns;
    this.live = new Map(campaigns.map((campaign) => [campaign.id, campaign]));
    for (const campaign of campaigns) if (before.get(campaign.id) !== campaign) this.changed.add(campaign.id);
    for (const id of before.keys()) if (!this.live.has(id)) this.states.delete(id);
  }

  /** Undefined until its budgets have been read. */
  private stateOf(campaign: Campaign, nowMs: number): ShortageState | undefined {
    if (!this.budgets.hasSeen(campaign)) return undefined;
    const shortages = this.budgets.shortages(campaign, nowMs);
    return {
      isExhausted: shortages.includes('budget_exhausted'),
      ...(shortages.includes('advertiser_budget_exhausted') && { isAdvertiserExhausted: true }),
      exhaustedDay: shortages.includes('daily_budget_exhausted') ? calendarDay(campaign, nowMs).date : null,
      isPacedEvenly: this.budgets.isPacedEvenly(campaign.id),
      isSoldOut: this.soldOut.has(campaign),
    };
  }

  /** Keeps each campaign's newest row from before the limit, which still holds after it. */
  private async deleteExpired(): Promise<void> {
    const oldest = await this.sql.run((db) =>
      db
        .createQueryBuilder(ShortageStateRow, 's')
        .select('s.campaignId', 'campaignId')
        .addSelect('MAX(s.since)', 'since')
        .where('s.since < :limit', { limit: this.clock.now() - PAST_KEPT_DAYS * DAY_MS })
        .groupBy('s.campaignId')
        .having('COUNT(*) > 1')
        .getRawMany<{ campaignId: string; since: number | string }>(),
    );
    for (const { campaignId, since } of oldest)
      await this.sql.run((db) => db.delete(ShortageStateRow, { campaignId, since: LessThan(Number(since)) }));
  }

  private readonly write = coalesce(async () => {
    for (const rows of chunk([...this.unwritten], ROWS_PER_STATEMENT)) {
      await this.sql.run((db) => insertIfAbsent(db, ShortageStateRow, rows));
      this.unwritten.splice(0, rows.length);
    }
  });
}

function latestRow(
  db: EntityManager,
  campaignId: string,
  instantMs: number,
): Promise<ShortageStateRow | null> {
  return db.findOne(ShortageStateRow, {
    where: { campaignId, since: LessThanOrEqual(instantMs) },
    order: { since: 'DESC' },
  });
}
