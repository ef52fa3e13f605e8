import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { Sql } from '#sql';
import type { CommittedList } from '../audience/targeting.js';
import { segmentListId } from '../campaigns/list-id.js';
import { SegmentRow, isOptOut } from './segment-row.js';

export interface ListSize {
  readonly key: string;
  readonly version: number;
  readonly users: number;
}

/** Each segment's committed version, in memory. `CampaignSnapshot` keeps it up to date, since campaigns name segments. */
@Injectable()
export class SegmentSnapshot {
  /** The ids of the opt-out segments. */
  optOuts: readonly string[] = [];
  private readonly lists = new Map<string, CommittedList>();
  /** The segments that have users, by id. */
  private readonly filled = new Map<string, ListSize>();

  constructor(private readonly sql: Sql) {}

  async readChanges(since: number): Promise<void> {
    const changed = await this.sql.run((db) =>
      db.find(SegmentRow, { where: { revision: MoreThan(since) }, order: { revision: 'ASC' } }),
    );
    for (const segment of changed) {
      const { listKey, id, audienceVersion, audienceUsers, deletedAt } = segment;
      this.optOuts = [...this.optOuts.filter((other) => other !== id), ...(isOptOut(segment) ? [id] : [])];
      if (deletedAt === null) this.lists.set(listKey, { id: segmentListId(id), audienceVersion });
      else this.lists.delete(listKey);
      if (deletedAt === null && audienceUsers > 0)
        this.filled.set(id, { key: listKey, version: audienceVersion, users: audienceUsers });
      else this.filled.delete(id);
    }
  }

  readonly hasMembers = (segmentId: string): boolean => this.filled.has(segmentId);

  filledList(segmentId: string): ListSize | undefined {
    return this.filled.get(segmentId);
  }

  get(listKey: string): CommittedList | undefined {
    return this.lists.get(listKey);
  }
}
