import { type EntityManager, type FindOperator, In, LessThan, MoreThan, Not } from 'typeorm';
import { JobRow, type JobStatus, UNFINISHED } from './job-row.js';

/** What other modules may know of a job. */
export type Job<Input extends object = object, State extends object = object> = Readonly<
  Pick<
    JobRow<Input, State>,
    | 'id'
    | 'kind'
    | 'lane'
    | 'position'
    | 'status'
    | 'input'
    | 'state'
    | 'progress'
    | 'error'
    | 'createdAt'
    | 'finishedAt'
  >
>;

export interface LanePage {
  readonly kind: string;
  readonly lane: string;
  readonly status?: JobStatus | undefined;
  /** The position of the last job seen. */
  readonly before?: number | undefined;
  readonly count: number;
  /** A condition on the JSON of the input. */
  readonly input?: FindOperator<string> | undefined;
}

export function findJobs(db: EntityManager, ids: readonly string[]): Promise<Job[]> {
  return db.findBy(JobRow, { id: In(ids) });
}

/** Newest first. */
export function listLane(
  db: EntityManager,
  { kind, lane, status, input, before = Number.MAX_SAFE_INTEGER, count }: LanePage,
): Promise<Job[]> {
  return db.find(JobRow, {
    where: { kind, lane, position: LessThan(before), ...(status && { status }), ...(input && { input }) },
    order: { position: 'DESC' },
    take: count,
  });
}

/** Those of the ids whose jobs have yet to end. */
export async function unfinishedJobIds(db: EntityManager, ids: readonly string[]): Promise<string[]> {
  const jobs = await db.find(JobRow, {
    select: { id: true },
    where: { id: In(ids), status: In(UNFINISHED) },
  });
  return jobs.map(({ id }) => id);
}

export function unfinishedJobsOfKind(db: EntityManager, kind: string): Promise<Job[]> {
  return db.findBy(JobRow, { kind, status: In(UNFINISHED) });
}

/** In the order of their ids, after the last one seen. */
export function finishedJobsOfKind(
  db: EntityManager,
  kind: string,
  afterId: string,
  count: number,
): Promise<Job[]> {
  return db.find(JobRow, {
    where: { kind, id: MoreThan(afterId), status: Not(In(UNFINISHED)) },
    order: { id: 'ASC' },
    take: count,
  });
}

/** Rewrites what a finished job has left on record. */
export async function amendJob(
  db: EntityManager,
  { id, ...record }: Pick<Job, 'id' | 'state' | 'error'> & Partial<Pick<Job, 'input'>>,
): Promise<void> {
  await db.update(JobRow, { id, status: Not(In(UNFINISHED)) }, record);
}

export async function deleteJob(db: EntityManager, id: string): Promise<void> {
  await db.delete(JobRow, { id });
}
