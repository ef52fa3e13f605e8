import type { Job, RunningJob } from '#jobs';

export interface UpgradeState {
  /** Set by the first run. From then on the job is tried again until it succeeds. */
  readonly hasBegun?: boolean;
  /** The catalog's version when the upgrade began, for one that waits for the files of that time. */
  readonly catalogVersion?: number;
  /** How far the work had come at the last checkpoint, in the upgrade's own terms. */
  readonly position?: string;
}

/** An upgrade's job, as far as the upgrade may use it. */
export type UpgradeJob = Pick<RunningJob<object, UpgradeState>, 'state' | 'signal' | 'show' | 'checkpoint'>;

/**
 * A rewriting of what an earlier release stored, which is too slow for `endcap migrate` or needs more than SQL.
 * A migration asks for it with `scheduleUpgrade`, and a worker then runs it once, while the service answers requests.
 */
export interface Upgrade {
  /** Stored by the migration, and shown to operators. */
  readonly name: string;
  /**
   * Answers true once nothing is left to do. After false it is called again in a second, for an upgrade that waits
   * on other work. It may be cut off at any point, and called again.
   */
  run(job: UpgradeJob): Promise<boolean>;
  /** Whether another job would go wrong on the old data, and must wait until this upgrade has ended. */
  holdsBack?(job: Job): boolean;
}
