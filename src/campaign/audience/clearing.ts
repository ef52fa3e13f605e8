import type { Campaign } from '../campaigns/campaign-row.js';
import { GRACE_MS } from './stored-list.js';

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
