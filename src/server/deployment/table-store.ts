import { GetItemCommand, PutItemCommand, ScanCommand } from '@aws-sdk/client-dynamodb';
import {
  type Dynamo,
  type Item,
  type TableDefinition,
  ensureTable,
  ifTableMissing,
  unlessConditionFails,
} from '#aws';
import { EMPTY, type Inspection, type Sample, type Store } from './store.js';

/** No id starts with a space, so no request can reach the item with this key. */
const MARK_KEY = ' deployment';
const SAMPLE_ITEMS = 100;

/** A DynamoDB table. Its mark is one of its items, since a restore keeps those and drops tags. */
export class TableStore implements Store {
  readonly name: string;
  readonly label: string;
  readonly setting = 'ENDCAP_RESOURCE_PREFIX';
  private readonly tableName: string;
  private readonly markKey: Item;

  constructor(
    private readonly dynamo: Dynamo,
    private readonly table: TableDefinition,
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
    const scan = new ScanCommand({ TableName: this.tableName, Limit: SAMPLE_ITEMS, ConsistentRead: true });
    const items = (await this.dynamo.client.send(scan).catch(ifTableMissing(undefined)))?.Items ?? [];
    return items.length === 0 ? EMPTY : { isEmpty: false, campaignIds: items.flatMap(campaignIdsOf) };
  }

  async createAndMark(deploymentId: string): Promise<void> {
    await ensureTable(this.dynamo, this.table);
    // Workers make further monthly tables as time goes by, so a mark could not be relied on in those.
    if (this.role === 'optional') return;
    const put = new PutItemCommand({
      TableName: this.tableName,
      Item: { ...this.markKey, deploymentId: { S: deploymentId } },
      ConditionExpression: 'attribute_not_exists(deploymentId)',
    });
    await unlessConditionFails(this.dynamo.client.send(put));
  }
}

/** In the keys of version 0.1.0: of budgets and claims, of stock, and of targeting. */
function campaignIdsOf({ campaignId, shardId, c }: Item): string[] {
  return (campaignId ?? shardId ?? c)?.S?.split('#', 1) ?? [];
}
