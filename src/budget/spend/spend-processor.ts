import { type Clock, type Micros, UNAVAILABLE } from '#core';
import type { AcceptedSpend, Spend, SpendJournal } from '../journal/spend-journal.js';
import type { LeaseHolder } from '../lease/lease-holder.js';
import type { LeaseHolders } from '../lease/lease-holders.js';
import type { BudgetedCampaign } from '../lease/budget-view.js';
import { Linger } from './linger.js';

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

/** The event queue, as the second place that a spend reaches. */
export interface SpendQueue {
  readonly isFailing: boolean;
  /** Resolves once the queue has confirmed the journal's spends with these sequences. */
  confirm(first: number, last: number): Promise<void>;
}

export interface SpendContext {
  readonly journal: SpendJournal;
  /** If it is given, a spend is accepted only once it is in the queue too. */
  readonly queue: SpendQueue | undefined;
  readonly holders: LeaseHolders;
  readonly clock: Clock;
  /** The campaign that may be charged for the spend, or why there is none. */
  campaignFor(spend: Spend, nowMs: number): BudgetedCampaign | 'unknown_campaign' | 'campaign_not_live';
  /** Calls back once the event loop has taken in the requests that have arrived, and `delayMs` have passed. */
  afterThisTurn(callback: () => void, delayMs: number): void;
  onJournalFailure(error: unknown): void;
}

const MAX_WAIT_MS = 3000;
/** So many spends are committed without waiting for the end of the turn, so that the disk works while more are read. */
const EARLY_GROUP = 32;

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
  /** `wait` is for the holder's next write to the budget. */
  outcome: Outcome | 'wait';
  holder: LeaseHolder | undefined;
  waited: boolean;
  /** With a queue, the sequence of the spend of an earlier group that it repeats. */
  repeats?: number;
}

interface CommitGroup {
  readonly nowMs: number;
  readonly monotonicMs: number;
  readonly spends: readonly PendingSpend[];
  readonly accepted: (AcceptedSpend & { readonly holder: LeaseHolder })[];
  /** The holders whose journal rows change, each with the ids it has accepted in this group. */
  readonly touched: Map<LeaseHolder, Map<string, Micros>>;
  /** The sequence of its first charge. */
  readonly firstSequence: number;
  /** Whether to write even if nothing changes, to learn whether the disk still fails. */
  testsDisk: boolean;
}

/**
 * Answers spends. Those that arrive in one turn of the event loop, or during the journal's last commit, are decided
 * together and committed in one synced transaction. Only one such group is on its way to the disk at a time.
 */
export class SpendProcessor {
  /** Spends that have had to wait for DynamoDB. */
  waits = 0;
  readonly outcomes: Partial<Record<Outcome, number>> = {};
  private arrived: PendingSpend[] = [];
  /** What is due to start the next group, if anything is. */
  private scheduled: (() => void) | undefined;
  private readonly linger = new Linger();
  /** When the group that is on its way to the disk was decided, by the monotonic clock. */
  private committingSince: number | undefined;

  constructor(private readonly context: SpendContext) {}

  spend(spends: readonly Spend[]): Promise<Outcome[]> {
    if (spends.length === 0) return Promise.resolve([]);
    // Each charge made now would be billed, although its caller hears 503.
    if (this.context.queue?.isFailing) return Promise.reject(queueProblem());
    const monotonicMs = this.context.clock.monotonic();
    if (monotonicMs - (this.committingSince ?? Infinity) > MAX_WAIT_MS)
      return Promise.reject(this.failForDisk(this.arrived.splice(0), new Error('A commit is not ending.')));
    this.linger.noteArrival(monotonicMs);
    return new Promise((resolve, reject) => {
      const request: SpendRequest = {
        outcomes: [],
        deadline: monotonicMs + MAX_WAIT_MS,
        resolve,
        reject,
        unanswered: spends.length,
        failed: false,
        waitingOn: undefined,
      };
      spends.forEach((spend, position) =>
        this.arrived.push({ spend, request, position, outcome: 'retry', holder: undefined, waited: false }),
      );
      this.startGroup();
    });
  }

