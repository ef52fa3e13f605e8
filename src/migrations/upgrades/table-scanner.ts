import { ScanCommand } from '@aws-sdk/client-dynamodb';
import { Injectable } from '@nestjs/common';
import { Dynamo, type Item, type TableDefinition } from '#aws';
import type { UpgradeJob } from './upgrade.js';

const ITEMS_PER_PAGE = 400;
/** They are read in turn. A Scan does not tell how far it has come, and the number of the segment does. */
const SEGMENTS = 20;

interface Position {
  readonly segment: number;
  readonly after?: Item | undefined;
}

/** Reads a DynamoDB table for an upgrade that rewrites its items in place. */
@Injectable()
export class TableScanner {
  constructor(private readonly dynamo: Dynamo) {}

  /** Goes on from the job's checkpoint, and makes one when each page has been dealt with. */
  async *pages(table: TableDefinition, job: UpgradeJob): AsyncGenerator<Item[]> {
    let position = JSON.parse(job.state.position ?? '{"segment":0}') as Position;
    while (position.segment < SEGMENTS) {
      const { segment, after } = position;
      job.show(segment / SEGMENTS);
      const scan = new ScanCommand({
        TableName: this.dynamo.table(table.name),
        Segment: segment,
        TotalSegments: SEGMENTS,
        ExclusiveStartKey: after,
        Limit: ITEMS_PER_PAGE,
        ConsistentRead: true,
      });
      const { Items = [], LastEvaluatedKey } = await this.dynamo.client.send(scan);
      yield Items;
      position = LastEvaluatedKey ? { segment, after: LastEvaluatedKey } : { segment: segment + 1 };
      await job.checkpoint({ ...job.state, position: JSON.stringify(position) });
    }
  }
}
