import { ScanCommand, type ScanCommandInput } from '@aws-sdk/client-dynamodb';
import type { Dynamo, Item } from '#aws';
import type { TableStore } from '../marks/table-store.js';
import { withRetries } from '../copying.js';

/** Scans that run in parallel. A single one reads only one page at a time. */
const SEGMENTS = 8;

/** Every item of a table but its mark, in no order. A table that is not there has none. */
export async function* readItems(dynamo: Dynamo, store: TableStore): AsyncGenerator<Item[]> {
  const scan = { TableName: dynamo.table(store.table.name), ConsistentRead: true, TotalSegments: SEGMENTS };
  let pending: ScanCommandInput[] = Array.from({ length: SEGMENTS }, (_, Segment) => ({ ...scan, Segment }));
  if (!(await withRetries(() => store.holdsData()))) return;
  while (pending.length > 0) {
    const pages = await Promise.all(
      pending.map((input) => withRetries(() => dynamo.client.send(new ScanCommand(input)))),
    );
    yield pages.flatMap(({ Items = [] }) => Items).filter((item) => !store.isMark(item));
    pending = pending
      .map((input, index) => ({ ...input, ExclusiveStartKey: pages[index]?.LastEvaluatedKey }))
      .filter(({ ExclusiveStartKey }) => ExclusiveStartKey !== undefined);
  }
}
