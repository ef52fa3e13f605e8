import { Injectable } from '@nestjs/common';
import { Clock } from '#core';
import { type ErasedUsers, type PersonalDataStore, UserItemEraser } from '../../privacy/index.js';
import { activityTables, expiredActivityTables } from './activity-table.js';

/** Deletes erased users' items from every month's table of activity. */
@Injectable()
export class ActivityEraser implements PersonalDataStore {
  readonly name = 'activity';

  constructor(
    private readonly items: UserItemEraser,
    private readonly clock: Clock,
  ) {}

  async erase(users: ErasedUsers): Promise<boolean> {
    await this.eraseLateWrites(users);
    return true;
  }

  async eraseLateWrites(users: ErasedUsers): Promise<void> {
    const now = this.clock.now();
    // One month more than is read, since a table is dropped some hours after it expires.
    for (const table of [...activityTables(now), ...expiredActivityTables(now).slice(0, 1)])
      await this.items.erase(users, { table, knownAt: ({ readAt }) => Number(readAt?.N ?? 0) });
  }
}