  private startGroup(): void {
    if (this.arrived.length >= EARLY_GROUP) void this.processGroup();
    else if (this.arrived.length > 0) this.scheduleGroup();
  }

  private scheduleGroup(): void {
    if (this.scheduled !== undefined) return;
    const { clock } = this.context;
    const delayMs = this.linger.delayMs(clock.monotonic());
    const start = (): void => {
      // Its group has filled up, and gone early.
      if (this.scheduled !== start) return;
      this.scheduled = undefined;
      if (delayMs > 0) this.linger.noteEndOfWait(clock.monotonic());
      void this.processGroup();
    };
    this.context.afterThisTurn((this.scheduled = start), delayMs);
  }

  /** It never starts a group at once, which could part the spends of one request that are resumed together. */
  private resume(pending: PendingSpend): void {
    this.arrived.push(pending);
    this.scheduleGroup();
  }

  private async processGroup(): Promise<void> {
    if (this.committingSince !== undefined || this.arrived.length === 0) return;
    const { clock, journal, queue } = this.context;
    const group: CommitGroup = {
      nowMs: clock.now(),
      monotonicMs: clock.monotonic(),
      spends: this.arrived.filter(({ request }) => !request.failed),
      accepted: [],
      touched: new Map(),
      firstSequence: journal.lastSequence + 1,
      testsDisk: false,
    };
    this.arrived = [];
    this.scheduled = undefined;
    this.committingSince = group.monotonicMs;
    try {
      for (const pending of group.spends) pending.outcome = this.decide(pending, group);
      if (group.touched.size > 0 || group.testsDisk)
        await journal.commit(group.accepted, [...group.touched.keys()], group.nowMs);
    } catch (error) {
      return this.abandon(group, error);
    } finally {
      this.committingSince = undefined;
    }
    for (const holder of group.touched.keys()) holder.registered = true;
    const unconfirmed: PendingSpend[] = [];
    for (const pending of group.spends) {
      pending.request.waitingOn = undefined;
      if (queue !== undefined && isCharged(pending)) unconfirmed.push(pending);
      else this.answer(pending);
    }
    for (const holder of group.touched.keys()) holder.topUpIfLow(group.monotonicMs);
    // A repeat waits for the send of its original alone, so that a slow one holds up no new spend.
    if (queue !== undefined)
      for (const [repeats, spends] of Map.groupBy(unconfirmed, (pending) => pending.repeats))
        void this.answerOnceQueued(
          spends,
          queue.confirm(repeats ?? group.firstSequence, repeats ?? journal.lastSequence),
        );
    // Before the answers are written, so that the disk works meanwhile.
    this.startGroup();
  }

  private decide(pending: PendingSpend, group: CommitGroup): Outcome | 'wait' {
    const { journal, holders, queue } = this.context;
    const { id, campaignId, amount } = pending.spend;
    // Before the campaign is looked at: a repeat is a duplicate even after the campaign has ended.
    const earlier = journal.findEarlier(campaignId, id, group.nowMs);
    if (earlier !== undefined) {
      if (queue === undefined) return repeatOutcome(earlier.amount, amount);
      // The first request may have got 503, so this one has to see its spend into the queue.
      const holder = (pending.holder = holders.of(campaignId));
      const verdict = holder.vouch(group.monotonicMs);
      if (verdict !== 'counts') return this.postpone(verdict, pending.request, holder, group);
      pending.repeats = earlier.sequence;
      return repeatOutcome(earlier.amount, amount);
    }
    const campaign = this.context.campaignFor(pending.spend, group.nowMs);
    if (typeof campaign === 'string') return campaign;
    const holder = (pending.holder = holders.of(campaignId));
    const amountInGroup = group.touched.get(holder)?.get(id);
    return amountInGroup === undefined
      ? this.charge(pending, holder, campaign, group)
      : repeatOutcome(amountInGroup, amount);
  }

