import { Injectable, type OnModuleInit } from '@nestjs/common';
import { BulkWriter, Dynamo, readPartitions } from '#aws';
import { TARGETING_TABLE, countedPeriodsFrom, impressionsKey } from '../../campaign/index.js';
import { type Erasure, type PersonalDataStore, PersonalDataRegistry } from '../../privacy/index.js';
import { COUNTED_USERS_TABLE, type CountedPeriod, countedUserKey } from './counted-users.js';

interface UserCount extends CountedPeriod {
  readonly userId: string;
}

/** Deletes the impression counts of erased users. */
@Injectable()
export class CountEraser implements PersonalDataStore, OnModuleInit {
  readonly name = 'impression-counts';

  constructor(
    private readonly registry: PersonalDataRegistry,
    private readonly dynamo: Dynamo,
    private readonly writer: BulkWriter,
  ) {}

  onModuleInit(): void {
    this.registry.register(this);
  }

  async erase({ userIds, signal }: Erasure): Promise<boolean> {
    const partitions = await readPartitions(this.dynamo, TARGETING_TABLE, userIds, signal);
    const counts = userIds.flatMap((userId, index) =>
      countedPeriodsFrom(partitions[index] ?? []).map((period) => ({ ...period, userId })),
    );
    await this.deleteCounts(counts, signal);
    return true;
  }

  /** A count goes last, since it is what leads to the other row. */
  async deleteCounts(counts: readonly UserCount[], signal: AbortSignal): Promise<void> {
    await this.writer.write(
      COUNTED_USERS_TABLE.name,
      counts.map((count) => ({ DeleteRequest: { Key: countedUserKey(count, count.userId) } })),
      signal,
    );
    await this.writer.write(
      TARGETING_TABLE.name,
      counts.map(({ userId, campaignId, endMs }) => ({
        DeleteRequest: { Key: impressionsKey(userId, campaignId, endMs) },
      })),
      signal,
    );
  }
}
