import { type EntityManager, In, LessThan } from 'typeorm';
import { findJobs, listLane } from '#jobs';
import { type DeferredQuery, type QueryJob, QueryRow, REPORT_QUERIES } from './query-row.js';
import { type HistoryQuery, toJobStatus } from './query-schemas.js';

/** Up to `limit + 1` of a user's queries, newest first. */
export async function readHistory(
  db: EntityManager,
  user: string,
  { favorite, status, limit, cursor }: HistoryQuery,
): Promise<DeferredQuery[]> {
  const jobStatus = status && toJobStatus(status);
  const count = limit + 1;
  // From the table whose index has the rarer condition, so that no page reads the whole history.
  const readRows = async (before: number): Promise<QueryRow[]> => {
    const order = { position: 'DESC' } as const;
    if (jobStatus === undefined || favorite === true) {
      const where = {
        user,
        position: LessThan(before),
        ...(favorite !== undefined && { isFavorite: favorite }),
      };
      return db.find(QueryRow, { where, order, take: count });
    }
    const jobs = await listLane(db, { kind: REPORT_QUERIES, lane: user, status: jobStatus, before, count });
    return db.find(QueryRow, { where: { id: In(jobs.map(({ id }) => id)) }, order });
  };
  const matches = ({ row, job }: DeferredQuery): boolean =>
    row.isFavorite === (favorite ?? row.isFavorite) && job.status === (jobStatus ?? job.status);

  const found: DeferredQuery[] = [];
  let before: number | undefined = cursor ?? Number.MAX_SAFE_INTEGER;
  while (before !== undefined && found.length < count) {
    const rows = await readRows(before);
    found.push(...(await withJobs(db, rows)).filter(matches));
    before = rows.at(-1)?.position;
  }
  return found.slice(0, count);
}

export async function withJobs(db: EntityManager, rows: readonly QueryRow[]): Promise<DeferredQuery[]> {
  const jobs = new Map(
    (
      await findJobs(
        db,
        rows.map(({ id }) => id),
      )
    ).map((job) => [job.id, job as QueryJob]),
  );
  return rows.flatMap((row) => {
    const job = jobs.get(row.id);
    return job === undefined ? [] : [{ row, job }];
  });
}
