import { DAY_MS } from '#core';
import { type EventFile, countEvents } from '../../events/index.js';

/** All that release 0.1.0 recorded of an import. */
export interface UntracedJob {
  readonly id: string;
  readonly rows: number;
  readonly users: number;
  readonly added: number;
  readonly finishedAt: number;
}

/** Stored events that may be those of one import. */
export interface EventGroup {
  readonly events: number;
  readonly users: number;
  readonly lastAt: number;
  /** Set if their ids were made from a file's digest, which proves that they are an import's. */
  readonly textDigest: string | undefined;
  /** The catalog version that they entered in, where it is still known. */
  readonly batch: number | undefined;
  /** They could be live events with an import's counts by chance, while the import's own were merged elsewhere. */
  readonly isDoubtful?: boolean;
  /** Whether compaction has rewritten any of their files. */
  readonly isMerged?: boolean;
}

/** When a batch entered, which is known for most of those of the release's last ten minutes. */
export interface TimedBatch {
  readonly batch: number;
  readonly enteredAt: number;
}

export interface Match {
  readonly job: UntracedJob;
  /** Only counts speak for it: this group, or one that was paired in turn with it, may be live events. */
  readonly isInferred: boolean;
}

/** A job's end and its batch were committed in one transaction, which cannot take longer. */
const MAX_COMMIT_MS = 10_000;
/** Live traffic enters in batches of a day, or of two at midnight. */
const MAX_DAYS_OF_LIVE_BATCH = 2;

/**
 * Which job imported each group. `jobs` are in the order in which they ran. Jobs with the same counts are told apart
 * by that order, and only if there is exactly one group for each: a wrong match would revert the wrong events.
 */
export function matchGroups<Group extends EventGroup>(
  jobs: readonly UntracedJob[],
  groups: readonly Group[],
  timed: readonly TimedBatch[],
): Map<Group, Match> {
  const inOrder = timed.toSorted((first, second) => first.batch - second.batch);
  const timedBatches = new Set(timed.map(({ batch }) => batch));
  const isTimed = ({ batch }: Group): boolean => batch !== undefined && timedBatches.has(batch);
  const fits = (job: UntracedJob, group: Group): boolean => {
    if (!hasCounts(job, group)) return false;
    if (group.textDigest !== undefined) return true;
    // The job's own batch is the first to have entered once it had ended, or an earlier one whose time is lost.
    const next = inOrder.find(({ enteredAt }) => enteredAt >= job.finishedAt);
    if (isTimed(group))
      return (
        next !== undefined && next.batch === group.batch && next.enteredAt <= job.finishedAt + MAX_COMMIT_MS
      );
    return (group.batch ?? 0) < (next?.batch ?? Infinity) && !(group.isDoubtful && group.isMerged);
  };

  const matches = new Map<Group, Match>();
  for (const job of jobs) {
    const own = groups.filter((group) => fits(job, group));
    const candidateJobs = jobs.filter((other) => own.some((group) => fits(other, group)));
    const fitting = groups.filter((group) => candidateJobs.some((candidate) => fits(candidate, group)));
    const proven = fitting.filter(({ textDigest }) => textDigest !== undefined);
    const candidates = proven.length === candidateJobs.length ? proven : fitting;
    const isOrdered = candidates.length === 1 || candidates.every(({ batch }) => batch !== undefined);
    if (candidates.length !== candidateJobs.length || !isOrdered) continue;
    const group = candidates.toSorted((first, second) => (first.batch ?? 0) - (second.batch ?? 0))[
      candidateJobs.indexOf(job)
    ];
    // A time can rule a group out, but not in: the job's own time may be lost, and a live batch have come just after.
    if (group !== undefined && own.includes(group) && !group.isDoubtful)
      matches.set(group, { job, isInferred: proven.length < candidates.length });
  }
  return matches;
}

function hasCounts(job: UntracedJob, group: EventGroup): boolean {
  if (group.events !== job.added || group.lastAt > job.finishedAt + DAY_MS) return false;
  // A job counted the users of its whole file, and one without ids added all of it or nothing.
  return job.added === job.rows
    ? group.users === job.users
    : group.textDigest === undefined && group.users <= job.users;
}

type Batched = Pick<EventFile, 'day' | 'events' | 'newestBatch' | 'addedIn'>;

/**
 * The sets of files that have one newest batch and as many events as some job added. Such a set is doubtful if it spans
 * no more days than live events usually do, and the other merged files are large enough to hold the job's events.
 */
export function findWholeBatches<File extends Batched>(
  files: readonly File[],
  sizes: ReadonlySet<number>,
): { files: File[]; isDoubtful: boolean; isMerged: boolean }[] {
  const { wanted = [], others = [] } = Object.groupBy(
    Map.groupBy(files, ({ newestBatch }) => newestBatch).values(),
    (batch) => (sizes.has(countEvents(batch)) ? 'wanted' : 'others'),
  );
  const mergedElsewhere = countEvents(others.flat().filter(isMerged));
  return wanted.map((batch) => ({
    files: batch,
    isMerged: batch.some(isMerged),
    isDoubtful:
      mergedElsewhere >= countEvents(batch) &&
      new Set(batch.map(({ day }) => day)).size <= MAX_DAYS_OF_LIVE_BATCH,
  }));
}

function isMerged({ addedIn, newestBatch }: Batched): boolean {
  return addedIn !== newestBatch;
}
