import { ScanCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { Dynamo, readTimeline, unlessConditionFails } from '#aws';
import { TaskRunner, coalesce } from '#runtime';
import type { Claim } from '../stock/claim-store.js';
import { SHARD_NUMBERS } from '../stock/shard.js';
import { StockService } from '../stock/stock.service.js';
import { ClaimPublisher } from './claim-publisher.js';
import { CLAIM_TABLE, ClaimDecoder, campaignOrder, claimKey, isUnchanged } from './claim-table.js';

const PAGE = 200;
const MARKS_AT_ONCE = 8;

/** Turns claims and redemptions into events. Each write marks its claim unsent, so no crash can lose an event. */
@Injectable()
export class ClaimOutbox implements OnApplicationBootstrap {
  private readonly tableName: string;

  constructor(
    private readonly dynamo: Dynamo,
    private readonly decoder: ClaimDecoder,
    private readonly stock: StockService,
    private readonly publisher: ClaimPublisher,
    private readonly tasks: TaskRunner,
  ) {
    this.tableName = dynamo.table(CLAIM_TABLE.name);
  }

  onApplicationBootstrap(): void {
    const hasWork = (): Promise<boolean> => this.mayHaveUnsent();
    this.tasks.onOneWorker({ name: 'send-claims', intervalMs: 2000, hasWork }, this.send);
  }

  /** Sends the unsent claims of every instance. It is safe to race. */
  readonly send = coalesce(() => Promise.all(SHARD_NUMBERS.map((shard) => this.sendShard(shard))));

  /** One read in place of one for each shard. A page can be empty although others follow it. */
  private async mayHaveUnsent(): Promise<boolean> {
    const first = new ScanCommand({ TableName: this.tableName, IndexName: 'unsent', Limit: 1 });
    const { Count, LastEvaluatedKey } = await this.dynamo.client.send(first);
    return Count !== 0 || LastEvaluatedKey !== undefined;
  }

  private async sendShard(shard: number): Promise<void> {
    const timeline = {
      tableName: this.tableName,
      indexName: 'unsent',
      key: CLAIM_TABLE.globalIndexes.unsent,
      partition: String(shard),
    };
    for (let cursor: string | undefined; !this.tasks.signal.aborted;) {
      const claims = (await readTimeline(this.dynamo, timeline, { cursor }, PAGE)).map(this.decoder.decode);
      // The instance that made a claim may have died before it counted the stock.
      for (const { campaignId } of claims) this.stock.markChanged(campaignId);
      await this.publisher.publish(claims);
      await pLimit(MARKS_AT_ONCE).map(claims, (claim) => this.markSent(claim));
      const last = claims[PAGE - 1];
      if (last === undefined) return;
      cursor = campaignOrder(last);
    }
  }

  private async markSent(claim: Claim): Promise<void> {
    const mark = new UpdateItemCommand({
      TableName: this.tableName,
      Key: claimKey(claim.campaignId, claim.userId),
      ...isUnchanged(claim),
      UpdateExpression: 'REMOVE unsentShard',
    });
    // The condition fails if the claim has changed or was erased. It also fails if dynalite was killed after writing the
    // index and before the item, and the next count of the stock then makes the item from its hold.
    await unlessConditionFails(this.dynamo.client.send(mark));
  }
}
