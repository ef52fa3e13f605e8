import { type Clock, type Micros, minMicros } from '#core';
import { type Budget, closeEntry, sameCaps } from './budget.js';
import type { BudgetStore } from './budget-store.js';
import { BudgetView, type BudgetedCampaign } from './budget-view.js';
import { LEASE_INTERVALS, sizeLease } from './lease-size.js';
import { type Shortage, limitsOf } from './limits.js';

export interface AccountContext {
  /** The data folder's id, under which its entries are kept. */
  readonly writer: string;
  readonly store: BudgetStore;
  readonly clock: Clock;
  readonly intervalMs: number;
  campaign(id: string): BudgetedCampaign | undefined;
  onFailure(error: unknown): void;
}

/** A request that waits for a lease. It is resumed when the next exchange ends, however that went. */
export interface Waiter {
  readonly amount: Micros;
  resume(): void;
}

/** How long `retry` is answered from memory, when others hold the money and when DynamoDB has failed. */
const HELD_BY_OTHERS_MS = 100;
const AFTER_FAILURE_MS = 500;
/** When money is short, a lease that has been unused for this long goes back for others to use. */
const SHORT_IDLE_MS = 1000;

/** This instance's side of one campaign's budget: the lease it spends from, and the writes that keep it. */
export class Account {
  /** Whether the journal says that the item may hold an entry of ours. It must before a lease is asked for. */
  registered: boolean;
  private available = 0n;
  private lease = { day: '', lapsesAt: -Infinity, lowWater: 0n, short: false };
  /** Set from the sending of a write until one succeeds: an earlier one may still land. */
  private inDoubt: boolean;
  private synced: { at: number; total: Micros };
  private syncing: Promise<boolean> | undefined;
  private waiters: Waiter[] = [];
  private retiring = false;
  private lastChargeAt = -Infinity;
  private lastAmount = 0n;
  private failedAt = -Infinity;
  private pacedAt = -Infinity;
  private readonly view: BudgetView;

  /** `total` is all that this data folder has accepted for the campaign. After a restart it holds no lease. */
  constructor(
    readonly campaignId: string,
    public total: Micros,
    registered: boolean,
    private readonly context: AccountContext,
  ) {
    this.registered = this.inDoubt = registered;
    this.synced = { at: -Infinity, total };
    this.view = new BudgetView(context.writer, context.clock, context.intervalMs);
  }

  /** The day that a charge made now belongs to. */
  get leaseDay(): string {
    return this.lease.day;
  }

  /** Whether the item certainly has no entry of ours, and none is on its way. */
  get isClosed(): boolean {
    return (
      !this.inDoubt && this.syncing === undefined && this.budget?.entries[this.context.writer] === undefined
    );
  }

  get isReported(): boolean {
    return !this.inDoubt && this.total === this.synced.total;
  }

  /** How long ago the last report was, if there has been spend since. */
  reportLagMs(monotonicMs: number): number {
    return this.total === this.synced.total ? 0 : monotonicMs - this.synced.at;
  }

  get budget(): Budget | undefined {
    return this.view.budget;
  }

  /** Charges the lease, or says why not. `wait` means that an exchange may find the money. */
  charge(
    amount: Micros,
    campaign: BudgetedCampaign,
    nowMs: number,
    monotonicMs: number,
  ): 'charged' | 'wait' | 'retry' | Shortage {
    if (
      amount <= this.available &&
      monotonicMs < this.lease.lapsesAt &&
      this.lease.day === this.view.today(campaign, nowMs).date
    ) {
      this.available -= amount;
      this.total += amount;
      this.lastChargeAt = monotonicMs;
      this.lastAmount = amount;
      return 'charged';
    }
    const ageMs = monotonicMs - this.view.readAt;
    const refusal =
      ageMs < this.context.intervalMs ? this.view.refusalOf(amount, this.total, campaign, nowMs) : undefined;
    // One outsized spend must not hide a campaign that has money for the usual ones.
    if (refusal === 'paced' && this.view.refusalOf(this.lastAmount, this.total, campaign, nowMs) === 'paced')
      this.pacedAt = monotonicMs;
    if (refusal !== undefined && (refusal !== 'retry' || ageMs < HELD_BY_OTHERS_MS)) return refusal;
    return this.retiring || monotonicMs - this.failedAt < AFTER_FAILURE_MS ? 'retry' : 'wait';
  }

  /** Undoes a charge that the journal did not take, in the same turn. */
  refund(amount: Micros): void {
    this.available += amount;
    this.total -= amount;
  }

  wait(waiter: Waiter): void {
    this.waiters.push(waiter);
    void this.sync();
  }

  /** Asks for more before the lease runs out, so that requests need not wait. */
  topUpIfLow(monotonicMs: number): void {
    if (this.available <= this.lease.lowWater && monotonicMs - this.failedAt >= AFTER_FAILURE_MS)
      void this.sync();
  }

