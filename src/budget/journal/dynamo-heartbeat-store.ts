import { BatchWriteItemCommand, GetItemCommand, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { marshall } from '@aws-sdk/util-dynamodb';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Dynamo, type Item, decodeItem, unlessConditionFails } from '#aws';
import type { Heartbeat } from '../../events/index.js';
import { BUDGET_TABLE } from '../lease/dynamo-budget-store.js';
import { HeartbeatStore } from './journal-stores.js';

/** Heartbeats share the budgets' table. No budget's id begins with a space. */
const KEY_PREFIX = ' journal ';
const REVOKED = 'revoked';

const heartbeatSchema = z.object({ token: z.string(), count: z.int() });

export function isHeartbeatKey(key: string): boolean {
  return key.startsWith(KEY_PREFIX);
}

@Injectable()
export class DynamoHeartbeatStore extends HeartbeatStore {
  private readonly tableName: string;

  constructor(private readonly dynamo: Dynamo) {
    super();
    this.tableName = dynamo.table(BUDGET_TABLE.name);
  }

  async read(writer: string): Promise<Heartbeat | undefined> {
    const get = new GetItemCommand({ TableName: this.tableName, Key: keyOf(writer), ConsistentRead: true });
    const { Item: item } = await this.dynamo.client.send(get);
    return item && decodeItem(item, heartbeatSchema);
  }

  async begin(writer: string, token: string): Promise<void> {
    await this.put(writer, { token, count: 0 });
  }

  raise(writer: string, next: Heartbeat): Promise<boolean> {
    return this.put(writer, next, { compare: '<', with: next });
  }

  revoke(writer: string, last: Heartbeat): Promise<boolean> {
    return this.put(writer, { token: REVOKED, count: 0 }, { compare: '=', with: last });
  }

  /** False if DynamoDB left it for later. A batch, since the published IAM policy allows no single delete. */
  async remove(writer: string): Promise<boolean> {
    const RequestItems = { [this.tableName]: [{ DeleteRequest: { Key: keyOf(writer) } }] };
    const { UnprocessedItems } = await this.dynamo.client.send(new BatchWriteItemCommand({ RequestItems }));
    return (UnprocessedItems?.[this.tableName] ?? []).length === 0;
  }

  /** Sent once: a retry of `begin` could land after a revocation, and undo it. */
  private async put(
    writer: string,
    heartbeat: Heartbeat,
    condition?: { readonly compare: '<' | '='; readonly with: Heartbeat },
  ): Promise<boolean> {
    const put = new PutItemCommand({
      TableName: this.tableName,
      Item: { ...keyOf(writer), ...marshall(heartbeat) },
      ...(condition && {
        ConditionExpression: `#token = :token AND #count ${condition.compare} :count`,
        ExpressionAttributeNames: { '#token': 'token', '#count': 'count' },
        ExpressionAttributeValues: marshall({
          ':token': condition.with.token,
          ':count': condition.with.count,
        }),
      }),
    });
    return (await unlessConditionFails(this.dynamo.noRetryClient.send(put))) !== undefined;
  }
}

function keyOf(writer: string): Item {
  return { campaignId: { S: KEY_PREFIX + writer } };
}
