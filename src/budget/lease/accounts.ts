import pLimit from 'p-limit';
import type { SpendJournal } from '../journal/spend-journal.js';
import { Account, type AccountContext } from './account.js';

/** Enough to get round hundreds of budgets in an interval, and few enough to leave the event loop to requests. */
const SYNCS_AT_ONCE = 8;
/** When someone is waiting. With thousands at once, the last would time out before they were sent. */
const URGENT_SYNCS_AT_ONCE = 128;

/** Every account of this instance, and the flusher's passes over them. */
export class Accounts {
  private readonly accounts = new Map<string, Account>();
  private readonly observed = new Set<string>();

  /** The accounts that were open when the last process ended are due at once, to report and return their leases. */
  constructor(
    private readonly journal: SpendJournal,
    private readonly context: AccountContext,
  ) {
    for (const campaignId of journal.registeredCampaigns()) this.open(campaignId, true);
  }

  of(campaignId: string): Account {
    return this.accounts.get(campaignId) ?? this.open(campaignId, false);
  }

  all(): Account[] {
    return [...this.accounts.values()];
  }

  /** The campaigns whose budgets have been read or written since the last call. */
  takeObserved(): string[] {
    const campaignIds = [...this.observed];
    this.observed.clear();
    return campaignIds;
  }

  /** One write for each budget that is due, and none for idle ones. */
  async flushDue(): Promise<void> {
    const isDue = (account: Account): boolean => account.isDue(this.context.clock.monotonic());
    await pLimit(SYNCS_AT_ONCE).map(this.all().filter(isDue), (account) => isDue(account) && account.sync());
    this.deregisterClosed();
  }

  /** False if some budget could not be reached. */
  async flushAll(): Promise<boolean> {
    let reached = true;
    await pLimit(URGENT_SYNCS_AT_ONCE).map(this.all(), async (account) => {
      if (reached && !(await account.flush())) reached = false;
    });
    return reached;
  }

  /** False if some lease is still out. The journal then keeps its account for the next start. */
  async retireAll(): Promise<boolean> {
    const retired = await pLimit(URGENT_SYNCS_AT_ONCE).map(this.all(), (account) => account.retire());
    this.deregisterClosed();
    return retired.every(Boolean);
  }

  /** Lets go of closed accounts that are no longer wanted. Their totals stay in the journal. */
  keepOnly(wanted: (account: Account) => boolean): void {
    for (const account of this.accounts.values())
      if (account.isClosed && !account.registered && !wanted(account))
        this.accounts.delete(account.campaignId);
  }

  private open(campaignId: string, registered: boolean): Account {
    const account = new Account(campaignId, this.journal.totalOf(campaignId), registered, this.context, () =>
      this.observed.add(campaignId),
    );
    this.accounts.set(campaignId, account);
    return account;
  }

  private deregisterClosed(): void {
    const closed = this.all().filter((account) => account.registered && account.isClosed);
    if (closed.length === 0) return;
    // Memory first: should the journal's write fail unseen, the next lease registers again.
    for (const account of closed) account.registered = false;
    this.journal.deregister(closed.map(({ campaignId }) => campaignId));
  }
}
