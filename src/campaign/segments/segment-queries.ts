import { type EntityManager, IsNull, Not } from 'typeorm';
import { NOT_FOUND, invalidField } from '#core';
import { findAllIn, nextValue, upsertAll } from '#sql';
import { CAMPAIGN_REVISIONS, CampaignRow } from '../campaigns/campaign-row.js';
import type { CampaignSegments } from '../campaigns/serving-fields.js';
import { type Segment, SegmentRow, isOptOut } from './segment-row.js';

export async function findSegment(db: EntityManager, id: string): Promise<Segment | undefined> {
  return (await db.findOneBy(SegmentRow, { id, deletedAt: IsNull() })) ?? undefined;
}

export async function requireSegment(db: EntityManager, id: string): Promise<Segment> {
  const segment = await findSegment(db, id);
  if (segment === undefined) throw NOT_FOUND.because(`There is no segment "${id}".`);
  return segment;
}

/** The opt-out segments, now or at an earlier instant. */
export async function findOptOuts(db: EntityManager, atMs?: number): Promise<Segment[]> {
  const switched = await db.find(SegmentRow, {
    where: { optOutSwitches: Not(IsNull()) },
    order: { id: 'ASC' },
  });
  return switched.filter((segment) => isOptOut(segment, atMs));
}

/** Every write to a segment goes through here. `revise` runs while no other campaign or segment can be written. */
export async function writeSegment(
  db: EntityManager,
  revise: (revision: number) => Promise<Omit<Segment, 'revision'>>,
): Promise<Segment> {
  const revision = await nextValue(db, CAMPAIGN_REVISIONS);
  const segment = { ...(await revise(revision)), revision };
  await upsertAll(db, SegmentRow, [segment]);
  return segment;
}

/** Runs in the transaction that writes the campaign, so that no segment can be deleted in between. */
export async function refuseUnknownSegments(db: EntityManager, named: CampaignSegments): Promise<void> {
  const found = await findAllIn(db, SegmentRow, 'id', [...named.include, ...named.exclude], {
    deletedAt: IsNull(),
  });
  for (const field of ['include', 'exclude'] as const) {
    const unknown = named[field].find((id) => !found.some((segment) => segment.id === id));
    if (unknown !== undefined)
      throw invalidField(
        `segments.${field}`,
        `names "${unknown}", which is no segment. Create it first, with POST /v1/segments.`,
      );
  }
}

/** The campaigns that name a segment and are not archived. One that has ended counts, since it may be extended. */
export async function campaignsNaming(db: EntityManager, segmentId: string): Promise<string[]> {
  const campaigns = await db.find(CampaignRow, {
    select: { id: true, segments: true },
    where: { archivedAt: IsNull(), segments: Not(IsNull()) },
    order: { id: 'ASC' },
  });
  return campaigns
    .filter(
      ({ segments }) => segments !== null && [...segments.include, ...segments.exclude].includes(segmentId),
    )
    .map(({ id }) => id);
}
