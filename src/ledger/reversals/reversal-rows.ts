import { Entity, type EntityManager, Index } from 'typeorm';
import type { Micros } from '#core';
import { IntegerColumn, MicrosColumn, TextColumn } from '#sql';

export const REVERSALS = 'reversals';

export const REVERSAL_OUTCOMES = ['reversed', 'already_reversed', 'unknown'] as const;
export type ReversalOutcome = (typeof REVERSAL_OUTCOMES)[number];

@Entity('ledger_reversals')
@Index('ledger_reversals_by_id', ['campaignId', 'id'], { unique: true })
@Index('ledger_reversals_by_position', ['campaignId', 'position'])
export class ReversalRow {
  @TextColumn(36, { primary: true }) jobId!: string;
  @TextColumn(64) campaignId!: string;
  /** The caller's own. */
  @TextColumn(128) id!: string;
  /** The job's position in the campaign's lane. */
  @IntegerColumn() position!: number;
  @TextColumn(200, { nullable: true }) reason!: string | null;
  @MicrosColumn() micros!: Micros;
  @IntegerColumn() createdAt!: number;
  @IntegerColumn({ nullable: true }) bookedAt!: number | null;
}

/** One of a reversal's spends. A thousand long ids would not fit in the job's row. */
@Entity('ledger_reversal_items')
export class ReversalItemRow {
  @TextColumn(36, { primary: true }) jobId!: string;
  @IntegerColumn({ primary: true }) position!: number;
  @TextColumn(128) spendId!: string;
  @TextColumn(16, { nullable: true }) outcome!: ReversalOutcome | null;
}

export function itemsOf(db: EntityManager, jobId: string): Promise<Readonly<ReversalItemRow>[]> {
  return db.find(ReversalItemRow, { where: { jobId }, order: { position: 'ASC' } });
}
