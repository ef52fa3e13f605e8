import { Entity, Index } from 'typeorm';
import { IntegerColumn, JsonColumn, TextColumn } from '#sql';

export const CHANGE_ACTIONS = [
  'campaign.create',
  'campaign.change',
  'campaign.archive',
  'campaign.review',
  'advertiser.create',
  'advertiser.change',
  'budget.change',
  'budget.settle',
  'reversal.create',
  'list.import',
  'events.import',
  'import.revert',
  'segment.create',
  'segment.change',
  'segment.delete',
  'key.create',
  'key.revoke',
  'member.create',
  'member.delete',
  'dead_letters.replay',
  'file.abandon',
  'user.erase',
] as const;
export type ChangeAction = (typeof CHANGE_ACTIONS)[number];

/** One write by a person or their program. It holds no keys and no ids of customers, and is never changed or deleted. */
@Entity('changes')
@Index('changes_by_time', ['at', 'number'])
@Index('changes_by_campaign', ['campaignId', 'at', 'number'])
@Index('changes_by_segment', ['segmentId', 'at', 'number'])
@Index('changes_by_advertiser', ['advertiserId', 'at', 'number'])
@Index('changes_by_actor', ['actor', 'at', 'number'])
export class ChangeRow {
  @TextColumn(36, { primary: true }) id!: string;
  /** Orders the changes of one millisecond. */
  @IntegerColumn() number!: number;
  @IntegerColumn() at!: number;
  /** The user of the key that asked for it, or the member's address. */
  @TextColumn(128) actor!: string;
  @TextColumn(32) action!: ChangeAction;
  @TextColumn(64, { nullable: true }) campaignId!: string | null;
  @TextColumn(64, { nullable: true }) segmentId!: string | null;
  /** The advertiser that it concerns, whose keys may read it. */
  @TextColumn(128, { nullable: true }) advertiserId!: string | null;
  @JsonColumn({ nullable: true }) before!: object | null;
  @JsonColumn({ nullable: true }) after!: object | null;
}
