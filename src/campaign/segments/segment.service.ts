import { Injectable } from '@nestjs/common';
import { type EntityManager, IsNull, MoreThan } from 'typeorm';
import { ALREADY_EXISTS, Clock, ProblemType } from '#core';
import { type Page, assertEtag, toPage } from '#http';
import { waitAtMost } from '#runtime';
import { Sql } from '#sql';
import { quoteAll } from '#tabular';
import { differences, recordChange } from '../../audit/index.js';
import { CampaignSnapshot } from '../campaigns/campaign-snapshot.js';
import { campaignsNaming, findSegment, requireSegment, writeSegment } from './segment-queries.js';
import { type Segment, SegmentRow, isOptOut, segmentListKey, withOptOut } from './segment-row.js';
import {
  type NewSegment,
  type SegmentAnswer,
  type SegmentChanges,
  type SegmentListQuery,
  presentSegment,
} from './segment-schemas.js';

export const IN_USE = new ProblemType(409, 'in_use', 'The segment is in use');

const REFRESH_WAIT_MS = 1000;

@Injectable()
export class SegmentService {
  constructor(
    private readonly snapshot: CampaignSnapshot,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  create(actor: string, { id, name, optOut }: NewSegment): Promise<Segment> {
    return this.sql.transaction((db) =>
      writeSegment(db, async (revision) => {
        if ((await findSegment(db, id)) !== undefined)
          throw ALREADY_EXISTS.because(`There is a segment "${id}".`);
        const emptyList = { listKey: segmentListKey(revision), audienceVersion: 0, audienceUsers: 0 };
        const createdAt = this.clock.now();
        const plain = {
          ...emptyList,
          id,
          name,
          optOutSwitches: null,
          edition: 1,
          revision,
          createdAt,
          deletedAt: null,
        };
        const segment = withOptOut(plain, optOut, createdAt);
        await recordChange(db, {
          at: segment.createdAt,
          actor,
          action: 'segment.create',
          segmentId: id,
          after: presentSegment(segment),
        });
        return segment;
      }),
    );
  }

  get(id: string): Promise<Segment> {
    return this.sql.run((db) => requireSegment(db, id));
  }

  async list({ limit, cursor = '' }: SegmentListQuery): Promise<Page<SegmentAnswer>> {
    const rows = await this.sql.run((db) =>
      db.find(SegmentRow, {
        where: { id: MoreThan(cursor), deletedAt: IsNull() },
        order: { id: 'ASC' },
        take: limit + 1,
      }),
    );
    return toPage(rows, limit, ({ id }) => id, presentSegment);
  }

  async change(
    actor: string,
    id: string,
    { optOut, ...plain }: SegmentChanges,
    ifMatch: string | undefined,
  ): Promise<Segment> {
    const changed = await this.sql.transaction((db) =>
      writeSegment(db, async () => {
        const [before, at] = [await nextEdition(db, id, ifMatch), this.clock.now()];
        const after = withOptOut({ ...before, ...plain }, optOut, at);
        const changes = differences(presentSegment(before), presentSegment(after));
        if (Object.keys(changes.after).length === 0) return { ...before, edition: before.edition - 1 };
        await recordChange(db, { at, actor, action: 'segment.change', segmentId: id, ...changes });
        return after;
      }),
    );
    // So that this instance's feed follows at once.
    if (optOut !== undefined) await waitAtMost(this.snapshot.refresh(), REFRESH_WAIT_MS);
    return changed;
  }

  async delete(actor: string, id: string, ifMatch: string | undefined): Promise<void> {
    await this.sql.transaction((db) =>
      writeSegment(db, async () => {
        const segment = await nextEdition(db, id, ifMatch);
        if (isOptOut(segment))
          throw IN_USE.because(
            `"${id}" keeps its users from every campaign. To show them campaigns again, first set optOut to false.`,
          );
        const campaignIds = await campaignsNaming(db, id);
        if (campaignIds.length > 0)
          throw IN_USE.because(
            `Take "${id}" out of the campaigns that name it (${campaignIds.length}), or archive them: ${quoteAll(campaignIds)}.`,
          );
        const at = this.clock.now();
        await recordChange(db, {
          at,
          actor,
          action: 'segment.delete',
          segmentId: id,
          before: presentSegment(segment),
        });
        return { ...segment, deletedAt: at };
      }),
    );
  }
}

async function nextEdition(db: EntityManager, id: string, ifMatch: string | undefined): Promise<Segment> {
  const segment = await requireSegment(db, id);
  assertEtag(segment.edition, ifMatch);
  return { ...segment, edition: segment.edition + 1 };
}
