import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { coalesce } from '#runtime';
import { Sql } from '#sql';
import type { CommittedList } from '../audience/targeting.js';
import { segmentListId } from '../campaigns/list-id.js';
import { SegmentRow } from './segment-row.js';

/** Each segment's committed version, in memory. The campaigns' snapshot keeps it fresh. */
@Injectable()
export class SegmentSnapshot {
  private readonly lists = new Map<string, CommittedList>();
  private readonly idsWithMembers = new Set<string>();
  private revision = 0;

  constructor(private readonly sql: Sql) {}

  readonly refresh = coalesce(async () => {
    const changed = await this.sql.run((db) =>
      db.find(SegmentRow, { where: { revision: MoreThan(this.revision) }, order: { revision: 'ASC' } }),
    );
    for (const { listKey, id, audienceVersion, audienceUsers, deletedAt, revision } of changed) {
      if (deletedAt === null) this.lists.set(listKey, { id: segmentListId(id), audienceVersion });
      else this.lists.delete(listKey);
      if (deletedAt === null && audienceUsers > 0) this.idsWithMembers.add(id);
      else this.idsWithMembers.delete(id);
      this.revision = revision;
    }
  });

  readonly hasMembers = (segmentId: string): boolean => this.idsWithMembers.has(segmentId);

  get(listKey: string): CommittedList | undefined {
    return this.lists.get(listKey);
  }
}
