import { hash } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import { ProblemType } from '#core';
import { type Job, findJobs } from '#jobs';
import type { ImportInput } from './import-record.js';

export const NOT_REVERTIBLE = new ProblemType(409, 'not_revertible', 'The import cannot be reverted');

/** An import's latest revert: its job, unless it has none or all have failed, and then the id for the next. */
export interface LatestRevert {
  readonly id: string;
  readonly job: Job | undefined;
}

/** By the id of the import. */
export async function latestReverts(
  db: EntityManager,
  importIds: readonly string[],
): Promise<Map<string, LatestRevert>> {
  const latest = new Map<string, LatestRevert>();
  for (let attempt = 0, open = importIds; open.length > 0; attempt++) {
    const ids = new Map(open.map((importId) => [importId, importIdFor(`revert:${importId}:${attempt}`)]));
    const jobs = new Map((await findJobs(db, [...ids.values()])).map((job) => [job.id, job]));
    for (const [importId, id] of ids) latest.set(importId, { id, job: jobs.get(id) });
    open = open.filter((importId) => latest.get(importId)?.job?.status === 'failed');
  }
  return latest;
}

/** The causes that hold for every kind of import. */
export function whyNothingToRevert({ status, input }: Job<Partial<ImportInput>>): string | undefined {
  if (input.dryRun) return 'It was a dry run, and changed nothing.';
  if (status === 'failed' || status === 'cancelled') return 'It failed, and changed nothing.';
  return status === 'done' ? undefined : 'It has not ended yet. Ask again once it is done.';
}

/** A version 8 UUID that follows from a name, so that two requests cannot start the same work twice. */
export function importIdFor(name: string): string {
  const hex = hash('sha256', name);
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}
