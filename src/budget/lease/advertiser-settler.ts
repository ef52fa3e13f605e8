import type { Clock, Micros } from '#core';
import type { AdvertiserBooks } from '../../ledger/index.js';
import { followLedger, unsettledHoldings, writtenOffIn } from './advertiser-budget.js';
import type { Budget } from './budget.js';

/** One advertiser, as its settler reaches it. */
export interface AdvertiserAccount {
  readonly id: string;
  /** If `change` answers undefined, nothing is written. */
  edit(change: (budget: Budget) => Budget | undefined): Promise<Budget>;
  readBooks(): Promise<AdvertiserBooks>;
  /** Its campaigns' budgets, once the ledger has booked what they have written off. */
  readCampaigns(): Promise<Budget[]>;
  takeMark(): Promise<number>;
  /** Whether the ledger has every charge from before the mark. */
  hasRead(mark: number): Promise<boolean>;
}

/** What is known of a silent holding, for as long as it stays the one that was written at `reportedAt`. */
interface Watched {
  readonly reportedAt: number;
  /** By the monotonic clock, so that a wrong wall clock frees no lease that is in use. */
  readonly lapsedAt: number;
  /** Taken while the campaigns' budgets counted `writtenOff` for the folder. */
  awaited?: { readonly mark: number; readonly writtenOff: Micros } | undefined;
}

/**
 * Keeps an advertiser's budget on the statement's sum. People settle a lost folder with `disk` on its campaigns, and
 * this then settles the advertiser's lease: once it has lapsed, every campaign has written the folder off or heard from
 * it, and the ledger has read what the folder sent.
 */
export class AdvertiserSettler {
  private readonly watched = new Map<string, Map<string, Watched>>();

  constructor(private readonly clock: Clock) {}

  /** Safe to repeat. `isWaiting` says that another call, in a moment, may settle more. */
  async settle(account: AdvertiserAccount): Promise<{ budget: Budget; isWaiting: boolean }> {
    const before = this.watched.get(account.id) ?? new Map<string, Watched>();
    // In this order: the marks, the ledger, and then the campaigns, which must not have moved since the marks were taken.
    const arrived = new Set<Watched>();
    for (const watched of before.values())
      if (watched.awaited !== undefined && (await account.hasRead(watched.awaited.mark)))
        arrived.add(watched);
    const books = await account.readBooks();
    const follow = (complete: ReadonlyMap<string, number>): Promise<Budget> =>
      account.edit((current) => followLedger(current, books, complete, this.clock.now()));
    const budget = await follow(new Map());
    const watching = this.watch(account.id, budget, books);
    const lapsed = [...watching].filter(([, { lapsedAt }]) => lapsedAt <= this.clock.monotonic());
    if (lapsed.length === 0) return { budget, isWaiting: watching.size > 0 };

    const campaigns = await account.readCampaigns();
    const complete = new Map<string, number>();
    for (const [writer, watched] of lapsed) {
      const writtenOff = writtenOffIn(campaigns, writer, this.clock.now());
      if (writtenOff === undefined) watched.awaited = undefined;
      else if (watched.awaited?.writtenOff !== writtenOff)
        watched.awaited = { mark: await account.takeMark(), writtenOff };
      else if (arrived.has(watched)) complete.set(writer, watched.reportedAt);
    }
    const isWaiting =
      lapsed.length < watching.size || lapsed.some(([, { awaited }]) => awaited !== undefined);
    return { budget: complete.size === 0 ? budget : await follow(complete), isWaiting };
  }

  private watch(advertiserId: string, budget: Budget, books: AdvertiserBooks): Map<string, Watched> {
    const watching = new Map<string, Watched>();
    for (const [writer, { reportedAt, silentAt }] of unsettledHoldings(budget, books, this.clock.now())) {
      const known = this.watched.get(advertiserId)?.get(writer);
      const lapsedAt = this.clock.monotonic() + silentAt - reportedAt;
      watching.set(writer, known?.reportedAt === reportedAt ? known : { reportedAt, lapsedAt });
    }
    if (watching.size === 0) this.watched.delete(advertiserId);
    else this.watched.set(advertiserId, watching);
    return watching;
  }
}
