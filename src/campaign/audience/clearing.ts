import type { EntityManager } from 'typeorm';
import { unfinishedJobsOfKind } from '#jobs';
import type { Campaign } from '../campaigns/campaign-row.js';
import { AUDIENCE_CLEARINGS } from './audience-import.js';
import { GRACE_MS } from './stored-list.js';

/** The input of a job that works on all of a list's rows. */
export interface Clearing {
  /** The list's key. A list that is rebuilt may be a segment's. */
  readonly campaignId: string;
  readonly action: 'clear' | 'restore' | 'rebuild';
}

type Clearable = Pick<Campaign, 'endAt' | 'archivedAt' | 'audienceVersion' | 'clearedVersion'>;

/** Whether a campaign ended long enough ago for its targeting rows to be deleted. One that is only paused keeps them. */
export function needsClearing(
  { endAt, archivedAt, audienceVersion, clearedVersion }: Clearable,
  nowMs: number,
): boolean {
  return (
    archivedAt === null && endAt !== null && endAt < nowMs - GRACE_MS && clearedVersion < audienceVersion
  );
}

export function needsRestoring({ endAt, archivedAt, clearedVersion }: Clearable, nowMs: number): boolean {
  return archivedAt === null && (endAt === null || endAt > nowMs) && clearedVersion > 0;
}

/** The lists whose rows a job has yet to clear, restore or rebuild from. */
export async function listsBeingCleared(db: EntityManager): Promise<Set<string>> {
  return new Set((await unfinishedClearings(db)).map(({ campaignId }) => campaignId));
}

/** Whether a damaged file of the list has been given up, and the list has yet to be rebuilt. Other work on it then ends. */
export async function isGivenUp(db: EntityManager, listKey: string): Promise<boolean> {
  return (await unfinishedClearings(db)).some(
    ({ campaignId, action }) => campaignId === listKey && action === 'rebuild',
  );
}

async function unfinishedClearings(db: EntityManager): Promise<Clearing[]> {
  return (await unfinishedJobsOfKind(db, AUDIENCE_CLEARINGS)).map(({ input }) => input as Clearing);
}
