import { type Micros, calendarDay, maxMicros, minMicros } from '#core';
import type { SpendJournal } from '../journal/spend-journal.js';
import { type Budget, type Holding, closeHolding, isSilent } from './budget.js';
import { BudgetView } from './budget-view.js';
import type { HolderContext } from './holder-context.js';
import { LEASE_INTERVALS, type LeaseSize, sizeLease } from './lease-size.js';
import { type BudgetTerms, type Charge, type Shortage, limitsOf } from './limits.js';
import { SentTotal } from './sent-total.js';
import { type SeenSpends, expectedSpend, nothingSeen, updateSmallestSpend } from './smallest-spend.js';

export type Verdict = 'covered' | 'wait' | 'retry' | Shortage;

/** How long `retry` is answered from memory, when others hold the money and when DynamoDB has failed. */
const HELD_BY_OTHERS_MS = 100;
const AFTER_FAILURE_MS = 500;
/** When money is short, a lease that has been unused for this long goes back for others to use. */
const SHORT_IDLE_MS = 1000;

type Lease = LeaseSize & { readonly day: string };

const NO_LEASE: Lease = { lease: 0n, day: '', short: false, beyondPace: 0n };

/** This instance's side of one budget: the lease it spends from, and the writes that keep it. */
export class LeaseHolder {
  /** Whether the journal lists the budget, so that a restart returns its lease. No lease is asked for until it does. */
  registered: boolean;
  /** Set from telling a request to wait until the next sync ends. That request may not have called `wait` yet. */
  isAwaited = false;
  private available = 0n;
  private lease = { day: '', lapsesAt: -Infinity, lowWater: 0n, short: false, beyondPace: 0n };
  /** Set from the sending of a write until one succeeds: an earlier one may still land. */
  private inDoubt: boolean;
  private synced: { at: number; total: Micros };
  private syncing: Promise<boolean> | undefined;
  /** The charges that wait for the next sync. */
  private waiting: Charge[] = [];
  private retiring = false;
  private lastChargeAt = -Infinity;
  /** The running total after the last charge that ignored the pace. */
  private unpacedTotal = 0n;
  private seen = nothingSeen();
  /** The holding that the last write which succeeded left in the item. */
  private written: Holding | undefined;
  private failedAt = -Infinity;
  /** When the holding that was last written lapses, by the monotonic clock. A change of caps does not shorten it. */
  private standsUntil: number;

  private readonly view: BudgetView;
  private readonly sentTotal: SentTotal;

  /** `total` is all that this data folder has charged to the budget. After a restart it holds no lease. */
  constructor(
    readonly budgetId: string,
    public total: Micros,
    registered: boolean,
    private readonly context: HolderContext,
    private readonly journal: SpendJournal,
    private readonly onObserved: () => void,
  ) {
    this.registered = this.inDoubt = registered;
    this.standsUntil = registered ? -Infinity : Infinity;
    this.synced = { at: -Infinity, total };
    this.view = new BudgetView(context.writer, context.clock, context.intervalMs);
    this.sentTotal = new SentTotal(journal);
  }

  /** The day that a charge made now belongs to. */
  get leaseDay(): string {
    return this.lease.day;
  }

  /** Whether the item certainly has no holding of ours, and none is on its way. */
  get isClosed(): boolean {
    return (
      !this.inDoubt && this.syncing === undefined && this.budget?.holdings[this.context.writer] === undefined
    );
  }

  get isReported(): boolean {
    return !this.inDoubt && this.total === this.synced.total;
  }

  /** How long ago the last report was, if there has been spend since. */
  reportLagMs(monotonicMs: number): number {
    return this.total === this.synced.total ? 0 : monotonicMs - this.synced.at;
  }

  /** When its budget was last read, by the monotonic clock. */
  get readAt(): number {
    return this.view.readAt;
  }

  get isInUse(): boolean {
    return this.view.isInUse;
  }

  get budget(): Budget | undefined {
    return this.view.budget;
  }

  /** Whether the lease covers a charge, or why not. `wait` means that a sync may find the money. */
  judge(charge: Charge, terms: BudgetTerms, nowMs: number, monotonicMs: number): Verdict {
    if (
      charge.amount <= (charge.ignoresPace ? this.available : this.available - this.lease.beyondPace) &&
      monotonicMs < this.lease.lapsesAt &&
      this.lease.day === calendarDay(terms, nowMs).date
    )
      return 'covered';
    const ageMs = monotonicMs - this.view.readAt;
    const refusal =
      ageMs < this.context.intervalMs ? this.view.refusalOf(charge, this.total, terms, nowMs) : undefined;
    if (refusal !== undefined && (refusal !== 'retry' || ageMs < HELD_BY_OTHERS_MS)) return refusal;
    return this.waitOrRetry(monotonicMs);
  }