  private charge(
    { spend, request }: PendingSpend,
    holder: LeaseHolder,
    campaign: BudgetedCampaign,
    group: CommitGroup,
  ): Outcome | 'wait' {
    const verdict = request.waitingOn?.has(holder)
      ? 'wait'
      : holder.charge(spend, campaign, group.nowMs, group.monotonicMs);
    if (verdict === 'wait' || verdict === 'retry') return this.postpone(verdict, request, holder, group);
    if (verdict !== 'charged') return verdict;
    group.accepted.push({ spend, holder, day: holder.leaseDay });
    touch(group, holder).set(spend.id, spend.amount);
    return 'accepted';
  }

  private postpone(
    verdict: 'wait' | 'retry',
    request: SpendRequest,
    holder: LeaseHolder,
    group: CommitGroup,
  ): 'wait' | 'retry' {
    // On a full disk a lease would be of no use, and the answer should name the disk.
    group.testsDisk = this.context.journal.isFailing;
    if (verdict === 'retry' || group.monotonicMs >= request.deadline) return 'retry';
    if (!holder.registered) touch(group, holder);
    (request.waitingOn ??= new Set()).add(holder);
    return 'wait';
  }

  private answer(pending: PendingSpend): void {
    const { request, outcome, spend } = pending;
    if (outcome !== 'wait') {
      request.outcomes[pending.position] = outcome;
      this.outcomes[outcome] = (this.outcomes[outcome] ?? 0) + 1;
      if (--request.unanswered === 0) request.resolve(request.outcomes);
      return;
    }
    if (!pending.waited) this.waits++;
    pending.waited = true;
    pending.holder?.wait({ charge: spend, resume: () => this.resume(pending) });
  }

  /** A spend that the queue did not confirm in time stays charged, since it may yet arrive. */
  private async answerOnceQueued(spends: readonly PendingSpend[], confirmed: Promise<void>): Promise<void> {
    try {
      await confirmed;
    } catch {
      return fail(spends, queueProblem());
    }
    const monotonicMs = this.context.clock.monotonic();
    for (const pending of spends) {
      if (pending.holder?.vouch(monotonicMs) === 'counts') this.answer(pending);
      else fail([pending], queueProblem());
    }
  }

  private abandon(group: CommitGroup, error: unknown): void {
    for (const { holder, spend } of group.accepted) holder.refund(spend.amount);
    this.failForDisk(group.spends, error);
    this.scheduleGroup();
  }

  private failForDisk(spends: readonly PendingSpend[], error: unknown): Error {
    this.context.onJournalFailure(error);
    const problem = UNAVAILABLE.because(
      "This instance's disk is full or failing. Repeat the request with the same ids.",
    );
    fail(spends, problem);
    return problem;
  }
}

function repeatOutcome(earlier: Micros, amount: Micros): Outcome {
  return earlier === amount ? 'duplicate' : 'id_conflict';
}

/** Whether the answer tells the caller that a spend of this id has been charged. */
function isCharged({ outcome }: PendingSpend): boolean {
  return outcome === 'accepted' || outcome === 'duplicate' || outcome === 'id_conflict';
}

function queueProblem(): Error {
  return UNAVAILABLE.because('The event queue is not answering. Repeat the request with the same ids.');
}

function fail(spends: readonly PendingSpend[], problem: Error): void {
  for (const { request } of spends) {
    request.failed = true;
    request.reject(problem);
  }
}

function touch({ touched }: CommitGroup, holder: LeaseHolder): Map<string, Micros> {
  let ids = touched.get(holder);
  if (ids === undefined) touched.set(holder, (ids = new Map<string, Micros>()));
  return ids;
}
