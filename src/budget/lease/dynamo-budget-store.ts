import { GetItemCommand, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import {
  Dynamo,
  type Item,
  type TableDefinition,
  decodeItem,
  numberValue,
  readItems,
  unlessConditionFails,
} from '#aws';
import { backoffMs, pause } from '#runtime';
import { type Budget, NO_BUDGET } from './budget.js';
import { type ItemUpgrade, fromBudgetItem, isNewerBudgetItem, toBudgetItem } from './budget-item.js';
import { BudgetStore } from './budget-store.js';

/** The key holds a budget's id, an advertiser's too. A DynamoDB table cannot rename its key. */
export const BUDGET_TABLE: TableDefinition = { name: 'budgets', key: ['campaignId'] };

const keySchema = z.object({ campaignId: z.string() });

@Injectable()
export class DynamoBudgetStore extends BudgetStore {
  /** Set by the upgrade of old budgets, if it has yet to end. */
  upgradeItem: ItemUpgrade = (item) => item;
  private readonly tableName: string;

  constructor(private readonly dynamo: Dynamo) {
    super();
    this.tableName = dynamo.table(BUDGET_TABLE.name);
  }

  async read(budgetId: string): Promise<Budget> {
    const get = new GetItemCommand({
      TableName: this.tableName,
      Key: keyOf(budgetId),
      ConsistentRead: true,
    });
    const { Item: item } = await this.dynamo.noRetryClient.send(get);
    return item === undefined ? NO_BUDGET : fromBudgetItem(item, this.upgradeItem);
  }

  /** An eventual read is half the price. Budgets that a newer release has written are left out. */
  async readMany(
    budgetIds: readonly string[],
    consistency: 'strong' | 'eventual',
  ): Promise<Map<string, Budget>> {
    const budgets = new Map(budgetIds.map((id) => [id, NO_BUDGET]));
    for (const item of await readItems(this.dynamo, this.tableName, budgetIds.map(keyOf), consistency)) {
      const { campaignId: budgetId } = decodeItem(item, keySchema);
      if (isNewerBudgetItem(item)) budgets.delete(budgetId);
      else budgets.set(budgetId, fromBudgetItem(item, this.upgradeItem));
    }
    return budgets;
  }

  /** Sent once: a retry by the SDK would fail against the first attempt, and pass for a write that did not land. */
  async write(budgetId: string, budget: Budget): Promise<boolean> {
    const put = new PutItemCommand({
      TableName: this.tableName,
      Item: toBudgetItem(budgetId, budget),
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

function keyOf(budgetId: string): Item {
  return { campaignId: { S: budgetId } };
}
