import { type Clock, type Micros, UNAVAILABLE } from '#core';
import type { AcceptedSpend, Spend, SpendJournal } from '../journal/spend-journal.js';
import type { LeaseHolder } from '../lease/lease-holder.js';
import type { LeaseHolders } from '../lease/lease-holders.js';
import type { BudgetTerms } from '../lease/limits.js';
import { Linger } from './linger.js';
import { type Outcome, firstRefusal, isCharged, repeatOutcome } from './outcomes.js';

/** The event queue, as the second place that a spend reaches. */
export interface SpendQueue {
  readonly isFailing: boolean;
  /** Resolves once the queue has confirmed the journal's spends with these sequences. */
  confirm(first: number, last: number): Promise<void>;
}

export interface BilledCampaign extends BudgetTerms {
  readonly advertiserId: string | null;
}

export interface SpendContext<Campaign extends BilledCampaign> {
  readonly journal: SpendJournal;
  /** If it is given, a spend is accepted only once it is in the queue too. */
  readonly queue: SpendQueue | undefined;
  readonly holders: LeaseHolders;
  readonly clock: Clock;
  readonly advertiserTerms: BudgetTerms;
  campaign(id: string): Campaign | undefined;
  takesSpend(campaign: Campaign, atMs: number | undefined, nowMs: number): boolean;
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
  waiting: Waiting | undefined;
}

/** The spends of one request that wait, in the current group. They are resumed together, to keep their order. */
interface Waiting {
  readonly spends: PendingSpend[];
  /** All their budgets. The request's later spends on those queue behind them. */
  readonly heldUp: Set<LeaseHolder>;
  /** The budgets that need a new lease, each with the spends that it should cover. */
  readonly wanted: Map<LeaseHolder, Spend[]>;
}

/** The holders of the budgets that a spend is charged to: its campaign's, and its advertiser's if it has one. */
type Payers = readonly [campaign: LeaseHolder, advertiser?: LeaseHolder];

interface PendingSpend {
  readonly spend: Spend;
  readonly request: SpendRequest;
  readonly position: number;
  /** `wait` is for a holder's next write to its budget. */
  outcome: Outcome | 'wait';
  payers: Payers | undefined;
  waited: boolean;
  /** With a queue, the sequence of the spend of an earlier group that it repeats. */
  repeats?: number;
}

interface CommitGroup {
  readonly nowMs: number;
  readonly monotonicMs: number;
  readonly spends: readonly PendingSpend[];
  readonly accepted: (AcceptedSpend & {
    readonly own: LeaseHolder;
    readonly shared: LeaseHolder | undefined;
  })[];
  /** The holders whose journal rows change, each campaign's with the ids it has accepted in this group. */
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
export class SpendProcessor<Campaign extends BilledCampaign = BilledCampaign> {
  /** Spends that have had to wait for DynamoDB. */
  waits = 0;
  readonly outcomes: Partial<Record<Outcome, number>> = {};
  private arrived: PendingSpend[] = [];
  /** What is due to start the next group, if anything is. */
  private scheduled: (() => void) | undefined;
  private readonly linger = new Linger();
  /** When the group that is on its way to the disk was decided, by the monotonic clock. */
  private committingSince: number | undefined;

  constructor(private readonly context: SpendContext<Campaign>) {}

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
        waiting: undefined,
      };
      spends.forEach((spend, position) =>
        this.arrived.push({ spend, request, position, outcome: 'retry', payers: undefined, waited: false }),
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
      const { request } = pending;
      if (request.waiting !== undefined) void this.resumeAfterSyncs(request.waiting);
      request.waiting = undefined;
      if (queue !== undefined && isCharged(pending.outcome)) unconfirmed.push(pending);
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
    const { journal, queue } = this.context;
    const { id, campaignId, amount, at } = pending.spend;
    const campaign = this.context.campaign(campaignId);
    // Before the campaign is judged: a repeat is a duplicate even after the campaign has ended.
    const earlier = journal.findEarlier(campaignId, id, group.nowMs);
    if (earlier !== undefined) {
      if (queue === undefined) return repeatOutcome(earlier.amount, amount);
      // The first request may have got 503, so this one has to see its spend into the queue.
      for (const holder of this.findPayers(pending, campaign)) {
        const verdict = holder?.vouch(group.monotonicMs) ?? 'counts';
        if (verdict !== 'counts') return this.postpone(verdict, pending, holder, group);
      }
      pending.repeats = earlier.sequence;
      return repeatOutcome(earlier.amount, amount);
    }
    if (campaign === undefined) return 'unknown_campaign';
    if (!this.context.takesSpend(campaign, at, group.nowMs)) return 'campaign_not_live';
    const payers = this.findPayers(pending, campaign);
    const amountInGroup = group.touched.get(payers[0])?.get(id);
    return amountInGroup === undefined
      ? this.charge(pending, payers, campaign, group)
      : repeatOutcome(amountInGroup, amount);
  }

