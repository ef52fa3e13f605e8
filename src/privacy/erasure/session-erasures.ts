import type { EntityManager } from 'typeorm';
import { uuidFor } from '#runtime';
import { insertIfAbsent } from '#sql';
import { MAX_ERASURES_PER_TOMBSTONE } from '../gate/tombstones.js';
import { ErasureRow } from './erasure-row.js';

/** A session in which a late event named an erased user, and which that user's erasure did not know. */
export interface LateSession {
  readonly sessionHash: string;
  readonly erasureIds: readonly string[];
}

/**
 * Has the next pass erase the sessions, whose other events may be stored already or still to come. Call it in the
 * transaction that stores the late events, since those no longer say whose the sessions were.
 */
export async function requestSessionErasures(
  db: EntityManager,
  sessions: readonly LateSession[],
  now: number,
): Promise<void> {
  await insertIfAbsent(
    db,
    ErasureRow,
    Array.from(
      Map.groupBy(sessions, ({ sessionHash }) => sessionHash),
      ([sessionHash, links]) => ({
        id: uuidFor(sessionHash),
        userId: null,
        sessionHash,
        countsToward: links.flatMap(({ erasureIds }) => erasureIds).slice(0, MAX_ERASURES_PER_TOMBSTONE),
        passId: null,
        keepsOptOuts: true,
        findings: null,
        removedEvents: 0,
        createdAt: now,
        finishedAt: null,
      }),
    ),
  );
}
