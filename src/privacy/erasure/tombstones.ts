import { hash } from 'node:crypto';
import { type EntityManager, IsNull, MoreThanOrEqual, Not } from 'typeorm';
import { DAY_MS } from '#core';
import { currentValue, deploymentId, nextValue } from '#sql';
import { ErasureRow } from './erasure-row.js';

// An erased user leaves a salted hash for a while, so that data which was in a queue or a journal cannot bring them back.

/** Longer than a queue keeps a message, with time for a stopped instance to return. */
export const TOMBSTONE_MS = 35 * DAY_MS;

const PASS_COUNTER = 'erasure-passes';

export interface Tombstone {
  readonly userHash: string;
  /** Data about the user from up to this instant is to be stored without them. */
  readonly erasedAt: number;
}

/** Rises when a pass begins. Whoever stores user ids from a queue checks that it has not, in the transaction that commits them. */
export function erasurePasses(db: EntityManager): Promise<number> {
  return currentValue(db, PASS_COUNTER);
}

export function nextErasurePass(db: EntityManager): Promise<number> {
  return nextValue(db, PASS_COUNTER);
}

export async function tombstoneSalt(db: EntityManager): Promise<string> {
  return `${await deploymentId(db)}/`;
}

/** DuckDB gives the same with `md5(salt || id)`. */
export function hashUserId(salt: string, userId: string): string {
  return hash('md5', salt + userId);
}

/** The tombstones that apply to data from `sinceMs` on. */
export async function tombstonesSince(db: EntityManager, sinceMs: number): Promise<Tombstone[]> {
  const rows = await db.findBy(ErasureRow, { startedAt: MoreThanOrEqual(sinceMs), userHash: Not(IsNull()) });
  return rows.map(({ userHash, startedAt }) => ({ userHash: userHash ?? '', erasedAt: startedAt ?? 0 }));
}

/** Tells whether a user has been erased since that instant. */
export async function erasedSince(db: EntityManager, sinceMs: number): Promise<(userId: string) => boolean> {
  const hashes = new Set((await tombstonesSince(db, sinceMs)).map(({ userHash }) => userHash));
  if (hashes.size === 0) return () => false;
  const salt = await tombstoneSalt(db);
  return (userId) => hashes.has(hashUserId(salt, userId));
}
