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
import { withDeadline } from '#runtime';
import { Sql, upsertAll } from '#sql';
import { TARGETING_TABLE, impressionsKey } from '../../campaign/index.js';
import { ErasureGate } from '../../privacy/index.js';
import { CountEraser, NEW_SINCE_ERASURE } from './count-eraser.js';
import {
  COUNTED_USERS_TABLE,
  type CountedPeriod,
  CountedPeriodRow,
  countedUserKey,
} from './counted-users.js';
import { type CappedImpression, IMPRESSION_QUEUE, impressionMessageSchema } from './impressions.js';

const WRITES_AT_ONCE = 64;
/** Caps must go on biting while SQL is down, so the tombstones are waited for no longer than this. */
const TOMBSTONE_WAIT_MS = 500;

/** `knownAt` is when it happened, or when it was sent if that is earlier. */
type Impression = CappedImpression & { readonly knownAt: number };

/** The new impressions of one user, campaign and period. */
interface Count extends CountedPeriod {
  readonly userId: string;
  readonly marks: string[];
  readonly maxMarks: number;
  /** Set for a user who has been erased and has come back. */
  readonly knownAt: number | undefined;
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
    private readonly gate: ErasureGate,
    private readonly dynamo: Dynamo,
    private readonly sql: Sql,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.consumers.start(this);
  }

  async handle(messages: Message[], signal: AbortSignal): Promise<void> {
    const impressions = messages
      .flatMap((message) => parseNotification(message, impressionMessageSchema) ?? [])
      .flatMap(({ sentAt, impressions: sent }) =>
        sent.map((impression) => ({ ...impression, knownAt: Math.min(impression.at ?? sentAt, sentAt) })),
      );
    const userIds = impressions.map(({ userId }) => userId);
    using _watch = this.gate.watch(userIds);
    const asking = this.gate.erasedAmong('user', userIds);
    const noneKnown = (): Map<string, number> => new Map();
    const known = await withDeadline(asking.catch(noneKnown), TOMBSTONE_WAIT_MS, noneKnown);
    await this.writeAll(toCounts(impressions, known), signal);
    // If SQL is down, this throws and the messages come again.
    const erasedUntil = await asking;
    await this.recordPeriods(impressions);
    // An erased user's impressions have been written if the tombstones came too late, now or at an earlier delivery.
    const refused = new Set(
      impressions.filter((one) => isErased(one, erasedUntil)).map(({ userId }) => userId),
    );
    if (refused.size > 0) await this.eraser.eraseLateWrites({ userIds: [...refused], erasedUntil, signal });
  }

  private async writeAll(counts: readonly Count[], signal: AbortSignal): Promise<void> {
    const failed = new AbortController();
    await pLimit(WRITES_AT_ONCE).map(counts, async (count) => {
      if (!signal.aborted && !failed.signal.aborted)
        await this.write(count).catch((error: unknown) => failed.abort(error));
    });
    failed.signal.throwIfAborted();
    signal.throwIfAborted();
  }

  private async recordPeriods(impressions: readonly Impression[]): Promise<void> {
    const countedAt = this.clock.now();
    const periods = new Map(
      impressions.map(({ campaignId, periodEndMs: endMs }) => [
        `${campaignId}#${endMs}`,
        { campaignId, endMs, countedAt },
      ]),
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
    const { userId, campaignId, endMs, marks, maxMarks, knownAt } = count;
    const stamp = knownAt === undefined ? undefined : numberValue(knownAt);
    const added = await unlessConditionFails(
      this.dynamo.client.send(
        new UpdateItemCommand({
          TableName: this.dynamo.table(TARGETING_TABLE.name),
          Key: impressionsKey(userId, campaignId, endMs),
          UpdateExpression: stamp ? `ADD i :marks SET ${NEW_SINCE_ERASURE} = :stamp` : 'ADD i :marks',
          ConditionExpression: 'attribute_not_exists(i) OR size(i) < :max',
          ExpressionAttributeValues: {
            ':marks': { SS: marks },
            ':max': numberValue(maxMarks),
            ...(stamp && { ':stamp': stamp }),
          },
          ReturnValues: 'ALL_OLD',
        }),
      ),
    );
    // Whoever makes a count also lists it in `counted-users`. If that was cut off, the message comes again and finds
    // its own marks in the count, so it lists it then.
    const before = added?.Attributes?.i?.SS;
    if (stamp === undefined && before !== undefined && !marks.some((mark) => before.includes(mark))) return;
    await this.dynamo.client.send(
      new PutItemCommand({
        TableName: this.dynamo.table(COUNTED_USERS_TABLE.name),
        Item: { ...countedUserKey(count, userId), ...(stamp && { [NEW_SINCE_ERASURE]: stamp }) },
      }),
    );
  }
}

function isErased({ userId, knownAt }: Impression, erasedUntil: ReadonlyMap<string, number>): boolean {
  return knownAt <= (erasedUntil.get(userId) ?? 0);
}

/** Leaves out the impressions from before their user's erasure. */
function toCounts(impressions: readonly Impression[], erasedUntil: ReadonlyMap<string, number>): Count[] {
  const counts = new Map<string, Count>();
  for (const impression of impressions.filter((one) => !isErased(one, erasedUntil))) {
    const { userId, campaignId, periodEndMs: endMs, cap, mark } = impression;
    const knownAt = erasedUntil.has(userId) ? impression.knownAt : undefined;
    const key = `${campaignId}#${endMs}#${userId}`;
    // The limit keeps a robot's count small. It leaves room for a cap that is raised, and for retries with new times.
    const count = counts.get(key) ?? {
      userId,
      campaignId,
      endMs,
      marks: [],
      maxMarks: 2 * cap + 20,
      knownAt,
    };
    counts.set(key, count);
    if (count.marks.length < count.maxMarks && !count.marks.includes(mark)) count.marks.push(mark);
  }
  return [...counts.values()];
}
