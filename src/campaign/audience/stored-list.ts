import type { EntityManager } from 'typeorm';
import { DAY_MS } from '#core';
import type { ImportTarget } from '../../imports/index.js';
import { type Campaign, CampaignRow } from '../campaigns/campaign-row.js';
import { noSuchCampaign } from '../campaigns/campaign-snapshot.js';
import { reviseCampaign } from '../campaigns/campaign.service.js';
import { writeSegment } from '../segments/segment-queries.js';
import { type Segment, SegmentRow, isSegmentKey } from '../segments/segment-row.js';

/**
 * How long obsolete rows are kept. An instance that is cut off from SQL may still need them, a write that timed out may
 * yet land, and an end may be a mistake.
 */
export const GRACE_MS = DAY_MS;

/** A campaign's own list or a segment's. Nothing that stores or reads a list tells the two apart. */
export interface StoredList {
  /** Names its rows, its versions and the lane of its imports. */
  readonly key: string;
  readonly target: ImportTarget;
  readonly version: number;
  readonly users: number;
  /** Why it can no longer be changed, as the start of a sentence. */
  readonly whyClosed: string | undefined;
}

export function listOfCampaign({ id, audienceVersion, audienceUsers, archivedAt }: Campaign): StoredList {
  const whyClosed = archivedAt === null ? undefined : `"${id}" is archived`;
  return { key: id, target: { campaignId: id }, version: audienceVersion, users: audienceUsers, whyClosed };
}

export function listOfSegment({
  listKey,
  id,
  audienceVersion,
  audienceUsers,
  deletedAt,
}: Segment): StoredList {
  const whyClosed = deletedAt === null ? undefined : `The segment "${id}" is deleted`;
  const target = { segmentId: id, listKey };
  return { key: listKey, target, version: audienceVersion, users: audienceUsers, whyClosed };
}

export function listKeyOf({ listKey, campaignId }: ImportTarget): string {
  const key = listKey ?? campaignId;
  if (key === undefined) throw new Error('The import names no list.');
  return key;
}

export async function readList(db: EntityManager, key: string): Promise<StoredList> {
  return isSegmentKey(key)
    ? listOfSegment(await db.findOneByOrFail(SegmentRow, { listKey: key }))
    : listOfCampaign(await db.findOneByOrFail(CampaignRow, { id: key }));
}

type ListFields = Partial<Pick<Campaign & Segment, 'audienceVersion' | 'audienceUsers'>>;

export async function reviseList(db: EntityManager, key: string, fields: ListFields): Promise<void> {
  if (isSegmentKey(key))
    await writeSegment(db, async () => {
      const segment: Segment = await db.findOneByOrFail(SegmentRow, { listKey: key });
      return { ...segment, ...fields };
    });
  else await reviseStoredCampaign(db, key, () => fields);
}

export async function reviseStoredCampaign(
  db: EntityManager,
  id: string,
  changes: (current: Campaign) => Partial<Campaign>,
): Promise<void> {
  await reviseCampaign(db, id, (current) => {
    if (current === undefined) throw noSuchCampaign(id);
    return { ...current, ...changes(current) };
  });
}
