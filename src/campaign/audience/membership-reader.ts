import { Injectable } from '@nestjs/common';
import type { Histogram } from 'prom-client';
import { Dynamo, type Item, type QueryPage } from '#aws';
import { Metrics } from '#runtime';
import { CampaignSnapshot } from '../campaigns/campaign-snapshot.js';
import { SegmentSnapshot } from '../segments/segment-snapshot.js';
import { PartitionMonitor } from './partition-monitor.js';
import {
  PARTITION_ATTRIBUTES,
  TARGETING_TABLE,
  type UserCounts,
  countsFrom,
  membershipsFrom,
} from './targeting.js';

const MIN_READ_UNITS = 0.5;

/** What the targeting table holds on one user. */
export interface UserPartition extends UserCounts {
  /** The ids of the lists that hold the user. */
  readonly memberships: ReadonlySet<string>;
}

/** Which lists hold a user, and what they have seen: one Query on their partition, whatever the number of campaigns. */
@Injectable()
export class MembershipReader {
  private readonly tableName: string;
  private readonly readUnits: Histogram;
  private readonly rowCounts: Histogram;

  constructor(
    private readonly dynamo: Dynamo,
    private readonly snapshot: CampaignSnapshot,
    private readonly segments: SegmentSnapshot,
    private readonly monitor: PartitionMonitor,
    metrics: Metrics,
  ) {
    this.tableName = dynamo.table(TARGETING_TABLE.name);
    this.readUnits = metrics.histogram(
      'feed_read_units',
      "Read units for one user's rows.",
      [0.5, 1, 2, 4, 16, 128],
    );
    this.rowCounts = metrics.histogram(
      'feed_rows',
      "Rows in one user's partition.",
      [0, 10, 30, 100, 1000, 10_000],
    );
  }

  async partitionOf(userId: string): Promise<UserPartition> {
    this.monitor.countRequest(userId);
    let rows: Item[] = [];
    let units = 0;
    let ExclusiveStartKey: Item | undefined;
    do {
      const page: QueryPage = await this.dynamo.queryDirectly({
        TableName: this.tableName,
        KeyConditionExpression: 'u = :user',
        ExpressionAttributeValues: { ':user': { S: userId } },
        // The units are the same, but the answer is smaller and quicker to parse.
        ProjectionExpression: PARTITION_ATTRIBUTES,
        ExclusiveStartKey,
      });
      rows = rows.concat(page.Items ?? []);
      units += Math.max(MIN_READ_UNITS, page.ConsumedCapacity?.CapacityUnits ?? 0);
      ExclusiveStartKey = page.LastEvaluatedKey;
    } while (ExclusiveStartKey !== undefined);
    this.readUnits.observe(units);
    this.rowCounts.observe(rows.length);
    this.monitor.countSize(userId, rows.length, units);
    const memberships = membershipsFrom(
      rows,
      (listKey) => this.snapshot.get(listKey) ?? this.segments.get(listKey),
    );
    const { impressions, redeemed } = countsFrom(rows);
    return { memberships, impressions, redeemed };
  }
}
