import { PutItemCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import {
  type Consumer,
  ConsumerRunner,
  Dynamo,
  type Message,
  numberValue,
  parseNotification,
  unlessConditionFails,
} from '#aws';
import { Clock, compareCodePoints } from '#core';
import { Sql, upsertAll } from '#sql';
import { TARGETING_TABLE, impressionsKey } from '../../campaign/index.js';
import { erasedSince } from '../../privacy/index.js';
import { CountEraser } from './count-eraser.js';
import {
  COUNTED_USERS_TABLE,
  type CountedPeriod,
  CountedPeriodRow,
  countedUserKey,
} from './counted-users.js';
import { type CappedImpression, IMPRESSION_QUEUE, impressionMessageSchema } from './impressions.js';

const WRITES_AT_ONCE = 64;

/** The new impressions of one user, campaign and period. */
interface Count extends CountedPeriod {
  readonly userId: string;
  readonly marks: string[];
  readonly maxMarks: number;
}

/** Writes impressions into their users' partitions. A message is acknowledged only once all of it is written. */
@Injectable()
export class ImpressionCounter implements Consumer, OnApplicationBootstrap {
  readonly queue = IMPRESSION_QUEUE;
  readonly slots = 2;
  readonly batchSize = 10;

  constructor(
    private readonly consumers: ConsumerRunner,
    private readonly eraser: CountEraser,
    private readonly dynamo: Dynamo,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.consumers.start(this);
  }

  async handle(messages: Message[], signal: AbortSignal): Promise<void> {
    const received = messages.flatMap((message) => parseNotification(message, impressionMessageSchema) ?? []);
    const counts = toCounts(received.flatMap(({ impressions }) => impressions));
    const failed = new AbortController();
    await pLimit(WRITES_AT_ONCE).map(counts, async (count) => {
      if (!signal.aborted && !failed.signal.aborted)
        await this.write(count).catch((error: unknown) => failed.abort(error));
    });
    failed.signal.throwIfAborted();
    signal.throwIfAborted();
    // SQL comes last, so that caps go on biting while it is down. An erasure that begins after this check finds the rows.
    const oldest = Math.min(...received.map(({ sentAt }) => sentAt), this.clock.now());
    const isErased = await this.sql.run((db) => erasedSince(db, oldest));
    await this.eraser.deleteCounts(
      counts.filter(({ userId }) => isErased(userId)),
      signal,
    );
    const countedAt = this.clock.now();
    const periods = new Map(
      counts.map(({ campaignId, endMs }) => [`${campaignId}#${endMs}`, { campaignId, endMs, countedAt }]),
    );
    // In one order, so that two workers cannot deadlock.
    const inOrder = [...periods].sort(([first], [second]) => compareCodePoints(first, second));
    await this.sql.run((db) =>
      upsertAll(
        db,
        CountedPeriodRow,
        inOrder.map(([, row]) => row),
      ),
    );
  }

  private async write(count: Count): Promise<void> {
    const { userId, campaignId, endMs, marks, maxMarks } = count;
    const added = await unlessConditionFails(
      this.dynamo.client.send(
        new UpdateItemCommand({
          TableName: this.dynamo.table(TARGETING_TABLE.name),
          Key: impressionsKey(userId, campaignId, endMs),
          UpdateExpression: 'ADD i :marks',
          ConditionExpression: 'attribute_not_exists(i) OR size(i) < :max',
          ExpressionAttributeValues: { ':marks': { SS: marks }, ':max': numberValue(maxMarks) },
          ReturnValues: 'ALL_OLD',
        }),
      ),
    );
    // Whoever made the row lists its user. If that step was cut off, the message comes again and meets its own marks.
    const before = added?.Attributes?.i?.SS;
    if (before !== undefined && !marks.some((mark) => before.includes(mark))) return;
    await this.dynamo.client.send(
      new PutItemCommand({
        TableName: this.dynamo.table(COUNTED_USERS_TABLE.name),
        Item: countedUserKey(count, userId),
      }),
    );
  }
}

function toCounts(impressions: readonly CappedImpression[]): Count[] {
  const counts = new Map<string, Count>();
  for (const { userId, campaignId, periodEndMs: endMs, cap, mark } of impressions) {
    const key = `${campaignId}#${endMs}#${userId}`;
    // Bounds a robot's row, with room for a cap that is raised and for retries that were stamped anew.
    const count = counts.get(key) ?? { userId, campaignId, endMs, marks: [], maxMarks: 2 * cap + 20 };
    counts.set(key, count);
    if (count.marks.length < count.maxMarks && !count.marks.includes(mark)) count.marks.push(mark);
  }
  return [...counts.values()];
}