  private findPayers(pending: PendingSpend, campaign: Campaign | undefined): Payers {
    const { holders } = this.context;
    const [own, advertiserId] = [holders.of(pending.spend.campaignId), campaign?.advertiserId ?? null];
    return (pending.payers = advertiserId === null ? [own] : [own, holders.ofAdvertiser(advertiserId)]);
  }

  /** Both leases are judged before either is charged, and one commit stores both totals. So a spend is in both or in neither. */
  private charge(
    pending: PendingSpend,
    [own, shared]: Payers,
    campaign: Campaign,
    group: CommitGroup,
  ): Outcome | 'wait' {
    const { spend, request } = pending;
    const { nowMs, monotonicMs } = group;
    const ownVerdict = own.judge(spend, campaign, nowMs, monotonicMs);
    const sharedVerdict = shared?.judge(spend, this.context.advertiserTerms, nowMs, monotonicMs) ?? 'covered';
    const { waiting } = request;
    const isHeldUp =
      waiting !== undefined && (waiting.heldUp.has(own) || (shared && waiting.heldUp.has(shared)));
    if (isHeldUp || ownVerdict !== 'covered' || sharedVerdict !== 'covered') {
      const refusal = isHeldUp ? undefined : firstRefusal(ownVerdict, sharedVerdict);
      if (refusal !== undefined && refusal !== 'retry') {
        own.noteRefusal(spend);
        return refusal;
      }
      // The advertiser's lease first, so that a campaign whose advertiser cannot pay takes none.
      const lacking =
        shared && (sharedVerdict === 'wait' || waiting?.wanted.has(shared)) ? shared : undefined;
      const lacksOwn = ownVerdict === 'wait' || waiting?.wanted.has(own);
      return this.postpone(refusal ?? 'wait', pending, lacking ?? (lacksOwn ? own : undefined), group);
    }
    own.charge(spend, monotonicMs);
    touch(group, own).set(spend.id, spend.amount);
    if (shared !== undefined) {
      shared.charge(spend, monotonicMs);
      touch(group, shared);
    }
    group.accepted.push({ spend, day: own.leaseDay, advertiserId: campaign.advertiserId, own, shared });
    return 'accepted';
  }

  /** Without a `holder` to wait for, the spend only queues behind the request's earlier ones. */
  private postpone(
    verdict: 'wait' | 'retry',
    pending: PendingSpend,
    holder: LeaseHolder | undefined,
    group: CommitGroup,
  ): 'wait' | 'retry' {
    const { request, spend, payers = [] } = pending;
    // On a full disk a lease would be of no use, and the answer should name the disk.
    group.testsDisk = this.context.journal.isFailing;
    if (verdict === 'retry' || group.monotonicMs >= request.deadline) return 'retry';
    const waiting: Waiting = (request.waiting ??= { spends: [], heldUp: new Set(), wanted: new Map() });
    waiting.spends.push(pending);
    for (const payer of payers) if (payer) waiting.heldUp.add(payer);
    if (holder === undefined) return 'wait';
    holder.isAwaited = true;
    if (!holder.registered) touch(group, holder);
    if (waiting.wanted.get(holder)?.push(spend) === undefined) waiting.wanted.set(holder, [spend]);
    return 'wait';
  }

  private async resumeAfterSyncs({ spends, wanted }: Waiting): Promise<void> {
    for (const pending of spends) {
      if (!pending.waited) this.waits++;
      pending.waited = true;
    }
    await Promise.all(Array.from(wanted, ([holder, charges]) => holder.wait(charges)));
    this.arrived.push(...spends);
    this.scheduleGroup();
  }

  private answer({ request, outcome, position }: PendingSpend): void {
    if (outcome === 'wait') return;
    request.outcomes[position] = outcome;
    this.outcomes[outcome] = (this.outcomes[outcome] ?? 0) + 1;
    if (--request.unanswered === 0) request.resolve(request.outcomes);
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
      if (pending.payers?.every((holder) => holder?.vouch(monotonicMs) === 'counts')) this.answer(pending);
      else fail([pending], queueProblem());
    }
  }

  private abandon(group: CommitGroup, error: unknown): void {
    for (const { own, shared, spend } of group.accepted) {
      own.refund(spend.amount);
      shared?.refund(spend.amount);
    }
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
