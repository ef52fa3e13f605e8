import pLimit from 'p-limit';
import { advertiserBudgetId } from '../../ledger/index.js';
import type { SpendJournal } from '../journal/spend-journal.js';
import type { HolderContext } from './holder-context.js';
import { LeaseHolder } from './lease-holder.js';
import { reportsNow } from './report-pace.js';

/** Enough to get round hundreds of budgets in an interval, and few enough to leave the event loop to requests. */
const SYNCS_AT_ONCE = 8;
/** For a flush or a shutdown, where someone waits. Without a limit, thousands of calls would time out before they were sent. */
const URGENT_SYNCS_AT_ONCE = 128;

/** This instance's lease holders, one for each budget, and the flusher's passes over them. */
export class LeaseHolders {
  private readonly holders = new Map<string, LeaseHolder>();
  /** So that no spend and no feed has to build a budget's id. */
  private readonly byAdvertiser = new Map<string, LeaseHolder>();
  private readonly observed = new Set<string>();

  /** Budgets that may have had a lease when the last process ended are due at once, to report their spend and return it. */
  constructor(
    private readonly journal: SpendJournal,
    private readonly context: HolderContext,
  ) {
    for (const budgetId of journal.registeredBudgets()) this.open(budgetId, true);
  }

  of(budgetId: string): LeaseHolder {
    return this.holders.get(budgetId) ?? this.open(budgetId, false);
  }

  ofAdvertiser(advertiserId: string): LeaseHolder {
    let holder = this.byAdvertiser.get(advertiserId);
    if (holder === undefined)
      this.byAdvertiser.set(advertiserId, (holder = this.of(advertiserBudgetId(advertiserId))));
    return holder;
  }

  all(): LeaseHolder[] {
    return [...this.holders.values()];
  }

  /** The budgets that have been read or written since the last call. */
  takeObserved(): string[] {
    const budgetIds = [...this.observed];
    this.observed.clear();
    return budgetIds;
  }

  /** One write for each budget that is due, and none for idle ones. */
  async flushDue(): Promise<void> {
    const isDue = (holder: LeaseHolder): boolean => holder.isDue(this.context.clock.monotonic());
    const early = this.dueEarly();
    const due = this.all().filter((holder) => isDue(holder) || early.has(holder));
    if (due.length > 0)
      await pLimit(SYNCS_AT_ONCE).map(due, (holder) => (early.has(holder) || isDue(holder)) && holder.sync());
    await this.deregisterClosed();
  }

  /** False if some budget could not be reached. */
  async flushAll(): Promise<boolean> {
    let reached = true;
    await pLimit(URGENT_SYNCS_AT_ONCE).map(this.all(), async (holder) => {
      if (reached && !(await holder.flush())) reached = false;
    });
    return reached;
  }

  /** False if some lease is still out. The journal then keeps its budget listed for the next start. */
  async retireAll(): Promise<boolean> {
    const retired = await pLimit(URGENT_SYNCS_AT_ONCE).map(this.all(), (holder) => holder.retire());
    await this.deregisterClosed();
    return retired.every(Boolean);
  }

  /** Forgets the holders that have no holding and are no longer wanted. Their totals stay in the journal. */
  keepOnly(wanted: (holder: LeaseHolder) => boolean): void {
    this.byAdvertiser.clear();
    for (const holder of this.holders.values())
      if (holder.isClosed && !holder.registered && !holder.isAwaited && !wanted(holder))
        this.holders.delete(holder.budgetId);
  }

  /** Those to report before they are due, so that not too many fall due at once. */
  private dueEarly(): Set<LeaseHolder> {
    const { clock, intervalMs } = this.context;
    const monotonicMs = clock.monotonic();
    const lagging = this.all()
      .map((holder) => ({ holder, lagMs: holder.reportLagMs(monotonicMs) }))
      .filter(({ lagMs }) => lagMs > 0)
      .sort((first, second) => second.lagMs - first.lagMs);
    const count = reportsNow(
      lagging.map(({ lagMs }) => lagMs),
      intervalMs,
    );
    return new Set(
      lagging.slice(0, count).flatMap(({ holder, lagMs }) => (lagMs < intervalMs ? holder : [])),
    );
  }

  private open(budgetId: string, registered: boolean): LeaseHolder {
    const holder = new LeaseHolder(
      budgetId,
      this.journal.totalOf(budgetId),
      registered,
      this.context,
      this.journal,
      () => this.observed.add(budgetId),
    );
    this.holders.set(budgetId, holder);
    return holder;
  }

  private async deregisterClosed(): Promise<void> {
    const closed = this.all().filter((holder) => holder.registered && holder.isClosed);
    if (closed.length === 0) return;
    // Memory first: should the journal's write fail unseen, the next lease registers again.
    for (const holder of closed) holder.registered = false;
    await this.journal.deregister(closed.map(({ budgetId }) => budgetId));
  }
}
