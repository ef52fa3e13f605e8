import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Dynamo, type Item, decodeItem, ifTableMissing, readTimeline } from '#aws';
import { Clock, DAY_MS, timeOfKey } from '#core';
import { type Page, type TimelineQuery, toPage } from '#http';
import type { ActivityEvent } from './activity-event.js';
import { activityPosition, activitySince, activityTable, activityTables } from './activity-table.js';

const activityItemSchema = z.object({ position: z.string(), event: z.string() });

@Injectable()
export class ActivityReader {
  constructor(
    private readonly dynamo: Dynamo,
    private readonly clock: Clock,
  ) {}

  /** Goes back month by month until the page is full. The cursor's time says in which month to go on. */
  async read(userId: string, query: TimelineQuery): Promise<Page<ActivityEvent>> {
    const now = this.clock.now();
    const from = Math.max(query.from ?? 0, activitySince(now));
    const newest = Math.min(
      now + DAY_MS,
      query.to ?? Infinity,
      query.cursor === undefined ? Infinity : timeOfKey(query.cursor),
    );
    const items: Item[] = [];
    for (const { name, key } of activityTables(now)) {
      if (name > activityTable(newest).name || name < activityTable(from).name || items.length > query.limit)
        continue;
      const timeline = { tableName: this.dynamo.table(name), key, partition: userId };
      items.push(
        ...(await readTimeline(
          this.dynamo,
          timeline,
          { ...query, from },
          query.limit + 1 - items.length,
        ).catch(ifTableMissing([]))),
      );
    }
    const page = toPage(
      items.map((item) => decodeItem(item, activityItemSchema)),
      query.limit,
      ({ position }) => position,
      ({ event }) => JSON.parse(event) as ActivityEvent,
    );
    return { ...page, items: withoutCopies(page.items) };
  }
}

/** DynamoDB cannot change an item's key in one step, so an event that an upgrade is moving is stored twice for a moment. */
function withoutCopies(events: readonly ActivityEvent[]): ActivityEvent[] {
  return [...new Map(events.map((event) => [activityPosition(event), event])).values()];
}
