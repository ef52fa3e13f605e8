import type { EntityManager } from 'typeorm';
import type { Job } from './job-queries.js';

/** Further writes for the transaction that changes the job's row. */
export type TransactionHook = (db: EntityManager) => Promise<unknown>;

/** How long the rows of a kind's finished jobs are kept. */
export interface JobRetention<Input extends object = object, State extends object = object> {
  readonly keepMs: number;
  /** Keeps a job for longer. It is asked again at each sweep. */
  isStillNeeded?(job: Job<Input, State>): boolean;
}

export interface JobEnding<State extends object = object> {
  readonly status: 'done' | 'failed';
  readonly state: State;
  readonly error: string | null;
}

export interface JobKind<Input extends object = object, State extends object = object> {
  /** Also the name of its queue. */
  readonly name: string;
  /**
   * The format of its input and state, 1 unless given. Raise it when an older worker would misread or drop a field:
   * such a worker then leaves the job alone. The kind must go on reading every earlier format.
   */
  readonly formatVersion?: number | undefined;
  /** Jobs of one lane that may be queued or running, across all instances. */
  readonly laneLimit: number;
  /** Jobs of one lane that may wait behind those. Past it, a submission gets 429. */
  readonly waitingLimit: number;
  /** Jobs that one worker runs at once. */
  readonly slots: number;
  /** What the person who submitted it can do, once it has failed three times without progress. */
  readonly adviceOnFailure: string;
  /** Left out by a kind that deletes its jobs itself. */
  readonly retention?: JobRetention<Input, State>;
  /** Ends with `finish` or `resumeIn`, or throws. It may run again from any checkpoint. */
  run(job: RunningJob<Input, State>): Promise<void>;
  /** Has the last word on the state and the error that a worker ends a job with. */
  amendEnding?(input: Input, ending: JobEnding<State>): Promise<JobEnding<State>>;
  /** Runs after a worker has ended the job, unless the worker dies first. */
  cleanUp?(input: Input): Promise<void>;
}

export function formatVersionOf({ formatVersion = 1 }: JobKind): number {
  return formatVersion;
}

/** A job that this worker holds. Its writes reject once the lease is lost, and then change nothing. */
export interface RunningJob<Input, State> {
  readonly id: string;
  readonly input: Input;
  readonly state: State;
  /** Aborts on cancellation, a lost lease and shutdown. */
  readonly signal: AbortSignal;
  /** Shows how far the work has come, from 0 to 1. It is stored with the next write, and is not a checkpoint. */
  show(progress: number): void;
  checkpoint(state: State, options?: { hook?: TransactionHook; mustFinish?: boolean }): Promise<void>;
  finish(state: State, hook?: TransactionHook): Promise<void>;
  /** Gives the worker back while others do the work that the job waits for. */
  resumeIn(delayMs: number, state: State): Promise<void>;
}

/** Ends a job as `failed` at once, for a cause that trying again would not change. */
export class JobFailure extends Error {
  constructor(
    message: string,
    readonly state?: object,
  ) {
    super(message);
  }
}
