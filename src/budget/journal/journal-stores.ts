import type { Heartbeat, Sighting } from '../../events/index.js';

/** What the deployment last heard of a data folder. */
export interface JournalRecord {
  readonly writer: string;
  readonly generation: number;
  /** The process that runs on it. */
  readonly owner: string;
  /** How long its owner may accept spend after a renewal. Null if workers must never write it off. */
  readonly lockMs: number | null;
  readonly isLost: boolean;
  /** The last silence that a worker saw, from which its successor goes on counting. */
  readonly silence: Sighting | null;
}

export type Renewal = Pick<JournalRecord, 'generation' | 'owner' | 'lockMs'>;

/** The records of all journals, in SQL. */
export abstract class JournalRegistry {
  /** Does nothing if the journal has a record. */
  abstract add(writer: string, lockMs: number | null): Promise<void>;
  abstract read(writer: string): Promise<JournalRecord | undefined>;
  /** Stores `next` if the journal is not lost and its record matches `expected`, and answers whether it did. */
  abstract replace(
    writer: string,
    expected: Partial<Pick<Renewal, 'generation' | 'owner'>>,
    next: Renewal,
  ): Promise<boolean>;
  abstract recordSilence(writer: string, silence: Sighting): Promise<void>;
  /** Answers false, and changes nothing, if the journal has moved on from that generation. */
  abstract declareLost(writer: string, generation: number): Promise<boolean>;
}

/** A second place for a journal's owner to show that it is alive, in DynamoDB, so that spend outlasts an outage of SQL. */
export abstract class HeartbeatStore {
  /** Strongly consistent. */
  abstract read(writer: string): Promise<Heartbeat | undefined>;
  /** Stores a count of 0 under a new token, whatever was there. */
  abstract begin(writer: string, token: string): Promise<void>;
  /** Stores it if the token is the stored one and the count is higher, and answers whether it did. */
  abstract raise(writer: string, next: Heartbeat): Promise<boolean>;
  /** Takes the token away if nothing has changed, and answers whether it did. */
  abstract revoke(writer: string, last: Heartbeat): Promise<boolean>;
}
