import { paginateQuery } from '@aws-sdk/client-dynamodb';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { BulkWriter, Dynamo, type Item, type TableDefinition, deletionOf, missingAttributes } from '#aws';
import { Clock } from '#core';
import { TaskRunner } from '#runtime';
import { Sql } from '#sql';
import { CampaignSnapshot, TARGETING_TABLE, impressionsKey } from '../../campaign/index.js';
import {
  COUNTED_USERS_TABLE,
  COUNTED_USER_SHARDS,
  type CountedPeriod,
  CountedPeriodRow,
  countedUsersPartition,
  isObsolete,
} from './counted-users.js';

const USERS_PER_PAGE = 2000;

/** Deletes the counts that no longer matter, so that a feed reads only those that do. */
@Injectable()
export class CountSweeper implements OnApplicationBootstrap {
  constructor(
    private readonly snapshot: CampaignSnapshot,
    private readonly dynamo: Dynamo,
    private readonly writer: BulkWriter,
    private readonly sql: Sql,
    private readonly tasks: TaskRunner,
    private readonly clock: Clock,
  ) {}

  onApplicationBootstrap(): void {
    this.tasks.upkeep({ name: 'sweep-impression-counts', rounds: 4 }, ({ signal }) => this.sweep(signal));
  }

  private async sweep(signal: AbortSignal): Promise<void> {
    const periods = await this.sql.run((db) => db.find(CountedPeriodRow, { order: { endMs: 'ASC' } }));
    // A campaign that is not in memory after this has been archived.
    await this.snapshot.refresh();
    for (const period of periods) {
      if (!isObsolete(period, this.snapshot.get(period.campaignId), this.clock.now())) continue;
      for (let shard = 0; shard < COUNTED_USER_SHARDS; shard++) await this.sweepShard(period, shard, signal);
      // By `countedAt` too, so that a count written meanwhile is swept later.
      const { campaignId, endMs, countedAt } = period;
      await this.sql.run((db) => db.delete(CountedPeriodRow, { campaignId, endMs, countedAt }));
    }
  }

  private async sweepShard(period: CountedPeriod, shard: number, signal: AbortSignal): Promise<void> {
    const query = {
      TableName: this.dynamo.table(COUNTED_USERS_TABLE.name),
      KeyConditionExpression: 'p = :partition',
      ExpressionAttributeValues: { ':partition': { S: countedUsersPartition(period, shard) } },
    };
    const pages = paginateQuery({ client: this.dynamo.client, pageSize: USERS_PER_PAGE }, query);
    for await (const { Items: listed = [] } of pages) {
      const counts = listed.map(({ u }) =>
        impressionsKey(u?.S ?? missingAttributes('u'), period.campaignId, period.endMs),
      );
      await this.delete(TARGETING_TABLE, counts, signal);
      await this.delete(COUNTED_USERS_TABLE, listed, signal);
    }
  }

  private delete(table: TableDefinition, items: readonly Item[], signal: AbortSignal): Promise<void> {
    return this.writer.write(
      table.name,
      items.map((item) => deletionOf(table, item)),
      signal,
    );
  }
}
