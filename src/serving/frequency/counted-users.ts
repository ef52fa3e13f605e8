import { crc32 } from 'node:zlib';
import { Entity } from 'typeorm';
import type { Item, TableDefinition } from '#aws';
import { DAY_MS, MINUTE_MS } from '#core';
import { IntegerColumn, TextColumn } from '#sql';
import { type Campaign, REDEMPTIONS_END_MS } from '../../campaign/index.js';
import { WHOLE_CAMPAIGN } from './periods.js';

// Impression counts lie in their users' partitions. These two tables list them by period, so that they can be deleted
// when it ends. DynamoDB's TTL would take up to two days, and each feed would then read 48 rows for each hourly cap.

/** A period of a campaign for which some user has a count. */
@Entity('counted_periods')
export class CountedPeriodRow {
  @TextColumn(64, { primary: true }) campaignId!: string;
  @IntegerColumn({ primary: true }) endMs!: number;
  /** When a count was last written. */
  @IntegerColumn() countedAt!: number;
}

export type CountedPeriod = Pick<CountedPeriodRow, 'campaignId' | 'endMs'>;

/** The users who have a count in a period: `p` is `campaign#end#shard`, and `u` is the user. */
export const COUNTED_USERS_TABLE: TableDefinition = { name: 'counted-users', key: ['p', 'u'] };

/** A period's users are spread over this many partitions, since each takes only 1,000 writes a second. */
export const COUNTED_USER_SHARDS = 16;

export function countedUsersPartition({ campaignId, endMs }: CountedPeriod, shard: number): string {
  return `${campaignId}#${endMs / MINUTE_MS}#${shard}`;
}

export function countedUserKey(period: CountedPeriod, userId: string): Item {
  return { p: { S: countedUsersPartition(period, crc32(userId) % COUNTED_USER_SHARDS) }, u: { S: userId } };
}

/** Allows for clocks that differ, and for counts that are still being written. */
const SETTLING_MS = 5 * MINUTE_MS;
/** An end or a cap that was changed by mistake can be put back within this time, with the counts intact. */
const UNDO_MS = DAY_MS;

/** Whether a period's counts can no longer keep the campaign from anyone. */
export function isObsolete(
  { endMs, countedAt }: Readonly<CountedPeriodRow>,
  campaign: Pick<Campaign, 'archivedAt' | 'endAt' | 'frequencyCap'> | undefined,
  nowMs: number,
): boolean {
  if (nowMs < countedAt + SETTLING_MS) return false;
  if (nowMs >= endMs + SETTLING_MS || campaign === undefined || campaign.archivedAt !== null) return true;
  const { endAt, frequencyCap } = campaign;
  if (endAt !== null && nowMs >= endAt + UNDO_MS) return true;
  if (endMs === REDEMPTIONS_END_MS) return false;
  const isCapped = endMs === WHOLE_CAMPAIGN.endMs ? frequencyCap?.per === 'campaign' : frequencyCap !== null;
  return !isCapped && nowMs >= countedAt + UNDO_MS;
}
