import type { Campaign } from '../campaigns/campaign-row.js';
import { GRACE_MS } from './stored-list.js';

type Clearable = Pick<Campaign, 'endAt' | 'archivedAt' | 'audienceVersion' | 'clearedVersion'>;

/** Only the end counts: a paused campaign keeps its rows, however long it rests. */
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
