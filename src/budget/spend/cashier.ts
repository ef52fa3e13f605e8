import { type Clock, type Micros, UNAVAILABLE } from '#core';
import type { AcceptedSpend, Spend, SpendJournal } from '../journal/spend-journal.js';
import type { Account } from '../lease/account.js';
import type { Accounts } from '../lease/accounts.js';
import type { BudgetedCampaign } from '../lease/budget-view.js';

export const REFUSAL_REASONS = [
  'budget_exhausted',
  'daily_budget_exhausted',
  'paced',
  'campaign_not_live',
  'unknown_campaign',
  'id_conflict',
  'retry',
] as const;

/** How a spend ends: one of two statuses, or the reason of a refusal. */
export type Outcome = 'accepted' | 'duplicate' | (typeof REFUSAL_REASONS)[number];

export interface CashierContext {
  readonly journal: SpendJournal;
  readonly accounts: Accounts;
  readonly clock: Clock;
  liveCampaign(id: string, nowMs: number): BudgetedCampaign | 'unknown_campaign' | 'campaign_not_live';
  /** Calls back once the event loop has taken in the requests that have arrived. */
  afterThisTurn(callback: () => void): void;
  onJournalFailure(error: unknown): void;
}

const MAX_WAIT_MS = 3000;

/** One HTTP request's spends. */
interface Order {
  readonly outcomes: Outcome[];
  readonly deadline: number;
  readonly resolve: (outcomes: Outcome[]) => void;
  readonly reject: (error: Error) => void;
  unanswered: number;
  failed: boolean;
  /** Where this order has a spend waiting in the current turn. Its later ones queue behind, to keep their order. */
  waitingOn?: Set<Account> | undefined;
}

interface Ticket {
  readonly spend: Spend;
  readonly order: Order;
  readonly position: number;
  outcome: Outcome | Account;
  waited: boolean;
}

interface Turn {
  readonly nowMs: number;
  readonly monotonicMs: number;
  readonly accepted: (AcceptedSpend & { readonly account: Account })[];
  /** The accounts whose journal rows change, each with the ids it has accepted in this turn. */
  readonly touched: Map<Account, Map<string, Micros>>;
}

/**
 * Answers spends. All that arrive in one turn of the event loop are decided, and committed in one synced
 * transaction, without yielding: nothing else ever sees a charge that is not on disk.
 */
export class Cashier {
  /** Spends that have had to wait for DynamoDB. */
  waits = 0;
  readonly outcomes: Partial<Record<Outcome, number>> = {};
  private queue: Ticket[] = [];

  constructor(private readonly context: CashierContext) {}

  spend(spends: readonly Spend[]): Promise<Outcome[]> {
    if (spends.length === 0) return Promise.resolve([]);
    return new Promise((resolve, reject) => {
      const deadline = this.context.clock.monotonic() + MAX_WAIT_MS;
      const order: Order = {
        outcomes: [],
        deadline,
        resolve,
        reject,
        unanswered: spends.length,
        failed: false,
        waitingOn: undefined,
      };
      for (const [position, spend] of spends.entries())
        this.enqueue({ spend, order, position, outcome: 'retry', waited: false });
    });
  }

  private enqueue(ticket: Ticket): void {
    if (this.queue.push(ticket) === 1) this.context.afterThisTurn(() => this.serveQueue());
  }

  private serveQueue(): void {
    const { clock, journal } = this.context;
    const tickets = this.queue.filter(({ order }) => !order.failed);
    this.queue = [];
    const turn: Turn = {
      nowMs: clock.now(),
      monotonicMs: clock.monotonic(),
      accepted: [],
      touched: new Map(),
    };
    try {
      for (const ticket of tickets) ticket.outcome = this.decide(ticket, turn);
      if (turn.touched.size > 0) journal.commit(turn.accepted, [...turn.touched.keys()], turn.nowMs);
    } catch (error) {
      return this.abandon(tickets, turn, error);
    }
    for (const account of turn.touched.keys()) account.registered = true;
    for (const ticket of tickets) this.answer(ticket);
    for (const account of turn.touched.keys()) account.topUpIfLow(turn.monotonicMs);
  }

  /** An outcome, or the account whose lease the spend has to wait for. */
  private decide({ spend, order }: Ticket, turn: Turn): Outcome | Account {
    const { id, campaignId, amount } = spend;
    // Before the campaign is looked at: a repeat is a duplicate even after the campaign has ended.
    let earlier = this.context.journal.amountAccepted(campaignId, id, turn.nowMs);
    if (earlier === undefined) {
      const campaign = this.context.liveCampaign(campaignId, turn.nowMs);
      if (typeof campaign === 'string') return campaign;
      const account = this.context.accounts.of(campaignId);
      earlier = turn.touched.get(account)?.get(id);
      if (earlier === undefined) return this.charge(spend, order, account, campaign, turn);
    }
    return earlier === amount ? 'duplicate' : 'id_conflict';
  }

  private charge(
    spend: Spend,
    order: Order,
    account: Account,
    campaign: BudgetedCampaign,
    turn: Turn,
  ): Outcome | Account {
    const verdict = order.waitingOn?.has(account)
      ? 'wait'
      : account.charge(spend.amount, campaign, turn.nowMs, turn.monotonicMs);
    if (verdict === 'charged') {
      turn.accepted.push({ spend, account, day: account.leaseDay });
      touch(turn, account).set(spend.id, spend.amount);
      return 'accepted';
    }
    if (verdict !== 'wait') return verdict;
    if (turn.monotonicMs >= order.deadline) return 'retry';
    if (!account.registered) touch(turn, account);
    (order.waitingOn ??= new Set()).add(account);
    return account;
  }

  private answer(ticket: Ticket): void {
    const { order, outcome, spend } = ticket;
    order.waitingOn = undefined;
    if (typeof outcome === 'string') {
      order.outcomes[ticket.position] = outcome;
      this.outcomes[outcome] = (this.outcomes[outcome] ?? 0) + 1;
      if (--order.unanswered === 0) order.resolve(order.outcomes);
      return;
    }
    if (!ticket.waited) this.waits++;
    ticket.waited = true;
    outcome.wait({ amount: spend.amount, resume: () => this.enqueue(ticket) });
  }

  private abandon(tickets: readonly Ticket[], turn: Turn, error: unknown): void {
    for (const { account, spend } of turn.accepted) account.refund(spend.amount);
    this.context.onJournalFailure(error);
    const problem = UNAVAILABLE.because(
      "This instance's disk is full or failing. Repeat the request with the same ids.",
    );
    for (const { order } of tickets) {
      order.failed = true;
      order.reject(problem);
    }
  }
}

function touch({ touched }: Turn, account: Account): Map<string, Micros> {
  let ids = touched.get(account);
  if (ids === undefined) touched.set(account, (ids = new Map<string, Micros>()));
  return ids;
}
