import { ScanCommand } from '@aws-sdk/client-dynamodb';
import { Injectable } from '@nestjs/common';
import { Dynamo, type Item, type TableDefinition, ifTableMissing } from '#aws';
import { Clock } from '#core';
import type { UpgradeJob } from './upgrade.js';

const ITEMS_PER_PAGE = 400;
/** They are read in turn. A Scan does not tell how far it has come, and the number of the segment does. */
const SEGMENTS = 20;

interface Position {
  readonly table?: string;
  readonly segment: number;
  readonly after?: Item | undefined;
}

export interface ScannedPage {
  readonly table: TableDefinition;
  readonly items: readonly Item[];
  /** A time just before the items were read. */
  readonly readAt: number;
}

/** Reads DynamoDB tables for an upgrade that rewrites their items in place. */
@Injectable()
export class TableScanner {
  constructor(
    private readonly dynamo: Dynamo,
    private readonly clock: Clock,
  ) {}

  /**
   * Goes on from the job's checkpoint, and makes one when each page has been dealt with. A table that does not exist
   * fails the job, which must not end while old items may yet come back, unless `skipMissing` is set.
   */
  async *pages(
    tables: readonly TableDefinition[],
    job: UpgradeJob,
    { skipMissing = false }: { skipMissing?: boolean } = {},
  ): AsyncGenerator<ScannedPage> {
    const saved = JSON.parse(job.state.position ?? '{"segment":0}') as Position;
    const resumed = tables.findIndex(({ name }) => name === saved.table);
    for (const [index, table] of tables.entries()) {
      if (index < resumed) continue;
      let { segment, after }: Position = index === resumed ? saved : { segment: 0 };
      while (segment < SEGMENTS) {
        job.show((index + segment / SEGMENTS) / tables.length);
        const scan = new ScanCommand({
          TableName: this.dynamo.table(table.name),
          Segment: segment,
          TotalSegments: SEGMENTS,
          ExclusiveStartKey: after,
          Limit: ITEMS_PER_PAGE,
          ConsistentRead: true,
        });
        const readAt = this.clock.now();
        const sent = this.dynamo.client.send(scan);
        const page = await (skipMissing ? sent.catch(ifTableMissing(undefined)) : sent);
        if (page === undefined) break;
        yield { table, items: page.Items ?? [], readAt };
        after = page.LastEvaluatedKey;
        if (after === undefined) segment++;
        const position: Position = { table: table.name, segment, after };
        await job.checkpoint({ ...job.state, position: JSON.stringify(position) });
      }
    }
  }
}