  /** Charges the lease with what `judge` has just found covered. */
  charge({ amount, ignoresPace }: Charge, monotonicMs: number): void {
    this.available -= amount;
    this.total += amount;
    this.lastChargeAt = monotonicMs;
    if (ignoresPace) this.unpacedTotal = this.total;
    if (this.seen.accepted === null || amount < this.seen.accepted) this.seen.accepted = amount;
  }

  noteRefusal({ amount }: Charge): void {
    this.seen.refused = minMicros(this.seen.refused ?? amount, amount);
    this.seen.refusals++;
  }

  /** Whether a charge that is in the queue by now is sure to count. `wait` means that a sync may show that it is. */
  vouch(monotonicMs: number): 'counts' | 'wait' | 'retry' {
    if (!this.context.lock.isHeld) return 'retry';
    return monotonicMs < this.standsUntil ? 'counts' : this.waitOrRetry(monotonicMs);
  }

  /** Undoes a charge that the journal did not take. A write may have lowered the lease since, so only the next one frees the money. */
  refund(amount: Micros): void {
    this.total -= amount;
  }

  /** Asks for a lease that covers these charges too. It resolves when the next sync ends, however that went. */
  wait(charges: readonly Charge[]): Promise<unknown> {
    this.waiting.push(...charges);
    return this.sync();
  }

  /** Asks for more before the lease runs out, so that requests need not wait. */
  topUpIfLow(monotonicMs: number): void {
    if (this.available <= this.lease.lowWater && monotonicMs - this.failedAt >= AFTER_FAILURE_MS)
      void this.sync();
  }

  /** What the campaign's next spend is taken to be. */
  nextCharge(nowMs: number, price?: Micros): Charge {
    if (price !== undefined) return { amount: price, ignoresPace: true };
    const smallest = updateSmallestSpend(this.budget?.smallestSpend ?? null, this.seen, nowMs);
    return { amount: expectedSpend(smallest, nowMs), ignoresPace: false };
  }

  /** What the budget lacks for a charge, by the last that was seen of it. */
  shortagesFor(next: Charge, terms: BudgetTerms, nowMs: number): Shortage[] {
    return this.view.shortagesFor(next, this.total, terms, nowMs);
  }

  /** Takes note of the item. A read never raises the lease, but a changed cap ends it. */
  observe(budget: Budget): void {
    this.onObserved();
    const before = this.view.budget;
    if (this.view.update(budget) && before !== undefined && before.capsVersion !== budget.capsVersion)
      this.lease.lapsesAt = -Infinity;
  }

  isDue(monotonicMs: number): boolean {
    if (this.syncing !== undefined || monotonicMs - this.failedAt < AFTER_FAILURE_MS) return false;
    if (this.hasRefusalToShare()) return true;
    if (this.isClosed) return false;
    return (
      this.inDoubt ||
      // Whoever changed the caps waits for this write.
      (this.written !== undefined && this.written.capsVersion !== this.budget?.capsVersion) ||
      (this.written !== undefined && this.written.durability !== this.context.lock.durability) ||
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
      this.isAwaited = false;
      this.waiting = [];
      return succeeded;
    };
    return (this.syncing ??= this.writeHolding().then(
      () => ended(true),
      (error: unknown) => {
        this.context.onFailure(error);
        return ended(false);
      },
    ));
  }

