import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Clock, MICROS_PER_UNIT, type Micros } from '#core';
import { Metrics, Settings, TaskRunner, waitAtMost } from '#runtime';
import { ChangePoller } from '#sql';
import { type Campaign, CampaignSnapshot, costPerEvent } from '../campaign/index.js';
import { Reconciliations, advertiserIdOf } from '../ledger/index.js';
import { BUDGET_REVISIONS, BudgetChanges } from './budget-changes.js';
import { LeaseHolders } from './lease/lease-holders.js';
import { type Budget, isSilent, leasesOf, selfSettling } from './lease/budget.js';
import { DynamoBudgetStore } from './lease/dynamo-budget-store.js';
import type { Shortage } from './lease/limits.js';
import { expectedSpend } from './lease/smallest-spend.js';
import { TermsDirectory, budgetIdsOf } from './terms-directory.js';

const FIRST_REFRESH_MS = 2000;
/** Idle budgets are read in turn, in case an instance died between changing one and saying so. That is one read unit a second. */
const IDLE_READS_PER_SECOND = 2;

/** Knows from memory which campaigns are out of money. It reads a budget when told that it has changed, and while it is in use. */
@Injectable()
export class BudgetMonitor implements OnApplicationBootstrap {
  /** The campaigns that had money under way when this instance started, until their budgets have been read. */
  private openAtStart: string[] = [];
  private nextIdle = 0;
  /** As `budgetId/writer`. */
  private announcedHoldings = new Set<string>();

  constructor(
    private readonly holders: LeaseHolders,
    private readonly store: DynamoBudgetStore,
    private readonly changes: BudgetChanges,
    private readonly poller: ChangePoller,
    private readonly ledger: Reconciliations,
    private readonly snapshot: CampaignSnapshot,
    private readonly terms: TermsDirectory,
    private readonly tasks: TaskRunner,
    private readonly settings: Settings,
    private readonly clock: Clock,
    metrics: Metrics,
  ) {
    metrics.observedGauge('unconfirmed_money', 'Money that is leased to silent instances.', () =>
      this.unitsOf((budget, now) => leasesOf(budget, now).unconfirmed),
    );
    metrics.observedGauge('self_settling_money', 'The part of unconfirmed money that needs no person.', () =>
      this.unitsOf(selfSettling),
    );
  }

  async onApplicationBootstrap(): Promise<void> {
    if (!this.settings.servesApi) return;
    await this.poller.follow(BUDGET_REVISIONS, async (since) => {
      if (since === undefined) this.openAtStart = await this.ledger.openCampaignIds();
      else await this.read(await this.changes.since(since), 'strong');
    });
    const first = this.tasks.every({ name: 'refresh-budgets', intervalMs: this.settings.flushMs / 2 }, () =>
      this.refreshDue(),
    );
    // Otherwise the first feeds after a start would show exhausted campaigns.
    await waitAtMost(first.ended, FIRST_REFRESH_MS);
  }

  shortages(campaign: Campaign, nowMs: number): Shortage[] {
    const { id, price, advertiserId } = campaign;
    const holder = this.holders.of(id);
    const next = holder.nextCharge(nowMs, price === null ? undefined : costPerEvent(price));
    const own = holder.shortagesFor(next, campaign, nowMs);
    if (advertiserId === null) return own;
    const shared = this.holders.ofAdvertiser(advertiserId).shortagesFor(next, this.terms.advertiser, nowMs);
    return shared.length === 0 ? own : [...own.filter((shortage) => shortage !== 'paced'), ...shared];
  }

  /** Whether its own budget and its advertiser's have been read. */
  hasSeen({ id, advertiserId }: Campaign): boolean {
    const isSharedSeen =
      advertiserId === null || this.holders.ofAdvertiser(advertiserId).budget !== undefined;
    return isSharedSeen && this.holders.of(id).budget !== undefined;
  }

  isPacedEvenly(campaignId: string): boolean {
    return this.holders.of(campaignId).budget?.pacing === 'even';
  }

