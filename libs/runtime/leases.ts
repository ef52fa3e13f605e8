import type { EntityManager } from 'typeorm';

/** The lease has run out, or another worker has taken it. Whoever holds it next carries the work on. */
export class LeaseLostError extends Error {
  constructor(name: string) {
    super(`The lease on ${name} was lost.`);
  }
}

export interface LeaseOptions {
  /** How long others must wait if the holder goes silent. A few seconds unless given. */
  readonly durationMs?: number;
  /** Also aborts the lease's own signal, as on shutdown. */
  readonly signal?: AbortSignal;
  /** Further writes for each renewal's transaction, such as the work's progress. */
  readonly onRenewal?: (db: EntityManager) => Promise<unknown>;
  /** A quarter of the duration unless given. */
  readonly renewEveryMs?: number;
}

/** One worker's sole right to a piece of work. It renews itself until it is released or disposed. */
export interface Lease extends AsyncDisposable {
  /** Aborts when the lease is lost. The work must then stop. */
  readonly signal: AbortSignal;
  /**
   * Runs `change` in a transaction that no other holder can overlap. If another worker has taken the lease, it rejects
   * with a `LeaseLostError` and changes nothing, so a worker that stalls and wakes up late can only waste its own work.
   */
  commit<Result>(change: (db: EntityManager) => Promise<Result>): Promise<Result>;
  /** Gives the lease up. For `restMs` from now, nobody can take it. It never rejects: a lease runs out by itself. */
  release(restMs?: number): Promise<void>;
}

/** Gives out leases on work, by name, across all instances. */
export abstract class Leases {
  /** Undefined while another worker has the lease, or it is resting. */
  abstract take(name: string, options?: LeaseOptions): Promise<Lease | undefined>;

  abstract isTaken(name: string): Promise<boolean>;

  /** Forgets the leases that ran out long ago, as when a killed worker's job was cancelled. */
  abstract sweep(): Promise<void>;
}
