import { Injectable, type OnModuleInit } from '@nestjs/common';
import pLimit from 'p-limit';
import { BulkWriter, Dynamo, readPartition } from '#aws';
import { TARGETING_TABLE, countedPeriodsFrom, impressionsKey } from '../../campaign/index.js';
import { type Erasure, type PersonalDataPart, PersonalDataRegistry } from '../../privacy/index.js';
import { COUNTED_USERS_TABLE, type CountedPeriod, countedUserKey } from './counted-users.js';

const READS_AT_ONCE = 16;

interface UserCount extends CountedPeriod {
  readonly userId: string;
}

/** Deletes the impression counts of erased users. */
@Injectable()
export class CountEraser implements PersonalDataPart, OnModuleInit {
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
    const counts = await pLimit(READS_AT_ONCE).map(userIds, async (userId) =>
      countedPeriodsFrom(await readPartition(this.dynamo, TARGETING_TABLE, userId)).map((period) => ({
        ...period,
        userId,
      })),
    );
    await this.deleteCounts(counts.flat(), signal);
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
