import { Entity, Index } from 'typeorm';
import { FlagColumn, IntegerColumn, JsonColumn, TextColumn } from '#sql';
import type { CampaignSegments, FrequencyCap, HoursWindow, Price } from './serving-fields.js';

/** A time in which a campaign was live: `fromMs <= instant < toMs`. */
export interface LiveRun {
  readonly fromMs: number;
  readonly toMs: number;
}

export const REVIEW_STATES = ['pending', 'approved', 'rejected'] as const;
export type ReviewState = (typeof REVIEW_STATES)[number];

export const CAMPAIGN_REVISIONS = 'campaigns';

@Entity('campaigns')
@Index('campaigns_by_revision', ['revision'])
@Index('campaigns_by_advertiser', ['advertiserId'])
export class CampaignRow {
  @TextColumn(64, { primary: true }) id!: string;
  @TextColumn(200) name!: string;
  /** The id and name with case, width and accents folded, which SQLite and MySQL would each do differently. */
  @TextColumn(1000) searchText!: string;
  @TextColumn(128, { nullable: true }) advertiserId!: string | null;
  @FlagColumn() published!: boolean;
  @TextColumn(16, { default: 'approved' }) review!: ReviewState;
  /** What staff said with their last decision. */
  @TextColumn(500, { nullable: true }) reviewReason!: string | null;
  /** While it is not approved, the last edition that was. Null if none has been. */
  @IntegerColumn({ nullable: true }) approvedEdition!: number | null;
  @FlagColumn({ default: false }) isMadeByAdvertiser!: boolean;
  /** When it last became both published and approved. Null if that was never, or is not known. */
  @IntegerColumn({ nullable: true }) publishedAt!: number | null;
  /** The latest periods in which it was live, as of its last edit. Null if they are not known. */
  @JsonColumn({ nullable: true }) pastRuns!: readonly LiveRun[] | null;
  @FlagColumn() targeted!: boolean;
  @IntegerColumn() beginAt!: number;
  @IntegerColumn({ nullable: true }) endAt!: number | null;
  @TextColumn(64) timeZone!: string;
  /** After a change of zone, the date that spend goes on counting against. */
  @JsonColumn({ nullable: true }) carriedDay!: { readonly date: string; readonly untilMs: number } | null;
  @IntegerColumn() priority!: number;
  @IntegerColumn({ default: 1 }) weight!: number;
  @JsonColumn({ nullable: true }) placements!: string[] | null;
  @JsonColumn({ nullable: true }) hours!: HoursWindow[] | null;
  @JsonColumn({ nullable: true }) segments!: CampaignSegments | null;
  @JsonColumn({ nullable: true }) frequencyCap!: FrequencyCap | null;
  @JsonColumn({ nullable: true }) price!: Price | null;
  @JsonColumn({ nullable: true }) content!: object | null;
  @IntegerColumn({ nullable: true }) contentChangedAt!: number | null;
  @IntegerColumn({ nullable: true }) stock!: number | null;
  /** Whether any of its coupons has been used. Only then must a feed read whose has. */
  @FlagColumn({ default: false }) hasRedemptions!: boolean;
  /** Raised when `stock` changes. The stock's shards follow it. */
  @IntegerColumn() stockRevision!: number;
  /** The newest committed audience version; 0 before the first. */
  @IntegerColumn() audienceVersion!: number;
  @IntegerColumn() audienceUsers!: number;
  /** The targeting rows of the versions up to this one were cleared after its end, and may be missing. 0 if none are. */
  @IntegerColumn({ default: 0 }) clearedVersion!: number;
  /** The source of a copy that has yet to get its caps and list. */
  @TextColumn(64, { nullable: true }) copyingFrom!: string | null;
  @IntegerColumn({ nullable: true }) archivedAt!: number | null;
  /** Raised by each edit: the ETag. An import leaves it alone, so that it does not fail someone's edit. */
  @IntegerColumn() edition!: number;
  /** When the last edition began. Null while there has been only one. */
  @IntegerColumn({ nullable: true }) editedAt!: number | null;
  /** From one counter for all campaigns, so that an instance can read only those that have changed. */
  @IntegerColumn() revision!: number;
  @IntegerColumn() createdAt!: number;
}

export type Campaign = Readonly<CampaignRow>;
