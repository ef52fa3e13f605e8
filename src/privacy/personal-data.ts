import { Injectable } from '@nestjs/common';

/** One pass of erasure, for all the users who were waiting. */
export interface Erasure {
  readonly userIds: readonly string[];
  /** When the pass began. What is sent about these users after that is new data, and stays. */
  readonly startedAt: number;
  readonly signal: AbortSignal;
}

export const EXPORT_SECTIONS = ['lists', 'claims', 'events'] as const;

/** What one module holds on users. Stores are erased in the order in which they were registered. */
export interface PersonalDataStore {
  /** Stored in the pass's checkpoints. A store named `lists`, `claims` or `events` fills that field of an export. */
  readonly name: string;
  /**
   * Answers true once the ids are gone from its stores. After false it is called again in a second, for a store that
   * waits on other work. It may be cut off at any point, and called again.
   */
  erase(erasure: Erasure): Promise<boolean>;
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
}
