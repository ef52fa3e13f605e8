import { type Clock, type Micros, UNAVAILABLE } from '#core';
import type { AcceptedSpend, Spend, SpendJournal } from '../journal/spend-journal.js';
import type { LeaseHolder } from '../lease/lease-holder.js';
import type { LeaseHolders } from '../lease/lease-holders.js';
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

export interface SpendContext {
  readonly journal: SpendJournal;
  readonly holders: LeaseHolders;
  readonly clock: Clock;
  /** The campaign that may be charged for the spend, or why there is none. */
  campaignFor(spend: Spend, nowMs: number): BudgetedCampaign | 'unknown_campaign' | 'campaign_not_live';
  /** Calls back once the event loop has taken in the requests that have arrived. */
  afterThisTurn(callback: () => void): void;
  onJournalFailure(error: unknown): void;
}

const MAX_WAIT_MS = 3000;

/** One HTTP request's spends. */
interface SpendRequest {
  readonly outcomes: Outcome[];
  readonly deadline: number;
  readonly resolve: (outcomes: Outcome[]) => void;
  readonly reject: (error: Error) => void;
  unanswered: number;
  failed: boolean;
  /** Where this request has a spend waiting in the current group. Its later ones queue behind, to keep their order. */
  waitingOn?: Set<LeaseHolder> | undefined;
}

interface PendingSpend {
  readonly spend: Spend;
  readonly request: SpendRequest;
  readonly position: number;
  outcome: Outcome | LeaseHolder;
  waited: boolean;
}

interface CommitGroup {
  readonly nowMs: number;
  readonly monotonicMs: number;
  readonly accepted: (AcceptedSpend & { readonly holder: LeaseHolder })[];
  /** The holders whose journal rows change, each with the ids it has accepted in this group. */
  readonly touched: Map<LeaseHolder, Map<string, Micros>>;
}

/**
 * Answers spends. All that arrive in one turn of the event loop are decided, and committed in one synced
 * transaction, without yielding: nothing else ever sees a charge that is not on disk.
 */
export class SpendProcessor {
  /** Spends that have had to wait for DynamoDB. */
  waits = 0;
  readonly outcomes: Partial<Record<Outcome, number>> = {};
  private queue: PendingSpend[] = [];

  constructor(private readonly context: SpendContext) {}

  spend(spends: readonly Spend[]): Promise<Outcome[]> {
    if (spends.length === 0) return Promise.resolve([]);
    return new Promise((resolve, reject) => {
      const deadline = this.context.clock.monotonic() + MAX_WAIT_MS;
      const request: SpendRequest = {
        outcomes: [],
        deadline,
        resolve,
        reject,
        unanswered: spends.length,
        failed: false,
        waitingOn: undefined,
      };
      for (const [position, spend] of spends.entries())
        this.enqueue({ spend, request, position, outcome: 'retry', waited: false });
    });
  }

  private enqueue(pending: PendingSpend): void {
    if (this.queue.push(pending) === 1) this.context.afterThisTurn(() => this.processQueue());
  }

  private processQueue(): void {
    const { clock, journal } = this.context;
    const batch = this.queue.filter(({ request }) => !request.failed);
    this.queue = [];
    const group: CommitGroup = {
      nowMs: clock.now(),
      monotonicMs: clock.monotonic(),
      accepted: [],
      touched: new Map(),
    };
    try {
      for (const pending of batch) pending.outcome = this.decide(pending, group);
      if (group.touched.size > 0) journal.commit(group.accepted, [...group.touched.keys()], group.nowMs);
    } catch (error) {
      return this.abandon(batch, group, error);
    }
    for (const holder of group.touched.keys()) holder.registered = true;
    for (const pending of batch) this.answer(pending);
    for (const holder of group.touched.keys()) holder.topUpIfLow(group.monotonicMs);
  }

  /** An outcome, or the holder whose lease the spend has to wait for. */
  private decide({ spend, request }: PendingSpend, group: CommitGroup): Outcome | LeaseHolder {
    const { id, campaignId, amount } = spend;
    // Before the campaign is looked at: a repeat is a duplicate even after the campaign has ended.
    let earlier = this.context.journal.amountAccepted(campaignId, id, group.nowMs);
    if (earlier === undefined) {
      const campaign = this.context.campaignFor(spend, group.nowMs);
      if (typeof campaign === 'string') return campaign;
      const holder = this.context.holders.of(campaignId);
      earlier = group.touched.get(holder)?.get(id);
      if (earlier === undefined) return this.charge(spend, request, holder, campaign, group);
    }
    return earlier === amount ? 'duplicate' : 'id_conflict';
  }

  private charge(
    spend: Spend,
    request: SpendRequest,
    holder: LeaseHolder,
    campaign: BudgetedCampaign,
    group: CommitGroup,
  ): Outcome | LeaseHolder {
    const verdict = request.waitingOn?.has(holder)
      ? 'wait'
      : holder.charge(spend.amount, campaign, group.nowMs, group.monotonicMs);
    if (verdict === 'charged') {
      group.accepted.push({ spend, holder, day: holder.leaseDay });
      touch(group, holder).set(spend.id, spend.amount);
      return 'accepted';
    }
    // On a full disk a lease would be of no use, and the answer should name the disk.
    if (verdict === 'wait' || verdict === 'retry') this.context.journal.assertWritable();
    if (verdict !== 'wait') return verdict;
    if (group.monotonicMs >= request.deadline) return 'retry';
    if (!holder.registered) touch(group, holder);
    (request.waitingOn ??= new Set()).add(holder);
    return holder;
  }

  private answer(pending: PendingSpend): void {
    const { request, outcome, spend } = pending;
    request.waitingOn = undefined;
    if (typeof outcome === 'string') {
      request.outcomes[pending.position] = outcome;
      this.outcomes[outcome] = (this.outcomes[outcome] ?? 0) + 1;
      if (--request.unanswered === 0) request.resolve(request.outcomes);
      return;
    }
    if (!pending.waited) this.waits++;
    pending.waited = true;
    outcome.wait({ amount: spend.amount, resume: () => this.enqueue(pending) });
  }

  private abandon(batch: readonly PendingSpend[], group: CommitGroup, error: unknown): void {
    for (const { holder, spend } of group.accepted) holder.refund(spend.amount);
    this.context.onJournalFailure(error);
    const problem = UNAVAILABLE.because(
      "This instance's disk is full or failing. Repeat the request with the same ids.",
    );
    for (const { request } of batch) {
      request.failed = true;
      request.reject(problem);
    }
  }
}

function touch({ touched }: CommitGroup, holder: LeaseHolder): Map<string, Micros> {
  let ids = touched.get(holder);
  if (ids === undefined) touched.set(holder, (ids = new Map<string, Micros>()));
  return ids;
}
