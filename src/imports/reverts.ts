import { type EntityManager, Like } from 'typeorm';
import { ProblemType } from '#core';
import { type Job, findJobs, listLane } from '#jobs';
import { uuidFor } from '#runtime';
import type { ImportInput, ImportState, RevertInput } from './import-record.js';

export const NOT_REVERTIBLE = new ProblemType(409, 'not_revertible', 'The import cannot be reverted');

/** An import's latest revert: its job, unless it has none or all have failed, and then the id for the next. */
export interface LatestRevert {
  readonly id: string;
  readonly job: Job | undefined;
  /** The earlier reverts, which count as none. */
  readonly earlier: readonly Job[];
}

/** By the id of the import. A revert with any of the statuses in `passedOver` counts as none. */
export async function latestReverts(
  db: EntityManager,
  importIds: readonly string[],
  passedOver: readonly Job['status'][] = ['failed'],
): Promise<Map<string, LatestRevert>> {
  const latest = new Map<string, LatestRevert>();
  for (let attempt = 0, open = importIds; open.length > 0; attempt++) {
    const ids = new Map(open.map((importId) => [importId, uuidFor(`revert:${importId}:${attempt}`)]));
    const jobs = new Map((await findJobs(db, [...ids.values()])).map((job) => [job.id, job]));
    for (const [importId, id] of ids) {
      const last = latest.get(importId);
      latest.set(importId, { id, job: jobs.get(id), earlier: last?.job ? [...last.earlier, last.job] : [] });
    }
    open = open.filter((importId) =>
      passedOver.some((status) => status === latest.get(importId)?.job?.status),
    );
  }
  return latest;
}

export function hasAskedToConfirm({ state }: Job): boolean {
  return (state as ImportState).errors.some(({ remedy }) => remedy === 'confirm_revert');
}

/**
 * For imports of one list: the revert, of it or of an earlier one, that has undone each, by its id. A revert that has
 * itself been undone undoes nothing.
 */
export async function revertsInForce(
  db: EntityManager,
  imports: readonly Job[],
): Promise<Map<string, string>> {
  const applied = imports.filter((job) => whyNothingToRevert(job) === undefined);
  const undoneBy = new Map<string, string>();
  if (applied[0] === undefined) return undoneBy;
  const { kind, lane } = applied[0];
  const oldest = Math.min(...applied.map(({ position }) => position));
  for (let before = Number.MAX_SAFE_INTEGER; before > oldest;) {
    const [revert] = await listLane(db, {
      kind,
      lane,
      status: 'done',
      input: Like('%"revertOf":%'),
      before,
      count: 1,
    });
    if (revert === undefined) break;
    const [target] = await findJobs(db, [(revert.input as RevertInput).revertOf]);
    before = target?.position ?? 0;
    for (const { id, position } of applied)
      if (position >= before && position < revert.position) undoneBy.set(id, revert.id);
  }
  return undoneBy;
}

/** The causes that hold for every kind of import. */
export function whyNothingToRevert({ status, input }: Job<Partial<ImportInput>>): string | undefined {
  if (input.dryRun) return 'It was a dry run, and changed nothing.';
  if (status === 'failed' || status === 'cancelled') return 'It failed, and changed nothing.';
  return status === 'done' ? undefined : 'It has not ended yet. Ask again once it is done.';
}