  /** What keeps the campaign out of the feed, by the last that was seen of its budget. */
  shortages(campaign: BudgetedCampaign, nowMs: number): Shortage[] {
    const usedUp = this.view.usedUp(this.total, campaign, nowMs);
    if (usedUp.length > 0 || this.pacedAt <= this.lastChargeAt) return usedUp;
    // Released money seldom runs out exactly, so a spend that was just refused for pace counts too.
    return this.context.clock.monotonic() - this.pacedAt < this.context.intervalMs ? ['paced'] : [];
  }

  /** Takes note of the item. A read never raises the lease, but a changed cap ends it. */
  observe(budget: Budget): void {
    const before = this.view.budget;
    if (!this.view.update(budget) || before === undefined || sameCaps(before, budget)) return;
    this.lease.lapsesAt = this.pacedAt = -Infinity;
  }

  isDue(monotonicMs: number): boolean {
    if (this.isClosed || this.syncing !== undefined || monotonicMs - this.failedAt < AFTER_FAILURE_MS)
      return false;
    return (
      this.inDoubt ||
      monotonicMs - this.synced.at >= this.context.intervalMs ||
      this.holdsIdleLease(monotonicMs)
    );
  }

  /** Reports all that has been accepted up to now. False if DynamoDB could not be reached. */
  async flush(): Promise<boolean> {
    if (!this.isReported) await this.syncing;
    return this.isReported || this.sync();
  }

  /** Stops spending for good, reports, and returns the lease. */
  async retire(): Promise<boolean> {
    this.retiring = true;
    await this.syncing;
    return this.isClosed || this.sync();
  }

  /** Reports, and renews, resizes or returns the lease, in one write. It never overlaps itself, and never rejects. */
  sync(): Promise<boolean> {
    const ended = (succeeded: boolean): boolean => {
      if (!succeeded) this.failedAt = this.context.clock.monotonic();
      this.syncing = undefined;
      for (const waiter of this.waiters.splice(0)) waiter.resume();
      return succeeded;
    };
    return (this.syncing ??= this.writeEntry().then(
      () => ended(true),
      (error: unknown) => {
        this.context.onFailure(error);
        return ended(false);
      },
    ));
  }

  private async writeEntry(): Promise<void> {
    const { store, writer, clock, intervalMs } = this.context;
    let sent = { at: 0, total: this.total, lease: 0n, day: '', short: false };
    const written = await store.update(this.campaignId, (current) => {
      const [nowMs, at, total] = [clock.now(), clock.monotonic(), this.total];
      const reported = closeEntry(current, writer, total);
      const { lease, day, short } = this.nextLease(reported, nowMs, at);
      sent = { at, total, lease, day, short };
      // Lowered before the write is sent: from here on, spending is safe whether or not it lands.
      this.available = day === this.lease.day ? minMicros(this.available, lease) : 0n;
      if (lease === 0n && reported === current && !this.inDoubt) return undefined;
      this.inDoubt = true;
      if (lease === 0n) return reported;
      const silentAt = nowMs + (LEASE_INTERVALS + 1) * intervalMs;
      const entry = { reported: total, reportedAt: nowMs, lease, day, silentAt, charged: 0n };
      return { ...reported, entries: { ...reported.entries, [writer]: entry } };
    });
    const { at, total, lease, day, short } = sent;
    this.observe(written);
    this.inDoubt = false;
    this.synced = { at, total };
    // A cap that changed after this write, and that this instance has already seen, must not be outlived.
    const capsKept = sameCaps(this.budget ?? written, written);
    this.available = lease - (this.total - total);
    this.lease = {
      day,
      lapsesAt: capsKept ? at + LEASE_INTERVALS * intervalMs : -Infinity,
      lowWater: lease / 2n,
      short,
    };
  }

  private nextLease(
    others: Budget,
    nowMs: number,
    monotonicMs: number,
  ): { lease: Micros; day: string; short: boolean } {
    const campaign = this.context.campaign(this.campaignId);
    if (campaign === undefined || this.retiring || !this.registered)
      return { lease: 0n, day: '', short: false };
    const moment = this.view.moment(campaign, nowMs, nowMs);
    const demand = {
      waiting: this.waiters.map(({ amount }) => amount),
      accepted: this.holdsIdleLease(monotonicMs) ? 0n : this.total - this.synced.total,
      // The time that the account was closed says nothing of the rate now.
      elapsedMs: this.lease.lowWater === 0n ? 0 : monotonicMs - this.synced.at,
    };
    return {
      ...sizeLease(others, limitsOf(others, moment), demand, moment.intervalMs, nowMs),
      day: moment.day.date,
    };
  }

  private holdsIdleLease(monotonicMs: number): boolean {
    return this.lease.short && monotonicMs - Math.max(this.lastChargeAt, this.synced.at) >= SHORT_IDLE_MS;
  }
}