  /** The campaigns whose own or whose advertisers' budgets have been read or written since the last call. */
  takeObserved(): string[] {
    const budgetIds = this.holders.takeObserved();
    const advertiserIds = new Set<string | null>(budgetIds.flatMap((id) => advertiserIdOf(id) ?? []));
    if (advertiserIds.size === 0) return budgetIds;
    const sharing = this.snapshot
      .live()
      .campaigns.filter(({ advertiserId }) => advertiserIds.has(advertiserId));
    return [...budgetIds.filter((id) => advertiserIdOf(id) === undefined), ...sharing.map(({ id }) => id)];
  }

  /** Whether its shortages can change before it is next read: by spend on this instance, or as a refusal is forgotten. */
  mayChangeUnread(campaignId: string, nowMs: number): boolean {
    const { isClosed, budget } = this.holders.of(campaignId);
    const smallest = budget?.smallestSpend ?? null;
    return !isClosed || expectedSpend(smallest, nowMs) !== expectedSpend(smallest, Infinity);
  }

  refresh(campaigns: readonly Campaign[]): Promise<void> {
    return this.read(budgetIdsOf(campaigns), 'eventual');
  }

  /** For a campaign that has only just become live, which may have used up its money before. */
  async refreshIfUnseen(campaign: Campaign): Promise<void> {
    if (!this.hasSeen(campaign)) await this.refresh([campaign]);
  }

  private async refreshDue(): Promise<void> {
    const { flushMs } = this.settings;
    await this.read(this.openAtStart, 'strong');
    this.openAtStart = [];
    const live = budgetIdsOf(this.snapshot.live().campaigns);
    const isLive = new Set(live);
    // One that was just read is kept for the request that asked for it.
    this.holders.keepOnly(
      ({ budgetId, budget, readAt }) =>
        isLive.has(budgetId) ||
        this.clock.monotonic() - readAt < 10 * flushMs ||
        Object.values(budget?.holdings ?? {}).some(({ lease }) => lease > 0n),
    );
    // While SQL is down nothing is announced, so every live budget is read.
    const isCutOff = this.poller.silenceMs() > flushMs;
    const unseen = live.filter((id) => isCutOff || this.holders.of(id).budget === undefined);
    const inUse = this.holders
      .all()
      .filter(({ isInUse }) => isInUse)
      .map(({ budgetId }) => budgetId);
    const idle = live.slice(
      this.nextIdle,
      (this.nextIdle += Math.ceil((IDLE_READS_PER_SECOND * flushMs) / 2000)),
    );
    if (this.nextIdle >= live.length) this.nextIdle = 0;
    await this.read([...new Set([...unseen, ...inUse, ...idle])], 'eventual');
    this.announceSilentHoldings();
    // A change of advertiser that died half way keeps leases from the campaign until a worker has looked.
    for (const { id, revision } of this.snapshot.live().campaigns)
      if (revision <= (this.holders.of(id).budget?.staleThrough ?? 0)) this.changes.announce(id);
  }

  /** An instance may have died between taking a lease and telling SQL, and then no worker would come to settle it. */
  private announceSilentHoldings(): void {
    const silent = new Set<string>();
    for (const { budgetId, budget } of this.holders.all()) {
      for (const [writer, holding] of Object.entries(budget?.holdings ?? {})) {
        const needsPerson = holding.durability === 'disk' && advertiserIdOf(budgetId) === undefined;
        if (needsPerson || !isSilent(holding, this.clock.now())) continue;
        const key = `${budgetId}/${writer}`;
        if (!this.announcedHoldings.has(key)) this.changes.announce(budgetId, holding.day);
        silent.add(key);
      }
    }
    this.announcedHoldings = silent;
  }

  private async read(budgetIds: readonly string[], consistency: 'strong' | 'eventual'): Promise<void> {
    for (const [id, budget] of await this.store.readMany(budgetIds, consistency))
      this.holders.of(id).observe(budget);
  }

  /** A float, since Prometheus has nothing else. No money is reckoned from it. */
  private unitsOf(amountIn: (budget: Budget, nowMs: number) => Micros): number {
    const now = this.clock.now();
    const micros = this.holders
      .all()
      // An advertiser's lease is for the same spends as its campaigns' leases.
      .filter(({ budgetId }) => advertiserIdOf(budgetId) === undefined)
      .reduce((sum, { budget }) => sum + (budget ? amountIn(budget, now) : 0n), 0n);
    return Number(micros) / Number(MICROS_PER_UNIT);
  }
}
