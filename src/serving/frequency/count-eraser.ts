import { Injectable, type OnModuleInit } from '@nestjs/common';
import pLimit from 'p-limit';
import { Dynamo, type Item, readItems } from '#aws';
import { Sql } from '#sql';
import { TARGETING_TABLE } from '../../campaign/index.js';
import {
  type ErasedUsers,
  PersonalDataRegistry,
  type PersonalDataStore,
  UserItemEraser,
} from '../../privacy/index.js';
import { COUNTED_USERS_TABLE, CountedPeriodRow, countedUserKey } from './counted-users.js';

/**
 * The attribute that holds the time of an impression, in the items of a user who has been erased and has come back. It
 * tells their new counts from late writes of old ones. Other users' items go without it, since each feed reads them.
 */
export const NEW_SINCE_ERASURE = 't';

const USERS_AT_ONCE = 16;

function knownAt(item: Item): number {
  return Number(item[NEW_SINCE_ERASURE]?.N ?? 0);
}

/** Deletes the impression counts of erased users. */
@Injectable()
export class CountEraser implements PersonalDataStore, OnModuleInit {
  readonly name = 'impression-counts';

  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly items: UserItemEraser,
    private readonly dynamo: Dynamo,
    private readonly sql: Sql,
  ) {}

  onModuleInit(): void {
    this.registry.register(this);
  }

  async erase(users: ErasedUsers): Promise<boolean> {
    await this.eraseLateWrites(users);
    return true;
  }

  async eraseLateWrites(users: ErasedUsers): Promise<void> {
    await this.items.erase(users, {
      table: TARGETING_TABLE,
      knownAt: (item) => (item.i === undefined ? undefined : knownAt(item)),
    });
    await this.items.erase(users, {
      table: COUNTED_USERS_TABLE,
      knownAt,
      find: () => this.findCounted(users),
    });
  }

  /** It tries every period, not only those of the user's counts: an item may land after its count was deleted. */
  private async findCounted({ userIds, signal }: ErasedUsers): Promise<Item[][]> {
    const periods = await this.sql.run((db) => db.find(CountedPeriodRow));
    return pLimit(USERS_AT_ONCE).map(userIds, (userId) => {
      signal.throwIfAborted();
      const keys = periods.map((period) => countedUserKey(period, userId));
      return readItems(this.dynamo, this.dynamo.table(COUNTED_USERS_TABLE.name), keys, 'strong');
    });
  }
}
