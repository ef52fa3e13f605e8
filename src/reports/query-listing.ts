import { type EntityManager, In, LessThan } from 'typeorm';
import { invalidFields } from '#core';
import { findJobs, listLane } from '#jobs';
import type { Caller } from '../access/index.js';
import { type DeferredQuery, type QueryJob, QueryRow, REPORT_QUERIES, sharedWith } from './query-row.js';
import { type ListingQuery, toJobStatus } from './query-schemas.js';

type Cursor = ListingQuery['cursor'];

const FOREIGN_CURSOR = { path: 'cursor', message: 'must be the nextCursor of an earlier page of this list' };

export function cursorOf({ shared }: ListingQuery, row: QueryRow): Cursor {
  return shared === true ? [row.createdAt, row.id] : row.position;
}

/** Up to `limit + 1` of a user's queries, or of those shared with them, newest first. */
export async function listQueries(
  db: EntityManager,
  caller: Caller,
  query: ListingQuery,
): Promise<DeferredQuery[]> {
  const { favorite, shared, status, limit } = query;
  const matches = ({ row, job }: DeferredQuery): boolean =>
    row.isFavorite === (favorite ?? row.isFavorite) &&
    row.isShared === (shared ?? row.isShared) &&
    (status === undefined || job.status === toJobStatus(status));

  const found: DeferredQuery[] = [];
  let { cursor } = query;
  while (found.length <= limit) {
    const rows = await (shared === true
      ? readSharedRows(db, caller, limit + 1, cursor)
      : readOwnRows(db, caller.principal, { ...query, cursor }));
    const last = rows.at(-1);
    if (last === undefined) break;
    found.push(...(await withJobs(db, rows)).filter(matches));
    cursor = cursorOf(query, last);
  }
  return found.slice(0, limit + 1);
}

/** A status is looked up among the jobs, and a favourite among the queries. Each has an index, so no page reads all of a user's queries. */
async function readOwnRows(
  db: EntityManager,
  principal: string,
  { favorite, status, limit, cursor: before = Number.MAX_SAFE_INTEGER }: ListingQuery,
): Promise<QueryRow[]> {
  if (typeof before !== 'number') throw invalidFields([FOREIGN_CURSOR]);
  const order = { position: 'DESC' } as const;
  const count = limit + 1;
  if (status === undefined || favorite === true) {
    const where = {
      principal,
      position: LessThan(before),
      ...(favorite !== undefined && { isFavorite: favorite }),
    };
    return db.find(QueryRow, { where, order, take: count });
  }
  const lane = { kind: REPORT_QUERIES, lane: principal, status: toJobStatus(status), before, count };
  const jobs = await listLane(db, lane);
  return db.find(QueryRow, { where: { id: In(jobs.map(({ id }) => id)) }, order });
}

function readSharedRows(
  db: EntityManager,
  caller: Caller,
  count: number,
  cursor: Cursor,
): Promise<QueryRow[]> {
  if (typeof cursor === 'number') throw invalidFields([FOREIGN_CURSOR]);
  const [createdAt, id] = cursor ?? [Number.MAX_SAFE_INTEGER, ''];
  return db.find(QueryRow, {
    where: [
      { ...sharedWith(caller), createdAt: LessThan(createdAt) },
      { ...sharedWith(caller), createdAt, id: LessThan(id) },
    ],
    order: { createdAt: 'DESC', id: 'DESC' },
    take: count,
  });
}

export async function withJobs(db: EntityManager, rows: readonly QueryRow[]): Promise<DeferredQuery[]> {
  const ids = rows.map(({ id }) => id);
  const jobs = new Map((await findJobs(db, ids)).map((job) => [job.id, job as QueryJob]));
  return rows.flatMap((row) => {
    const job = jobs.get(row.id);
    return job === undefined ? [] : [{ row, job }];
  });
}
