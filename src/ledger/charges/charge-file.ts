import { hash } from 'node:crypto';
import { Entity, type EntityManager, Index, IsNull, MoreThanOrEqual } from 'typeorm';
import { CatalogRow } from '#catalog';
import { FlagColumn, IntegerColumn } from '#sql';
import { type Charge, spendKey } from './charge.js';

/** 52 bits, which a JavaScript number holds exactly. Every match is confirmed on the id itself. */
const HASH_DIGITS = 13;
export const ALL_HASHES: HashRange = { fromHash: 0, toHash: 16 ** HASH_DIGITS };
export const HASH_SQL = `('0x' || md5(campaign_id || '/' || spend_id)[1:${HASH_DIGITS}])::BIGINT`;

/** `fromHash <= hash < toHash`. */
export interface HashRange {
  readonly fromHash: number;
  readonly toHash: number;
}

/** An immutable Parquet file of charges, sorted by the hash of their spend's key. It holds no user ids. */
@Entity('ledger_files')
@Index('ledger_files_by_time', ['retiredAt', 'lastAt'])
@Index('ledger_files_by_damage', ['damagedAt'])
export class ChargeFileRow extends CatalogRow implements HashRange {
  @IntegerColumn() charges!: number;
  @IntegerColumn() fromHash!: number;
  @IntegerColumn() toHash!: number;
  /** When its first and last charges were accepted. */
  @IntegerColumn() firstAt!: number;
  @IntegerColumn() lastAt!: number;
  /** Charges enter in numbered batches, and each row has its batch's number. This is the highest. */
  @IntegerColumn() lastBatch!: number;
  /** It is damaged, no backup has it, and it waits to be rebuilt. */
  @FlagColumn({ default: false }) isGivenUp!: boolean;
}

export type ChargeFile = Readonly<ChargeFileRow>;

export function hashOf(spend: Pick<Charge, 'campaignId' | 'spendId'>): number {
  return Number.parseInt(hash('md5', spendKey(spend)).slice(0, HASH_DIGITS), 16);
}

export function countCharges(files: readonly Pick<ChargeFile, 'charges'>[]): number {
  return files.reduce((sum, { charges }) => sum + charges, 0);
}

/** `count` is a power of two. */
export function splitRange({ fromHash, toHash }: HashRange, count: number): HashRange[] {
  const width = (toHash - fromHash) / count;
  return Array.from({ length: count }, (_, index) => ({
    fromHash: fromHash + index * width,
    toHash: fromHash + (index + 1) * width,
  }));
}

export function overlaps(first: HashRange, second: HashRange): boolean {
  return first.fromHash < second.toHash && second.fromHash < first.toHash;
}

/** The live files that hold a charge accepted at or after `sinceMs`. */
export function chargeFilesSince(db: EntityManager, sinceMs: number): Promise<ChargeFile[]> {
  return db.findBy(ChargeFileRow, { retiredAt: IsNull(), lastAt: MoreThanOrEqual(sinceMs) });
}