  private async writeHolding(): Promise<void> {
    const { store, writer, clock, intervalMs, lock } = this.context;
    if (this.waiting.length > 0 && this.mustKeepDay(this.written, clock.now()))
      await this.context.drainOutbox?.();
    let sent = { ...NO_LEASE, at: 0, total: this.total, isNews: false };

    // The amounts seen since the last write. If this one fails they are lost, which later spends make up for.
    const seen: SeenSpends[] = [];
    const written = await store.update(this.budgetId, async (current) => {
      const [nowMs, at, total] = [clock.now(), clock.monotonic(), this.total];
      const standing = current.holdings[writer];
      // Checked after the read, so that this write cannot land after the one that settles the folder as lost.
      if (!lock.isHeld) throw new Error("The spend journal's lock has lapsed.");
      this.assertOwnHolding(standing);
      seen.push(this.seen);
      this.seen = nothingSeen();
      const smallestSpend = seen.reduce(
        (known, some) => updateSmallestSpend(known, some, nowMs),
        current.smallestSpend,
      );
      const reported = { ...closeHolding(current, writer, total), smallestSpend };
      const next = this.mustKeepDay(standing, nowMs) ? NO_LEASE : this.nextLease(reported, nowMs, at);
      const { lease, day } = next;
      const isIdle = lease === 0n && standing === undefined && !this.inDoubt;
      const changesNothing = isIdle && smallestSpend === current.smallestSpend;
      const isRenewal = standing !== undefined && !isSilent(standing, nowMs) && !this.inDoubt;
      sent = { ...next, at, total, isNews: sent.isNews || !(isRenewal || changesNothing) };
      // Lowered before the write is sent: from here on, spending is safe whether or not it lands.
      this.available = day === this.lease.day ? minMicros(this.available, lease) : 0n;
      if (changesNothing) return undefined;
      this.inDoubt = true;
      const hasUnsent = standing !== undefined && this.journal.hasUnsent(this.budgetId);
      const waitsToSend = hasUnsent || (standing !== undefined && this.context.isUnheard());
      // `total` may include charges that are on their way to the disk. If they fail, so must this write.
      await this.journal.committing;
      if (lease === 0n && !waitsToSend) return reported;
      const holding: Holding = {
        reported: total,
        reportedAt: nowMs,
        lease,
        day: lease === 0n ? (standing?.day ?? day) : day,
        silentAt: nowMs + (LEASE_INTERVALS + 1) * intervalMs,
        charged: 0n,
        capsVersion: current.capsVersion,
        durability: lock.durability,
        sent: hasUnsent ? maxMicros(standing.sent, this.sentTotal.update(total)) : total,
      };
      return { ...reported, holdings: { ...reported.holdings, [writer]: holding } };
    });
    const { at, total, lease, day, short, beyondPace, isNews } = sent;
    this.observe(written);
    this.written = written.holdings[writer];

    if (isNews) this.context.onChange(this.budgetId, this.written?.day);
    this.inDoubt = false;
    this.synced = { at, total };
    this.standsUntil = this.written === undefined ? Infinity : at + LEASE_INTERVALS * intervalMs;
    // If this instance has already seen newer caps than the lease was granted under, it must not use the lease.
    const capsKept = (this.budget ?? written).capsVersion === written.capsVersion;
    this.available = lease - (this.total - total);
    this.lease = {
      day,
      lapsesAt: capsKept ? at + LEASE_INTERVALS * intervalMs : -Infinity,
      lowWater: lease / 2n,
      short,
      beyondPace,
    };
  }

  /** Only this process writes the folder's holding. If it took another process's holding for its own, both would spend the same lease. */
  private assertOwnHolding(standing: Holding | undefined): void {
    const isAhead = standing !== undefined && standing.reported > this.total;
    const isForeign = !this.inDoubt && standing?.reportedAt !== this.written?.reportedAt;
    if (!isAhead && !isForeign) return;
    this.available = 0n;
    this.context.onCopyDetected();
    throw new Error("Another process has written this data folder's holding.");
  }

  /** A refusal can take the campaign out of the feed, which the other instances must learn. */
  private hasRefusalToShare(): boolean {
    if (this.seen.refused === null || this.seen.accepted !== null) return false;
    const known = this.budget?.smallestSpend ?? null;
    return updateSmallestSpend(known, this.seen, this.context.clock.now()) !== known;
  }

  /** If the folder is lost, its unsent spends are taken back from the holding's day. So that day stays until they are sent. */
  private mustKeepDay(holding: Holding | undefined, nowMs: number): boolean {
    if (this.context.drainOutbox === undefined || holding === undefined) return false;
    const terms = this.context.termsOf(this.budgetId);
    const isOtherDay = terms !== undefined && holding.day !== calendarDay(terms, nowMs).date;
    return isOtherDay && this.journal.hasUnsent(this.budgetId);
  }

  private nextLease(others: Budget, nowMs: number, monotonicMs: number): Lease {
    const terms = this.context.termsOf(this.budgetId);
    if (terms === undefined || terms.revision <= others.staleThrough || this.retiring || !this.registered)
      return NO_LEASE;
    const moment = this.view.moment(terms, nowMs, nowMs);
    const demand = {
      waiting: this.waiting.map(({ amount }) => amount),
      ignoresPace:
        this.unpacedTotal > this.synced.total || this.waiting.some(({ ignoresPace }) => ignoresPace),
      accepted: this.holdsIdleLease(monotonicMs) ? 0n : this.total - this.synced.total,
      // Time that passed without a lease says nothing of the rate of spend now.
      elapsedMs: this.lease.lowWater === 0n ? 0 : monotonicMs - this.synced.at,
    };
    return {
      ...sizeLease(others, limitsOf(others, moment), demand, moment.intervalMs, nowMs),
      day: moment.day.date,
    };
  }

  private waitOrRetry(monotonicMs: number): 'wait' | 'retry' {
    return this.retiring || monotonicMs - this.failedAt < AFTER_FAILURE_MS ? 'retry' : 'wait';
  }

  private holdsIdleLease(monotonicMs: number): boolean {
    return this.lease.short && monotonicMs - Math.max(this.lastChargeAt, this.synced.at) >= SHORT_IDLE_MS;
  }
}
