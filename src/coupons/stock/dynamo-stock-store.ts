import { UpdateItemCommand, type UpdateItemCommandInput, paginateScan } from '@aws-sdk/client-dynamodb';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import {
  Dynamo,
  type Item,
  type TableDefinition,
  bigintAttribute,
  decodeItem,
  numberValue,
  readItems,
  unlessConditionFails,
} from '#aws';
import { Clock } from '#core';
import { ErasureGate } from '../../privacy/index.js';
import { type Hold, SHARD_NUMBERS, type Shard } from './shard.js';
import { StockStore } from './stock-store.js';

export const STOCK_TABLE: TableDefinition = { name: 'stock', key: ['shardId'] };

/** Keeps a user id such as `__proto__` from meaning anything as the key of a map. */
const HOLD_PREFIX = 'u:';
/** A hold is stored as one number, `takenAt * SERIAL_RANGE + serial`, since each write is billed by its shard's size. */
const SERIAL_RANGE = 10n ** 12n;
const ZERO = numberValue(0);
const ONE = numberValue(1);

const shardItemSchema = z
  .object({
    revision: z.int(),
    isOpen: z.boolean(),
    taken: z.int(),
    /** Absent without a limit. */
    allowed: z.int().optional(),
    /** Absent until the shard is first opened. */
    takenAtOpening: z.int().optional(),
    holds: z.record(z.string(), bigintAttribute),
    /** Of the latest hold. */
    serial: z.int(),
  })
  .refine(({ isOpen, takenAtOpening }) => !isOpen || takenAtOpening !== undefined, {
    path: ['takenAtOpening'],
  });

/** What a shard is before its item is first written. */
const UNUSED_SHARD: z.infer<typeof shardItemSchema> = {
  revision: 0,
  isOpen: false,
  taken: 0,
  holds: {},
  serial: 0,
};

@Injectable()
export class DynamoStockStore extends StockStore {
  constructor(
    private readonly dynamo: Dynamo,
    private readonly gate: ErasureGate,
    private readonly clock: Clock,
  ) {
    super();
  }

  async readShards(campaignId: string): Promise<Shard[]> {
    const keys = SHARD_NUMBERS.map((number) => shardKey(campaignId, number));
    const items = await readItems(this.dynamo, this.dynamo.table(STOCK_TABLE.name), keys, 'strong');
    return keys.map(({ shardId }, number) =>
      toShard(
        number,
        items.find((item) => item.shardId?.S === shardId?.S),
      ),
    );
  }

  /** The campaigns in whose shards any of these users has a hold. It reads the whole table, ten small items a campaign. */
  async campaignsHolding(userIds: ReadonlySet<string>): Promise<Set<string>> {
    const campaignIds = new Set<string>();
    const scan = {
      TableName: this.dynamo.table(STOCK_TABLE.name),
      FilterExpression: 'attribute_exists(holds)',
      ConsistentRead: true,
    };
    for await (const { Items = [] } of paginateScan({ client: this.dynamo.client }, scan)) {
      for (const item of Items)
        if (!userIds.isDisjointFrom(toShard(0, item).holds))
          campaignIds.add(item.shardId?.S?.split('#')[0] ?? '');
    }
    return campaignIds;
  }

  async take(campaignId: string, shard: number, userId: string, revision: number): Promise<Hold | undefined> {
    const takenAt = this.clock.now();
    using _watch = this.gate.watch([userId], takenAt);
    const updated = await this.update(campaignId, shard, {
      ConditionExpression:
        'isOpen = :true AND revision >= :revision AND attribute_not_exists(holds.#user) AND (attribute_not_exists(allowed) OR taken < allowed)',
      UpdateExpression: 'SET holds.#user = serial + :nextHold, serial = serial + :one, taken = taken + :one',
      ExpressionAttributeNames: { '#user': HOLD_PREFIX + userId },
      ExpressionAttributeValues: {
        ':true': { BOOL: true },
        ':revision': numberValue(revision),
        ':one': ONE,
        ':nextHold': numberValue(packHold({ serial: 1, takenAt })),
      },
      ReturnValues: 'ALL_NEW',
    });
    return updated && { userId, shard, serial: decodeItem(updated, shardItemSchema).serial, takenAt };
  }

  async clearHold(campaignId: string, hold: Hold, giveBack: boolean): Promise<void> {
    await this.update(campaignId, hold.shard, {
      ConditionExpression: 'holds.#user = :hold',
      UpdateExpression: 'SET taken = taken - :units REMOVE holds.#user',
      ExpressionAttributeNames: { '#user': HOLD_PREFIX + hold.userId },
      ExpressionAttributeValues: { ':hold': numberValue(packHold(hold)), ':units': giveBack ? ONE : ZERO },
    });
  }

  async close(campaignId: string, shard: number, revision: number): Promise<void> {
    await this.update(campaignId, shard, {
      ConditionExpression: 'attribute_not_exists(revision) OR revision < :revision',
      UpdateExpression:
        'SET isOpen = :false, revision = :revision, taken = if_not_exists(taken, :zero), serial = if_not_exists(serial, :zero), holds = if_not_exists(holds, :none)',
      ExpressionAttributeValues: {
        ':false': { BOOL: false },
        ':revision': numberValue(revision),
        ':zero': ZERO,
        ':none': { M: {} },
      },
    });
  }

  async reopen(campaignId: string, shard: number, revision: number, capacity: number | null): Promise<void> {
    await this.update(campaignId, shard, {
      ConditionExpression: 'isOpen = :false AND revision = :revision',
      UpdateExpression: `SET isOpen = :true, takenAtOpening = taken${capacity === null ? ' REMOVE allowed' : ', allowed = :capacity'}`,
      ExpressionAttributeValues: {
        ':true': { BOOL: true },
        ':false': { BOOL: false },
        ':revision': numberValue(revision),
        ...(capacity !== null && { ':capacity': numberValue(capacity) }),
      },
    });
  }

  private async update(
    campaignId: string,
    shard: number,
    update: Omit<UpdateItemCommandInput, 'TableName' | 'Key'>,
  ): Promise<Item | undefined> {
    const command = new UpdateItemCommand({
      TableName: this.dynamo.table(STOCK_TABLE.name),
      Key: shardKey(campaignId, shard),
      ...update,
    });
    return (await unlessConditionFails(this.dynamo.client.send(command)))?.Attributes;
  }
}

function shardKey(campaignId: string, shard: number): Item {
  return { shardId: { S: `${campaignId}#${shard}` } };
}

function packHold({ serial, takenAt = 0 }: Pick<Hold, 'serial' | 'takenAt'>): bigint {
  return BigInt(takenAt) * SERIAL_RANGE + BigInt(serial);
}

function toShard(number: number, item: Item | undefined): Shard {
  const stored = item === undefined ? UNUSED_SHARD : decodeItem(item, shardItemSchema);
  const holds = Object.entries(stored.holds).map(([key, packed]) => ({
    userId: key.slice(HOLD_PREFIX.length),
    packed,
  }));
  return {
    number,
    revision: stored.revision,
    open: stored.isOpen,
    count: stored.taken,
    capacity: stored.allowed ?? null,
    countAtOpening: stored.takenAtOpening ?? 0,
    holds: new Map(holds.map(({ userId, packed }) => [userId, Number(packed % SERIAL_RANGE)])),
    holdTimes: new Map(
      holds.map(({ userId, packed }) => [userId, Number(packed / SERIAL_RANGE) || undefined]),
    ),
  };
}
