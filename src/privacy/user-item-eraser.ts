import { Injectable } from '@nestjs/common';
import {
  BulkWriter,
  Dynamo,
  type Item,
  type TableDefinition,
  deletionOf,
  ifTableMissing,
  readPartitions,
} from '#aws';
import type { ErasedUsers } from './personal-data.js';

/** How one store keeps users' items in a DynamoDB table. */
export interface UserItems {
  readonly table: TableDefinition;
  /** When Endcap came to know what the item says. Undefined for another store's item in the same table. */
  knownAt(item: Item): number | undefined;
  /** Each user's items, in the order of the users. Left out where the user's id is the partition key. */
  find?(): Promise<Item[][]>;
  beforeDeleting?(items: readonly Item[]): Promise<void>;
}

/** Deletes erased users' items from DynamoDB, and leaves those that are from after their erasure. */
@Injectable()
export class UserItemEraser {
  constructor(
    private readonly dynamo: Dynamo,
    private readonly writer: BulkWriter,
  ) {}

  async erase({ userIds, erasedUntil, signal }: ErasedUsers, store: UserItems): Promise<void> {
    const { table } = store;
    const itemsOfUsers = await (store.find?.() ?? readPartitions(this.dynamo, table, userIds, signal)).catch(
      table.isTemporary ? ifTableMissing([]) : undefined,
    );
    const items = userIds.flatMap((userId, index) =>
      (itemsOfUsers[index] ?? []).filter(
        (item) => (store.knownAt(item) ?? Infinity) <= (erasedUntil.get(userId) ?? 0),
      ),
    );
    await store.beforeDeleting?.(items);
    await this.writer.write(
      table.name,
      items.map((item) => deletionOf(table, item)),
      signal,
    );
  }
}
