import { GetItemCommand, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { Injectable } from '@nestjs/common';
import { Dynamo, type Item, type TableDefinition, numberValue, readItems, unlessConditionFails } from '#aws';
import { backoffMs, pause } from '#runtime';
import { type Budget, type Entry, NO_BUDGET } from './budget.js';
import { BudgetStore } from './budget-store.js';

export const BUDGET_TABLE: TableDefinition = { name: 'budgets', key: ['campaignId'] };

@Injectable()
export class DynamoBudgetStore extends BudgetStore {
  private readonly tableName: string;

  constructor(private readonly dynamo: Dynamo) {
    super();
    this.tableName = dynamo.table(BUDGET_TABLE.name);
  }

  async read(campaignId: string): Promise<Budget> {
    const get = new GetItemCommand({
      TableName: this.tableName,
      Key: keyOf(campaignId),
      ConsistentRead: true,
    });
    const { Item: item } = await this.dynamo.noRetryClient.send(get);
    return item === undefined ? NO_BUDGET : fromItem(item);
  }

  /** Eventually consistent, at half the price. */
  async readEventually(campaignIds: readonly string[]): Promise<Map<string, Budget>> {
    const budgets = new Map(campaignIds.map((id) => [id, NO_BUDGET]));
    for (const item of await readItems(this.dynamo, this.tableName, campaignIds.map(keyOf), 'eventual')) {
      budgets.set(item.campaignId?.S ?? '', fromItem(item));
    }
    return budgets;
  }

  /** Sent once: a retry by the SDK would fail against the first attempt, and pass for a write that did not land. */
  async write(campaignId: string, budget: Budget): Promise<boolean> {
    const put = new PutItemCommand({
      TableName: this.tableName,
      Item: { ...keyOf(campaignId), ...toItem(budget) },
      ...(budget.version === 1
        ? { ConditionExpression: 'attribute_not_exists(version)' }
        : {
            ConditionExpression: 'version = :read',
            ExpressionAttributeValues: { ':read': numberValue(budget.version - 1) },
          }),
    });
    return (await unlessConditionFails(this.dynamo.noRetryClient.send(put))) !== undefined;
  }

  backOff(attempt: number): Promise<void> {
    return pause(backoffMs(attempt, 10, 200));
  }
}

function keyOf(campaignId: string): Item {
  return { campaignId: { S: campaignId } };
}

function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  convert: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, convert(value)]));
}

/** Money is stored in micros. */
function toItem({
  version,
  total,
  daily,
  pacing,
  spent,
  spentByDay,
  creditedThrough,
  entries,
}: Budget): Item {
  return {
    ...mapValues({ version, spent, creditedThrough }, numberValue),
    ...(total !== null && { total: numberValue(total) }),
    ...(daily !== null && { daily: numberValue(daily) }),
    pacing: { S: pacing },
    spentByDay: { M: mapValues(spentByDay, numberValue) },
    entries: {
      M: mapValues(entries, ({ day, ...numbers }) => ({
        M: { day: { S: day }, ...mapValues(numbers, numberValue) },
      })),
    },
  };
}

function fromItem(item: Item): Budget {
  return {
    version: Number(item.version?.N),
    total: item.total === undefined ? null : microsOf(item.total),
    daily: item.daily === undefined ? null : microsOf(item.daily),
    pacing: item.pacing?.S === 'even' ? 'even' : 'asap',
    spent: microsOf(item.spent),
    spentByDay: mapValues(item.spentByDay?.M ?? {}, microsOf),
    creditedThrough: Number(item.creditedThrough?.N),
    entries: mapValues(item.entries?.M ?? {}, ({ M: entry = {} }): Entry => ({
      reported: microsOf(entry.reported),
      reportedAt: Number(entry.reportedAt?.N),
      lease: microsOf(entry.lease),
      day: entry.day?.S ?? '',
      silentAt: Number(entry.silentAt?.N),
      charged: microsOf(entry.charged),
    })),
  };
}

function microsOf(value: Item[string] | undefined): bigint {
  if (value?.N === undefined) throw new Error('A budget item lacks one of its amounts.');
  return BigInt(value.N);
}
