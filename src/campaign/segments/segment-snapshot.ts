import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { Sql } from '#sql';
import type { CommittedList } from '../audience/targeting.js';
import { segmentListId } from '../campaigns/list-id.js';
import { SegmentRow } from './segment-row.js';

/** Each segment's committed version, in memory. `CampaignSnapshot` keeps it up to date, since campaigns name segments. */
@Injectable()
export class SegmentSnapshot {
  private readonly lists = new Map<string, CommittedList>();
  private readonly idsWithMembers = new Set<string>();

  constructor(private readonly sql: Sql) {}

  async readChanges(since: number): Promise<void> {
    const changed = await this.sql.run((db) =>
      db.find(SegmentRow, { where: { revision: MoreThan(since) }, order: { revision: 'ASC' } }),
    );
    for (const { listKey, id, audienceVersion, audienceUsers, deletedAt } of changed) {
      if (deletedAt === null) this.lists.set(listKey, { id: segmentListId(id), audienceVersion });
      else this.lists.delete(listKey);
      if (deletedAt === null && audienceUsers > 0) this.idsWithMembers.add(id);
      else this.idsWithMembers.delete(id);
    }
  }

  readonly hasMembers = (segmentId: string): boolean => this.idsWithMembers.has(segmentId);

  get(listKey: string): CommittedList | undefined {
    return this.lists.get(listKey);
  }
}
