import { Injectable } from '@nestjs/common';

export interface ErasedUsers {
  readonly userIds: readonly string[];
  /** For each user, the last instant whose data is to go. Until their erasure has ended, that is all of it. */
  readonly erasedUntil: ReadonlyMap<string, number>;
  readonly signal: AbortSignal;
}

/** One pass of erasure, for all the users who were waiting. */
export interface Erasure extends ErasedUsers {
  readonly passId: string;
  readonly startedAt: number;
  /** The users who are to stay in the opt-out segments that hold them. */
  readonly keepingOptOuts: ReadonlySet<string>;
  /** The hashes of sessions that late events have shown to be those of users who were erased before. */
  readonly sessionHashes: readonly string[];
  /** The ids of the erasures that count the events of any of these _owners_, each a user's id or one of `sessionHashes`. */
  erasureIdsOf(owners: Iterable<string>): string[];
  /** A store says what it has found, by user, before it erases that. After a kill it finds less, so the highest count stands. */
  report(findings: ReadonlyMap<string, Partial<Findings>>): Promise<void>;
}

/** What an erasure has found of one user. Their events are counted by `countErasedEvents`. */
export interface Findings {
  readonly lists: number;
  readonly claims: number;
  /** The ids of the opt-out segments that the user stays in. */
  readonly kept: readonly string[];
}

export const EXPORT_SECTIONS = ['lists', 'claims', 'events'] as const;

/** What one module holds on users. Stores are erased in the order in which they were registered. */
export interface PersonalDataStore {
  /** Stored in the pass's checkpoints. A store named `lists`, `claims` or `events` fills that field of an export. */
  readonly name: string;
  /** Whether it may hold session ids. A pass that has only sessions calls only these stores. */
  readonly holdsSessions?: boolean;
  /** True once the ids are gone, and false while it waits. It may be cut off at any point, and is called until it answers true. */
  erase(erasure: Erasure): Promise<boolean>;
  /** Whether an earlier call of `erase` has left jobs waiting. It is then called even while an earlier store waits, perhaps for those jobs. */
  holdsUpJobs?(): Promise<boolean>;
  /**
   * For a store whose writes no SQL transaction guards, so that one from before the erasure can land after it.
   * It is called several times in the minutes after the erasure has ended, and must leave what is new since then.
   */
  eraseLateWrites?(users: ErasedUsers): Promise<void>;
  /** For a store that is fed by a queue. Answers whether all that was accepted before the call arrived in time. */
  awaitArrivals?(waitMs: number, signal: AbortSignal): Promise<boolean>;
  /** The items that it holds on a user, as they go into the export's JSON. */
  export?(userId: string, signal: AbortSignal): AsyncIterable<object>;
}

/** Each module that stores user ids registers here, in `onModuleInit`. */
@Injectable()
export class PersonalDataRegistry {
  private readonly registered: PersonalDataStore[] = [];

  register(store: PersonalDataStore): void {
    this.registered.push(store);
  }

  get stores(): readonly PersonalDataStore[] {
    return this.registered;
  }

  /** Waits for the data that is on its way to any store. Answers whether all of it arrived in time. */
  async awaitArrivals(waitMs: number, signal: AbortSignal): Promise<boolean> {
    const arrived = await Promise.all(
      this.registered.map(async (store) => (await store.awaitArrivals?.(waitMs, signal)) ?? true),
    );
    return arrived.every(Boolean);
  }
}
