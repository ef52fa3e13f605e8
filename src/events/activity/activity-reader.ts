import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Dynamo, type Item, type TimeWindow, decodeItem, ifTableMissing, readTimeline } from '#aws';
import { Clock, DAY_MS, timeOfKey } from '#core';
import { type Page, type TimelineQuery, toPage } from '#http';
import type { ActivityEvent } from './activity-event.js';
import { activitySince, activityTable, activityTables } from './activity-table.js';

const activityItemSchema = z.object({ position: z.string(), event: z.string() });

/** Up to `count` of one user's items in one month, newest first. */
export type ActivityRead = (window: TimeWindow, count: number) => Promise<Item[]>;

@Injectable()
export class ActivityReader {
  /** Replaced by the upgrades, while items may have the keys of an earlier format. */
  upgradeRead = (read: ActivityRead): ActivityRead => read;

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
      const read = this.upgradeRead((window, count) =>
        readTimeline(this.dynamo, timeline, window, count).catch(ifTableMissing([])),
      );
      items.push(...(await read({ ...query, from }, query.limit + 1 - items.length)));
    }
    return toPage(
      items.map((item) => decodeItem(item, activityItemSchema)),
      query.limit,
      ({ position }) => position,
      ({ event }) => JSON.parse(event) as ActivityEvent,
    );
  }
}
