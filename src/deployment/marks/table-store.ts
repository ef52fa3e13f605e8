import { GetItemCommand, PutItemCommand, ScanCommand } from '@aws-sdk/client-dynamodb';
import {
  type Dynamo,
  type Item,
  type TableDefinition,
  ensureTable,
  ifTableMissing,
  unlessConditionFails,
} from '#aws';
import type { Inspection, Sample, Store } from './store.js';

/** No id starts with a space, so no request can reach the item with this key. */
const MARK_KEY = ' deployment';
const SAMPLE_ITEMS = 100;

/** A DynamoDB table. Its mark is one of its items, since restoring a DynamoDB backup keeps items and drops tags. */
export class TableStore implements Store {
  readonly name: string;
  readonly label: string;
  readonly setting = 'ENDCAP_RESOURCE_PREFIX';
  private readonly tableName: string;
  private readonly markKey: Item;

  constructor(
    private readonly dynamo: Dynamo,
    readonly table: TableDefinition,
    readonly role: 'lasting' | 'optional',
  ) {
    this.tableName = dynamo.table(table.name);
    this.name = `table:${table.name}`;
    this.label = `the DynamoDB table ${this.tableName}`;
    this.markKey = Object.fromEntries(table.key.map((attribute) => [attribute, { S: MARK_KEY }])) as Item;
  }

  async inspect(): Promise<Inspection> {
    const get = new GetItemCommand({ TableName: this.tableName, Key: this.markKey, ConsistentRead: true });
    const reply = await this.dynamo.client.send(get).catch(ifTableMissing(undefined));
    return { exists: reply !== undefined, mark: reply?.Item?.deploymentId?.S };
  }

  async sample(): Promise<Sample> {
    const items = await this.firstItems();
    return { isEmpty: items.length === 0, items };
  }

  async holdsData(): Promise<boolean> {
    return (await this.firstItems()).some((item) => !this.isMark(item));
  }

  isMark(item: Item): boolean {
    return item[this.table.key[0]]?.S === MARK_KEY;
  }

  async createAndMark(deploymentId: string): Promise<void> {
    await ensureTable(this.dynamo, this.table);
    await unlessConditionFails(this.putMark(deploymentId, 'attribute_not_exists(deploymentId)'));
  }

  replaceMark(mark: string): Promise<void> {
    return this.putMark(mark);
  }

  private async putMark(mark: string, ConditionExpression?: string): Promise<void> {
    // Workers make further monthly tables as time goes by, so a mark could not be relied on in those.
    if (this.role === 'optional') return;
    const put = new PutItemCommand({
      TableName: this.tableName,
      Item: { ...this.markKey, deploymentId: { S: mark } },
      ConditionExpression,
    });
    await this.dynamo.client.send(put);
  }

  private async firstItems(): Promise<Item[]> {
    const scan = new ScanCommand({ TableName: this.tableName, Limit: SAMPLE_ITEMS, ConsistentRead: true });
    return (await this.dynamo.client.send(scan).catch(ifTableMissing(undefined)))?.Items ?? [];
  }
}
