import { QueryCommand, type QueryCommandOutput } from '@aws-sdk/client-dynamodb';
import { LAST_TIME_KEY, compareCodePoints, timeKey } from '#core';
import type { Dynamo, Item } from './dynamo.js';
import type { Key } from './dynamo-tables.js';

export interface Timeline {
  readonly tableName: string;
  readonly indexName?: string;
  readonly key: Key;
  readonly partition: string;
  readonly consistent?: boolean;
}

export interface TimeWindow {
  readonly from?: number | undefined;
  /** Left out of the window. */
  readonly to?: number | undefined;
  /** The time key of the last item seen. A position rather than an offset, so new items do not shift pages. */
  readonly cursor?: string | undefined;
}

/** Up to `count` items of a partition whose sort key is a time key, newest first. */
export async function readTimeline(
  dynamo: Dynamo,
  timeline: Timeline,
  window: TimeWindow,
  count: number,
): Promise<Item[]> {
  const [partitionName, sortName = ''] = timeline.key;
  const lowest = timeKey(window.from ?? 0);
  const end = window.to === undefined ? LAST_TIME_KEY : timeKey(window.to);
  const highest =
    window.cursor !== undefined && compareCodePoints(window.cursor, end) < 0 ? window.cursor : end;
  if (compareCodePoints(lowest, highest) >= 0) return [];
  const items: Item[] = [];
  let ExclusiveStartKey: Item | undefined;
  do {
    const page: QueryCommandOutput = await dynamo.client.send(
      new QueryCommand({
        TableName: timeline.tableName,
        IndexName: timeline.indexName,
        KeyConditionExpression: '#partition = :partition AND #sort BETWEEN :lowest AND :highest',
        ExpressionAttributeNames: { '#partition': partitionName, '#sort': sortName },
        ExpressionAttributeValues: {
          ':partition': { S: timeline.partition },
          ':lowest': { S: lowest },
          ':highest': { S: highest },
        },
        ScanIndexForward: false,
        ConsistentRead: timeline.consistent,
        // One more, since BETWEEN includes the item at the cursor.
        Limit: count + 1 - items.length,
        ExclusiveStartKey,
      }),
    );
    items.push(...(page.Items ?? []).filter((item) => item[sortName]?.S !== highest));
    ExclusiveStartKey = page.LastEvaluatedKey;
  } while (ExclusiveStartKey !== undefined && items.length < count);
  return items.slice(0, count);
}
