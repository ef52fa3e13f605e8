import { Injectable } from '@nestjs/common';
import { type EntityManager, IsNull, MoreThan } from 'typeorm';
import { ALREADY_EXISTS, Clock, ProblemType } from '#core';
import { type Page, assertEtag, toPage } from '#http';
import { Sql } from '#sql';
import { quoteAll } from '#tabular';
import { differences, recordChange } from '../../audit/index.js';
import { campaignsNaming, findSegment, requireSegment, writeSegment } from './segment-queries.js';
import { type Segment, SegmentRow, segmentListKey } from './segment-row.js';
import {
  type NewSegment,
  type SegmentAnswer,
  type SegmentChanges,
  type SegmentListQuery,
  presentSegment,
} from './segment-schemas.js';

export const IN_USE = new ProblemType(409, 'in_use', 'Campaigns name the segment');

@Injectable()
export class SegmentService {
  constructor(
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  create(actor: string, { id, name }: NewSegment): Promise<Segment> {
    return this.sql.transaction((db) =>
      writeSegment(db, async (revision) => {
        if ((await findSegment(db, id)) !== undefined)
          throw ALREADY_EXISTS.because(`There is a segment "${id}".`);
        const emptyList = { listKey: segmentListKey(revision), audienceVersion: 0, audienceUsers: 0 };
        const segment = {
          ...emptyList,
          id,
          name,
          edition: 1,
          revision,
          createdAt: this.clock.now(),
          deletedAt: null,
        };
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

  change(actor: string, id: string, changes: SegmentChanges, ifMatch: string | undefined): Promise<Segment> {
    return this.sql.transaction((db) =>
      writeSegment(db, async () => {
        const before = await nextEdition(db, id, ifMatch);
        const after = { ...before, ...changes };
        await recordChange(db, {
          at: this.clock.now(),
          actor,
          action: 'segment.change',
          segmentId: id,
          ...differences(presentSegment(before), presentSegment(after)),
        });
        return after;
      }),
    );
  }

  async delete(actor: string, id: string, ifMatch: string | undefined): Promise<void> {
    await this.sql.transaction((db) =>
      writeSegment(db, async () => {
        const segment = await nextEdition(db, id, ifMatch);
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
