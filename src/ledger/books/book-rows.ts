import { Entity, Index } from 'typeorm';
import type { Micros } from '#core';
import { FlagColumn, IntegerColumn, JsonColumn, MicrosColumn, TextColumn } from '#sql';
import type { EventDimensions } from '../../events/index.js';
import { BUDGET_ID_LENGTH } from './budget-id.js';

export type EntryKind = 'repeat' | 'reversal' | 'settlement';

/** A correction to what was charged. Entries are only ever added. */
@Entity('ledger_entries')
@Index('ledger_entries_by_spend', ['spendId', 'campaignId', 'charge'], { unique: true })
export class EntryRow {
  /** Rises in the order of commits, so that a reader need only remember the last that it has seen. */
  @IntegerColumn({ primary: true }) number!: number;
  @TextColumn(16) kind!: EntryKind;
  @TextColumn(64) campaignId!: string;
  /** The campaign's local day that it belongs to. If that day is final, the statement has it on a later one. */
  @TextColumn(10) day!: string;
  /** What it adds to the campaign's spend: negative where money is given back. */
  @MicrosColumn() micros!: Micros;
  /** The time at which analytics shows it. */
  @IntegerColumn() at!: number;
  /** The charge that it gives back. Null for a settlement. */
  @TextColumn(64, { nullable: true }) charge!: string | null;
  @TextColumn(128, { nullable: true }) spendId!: string | null;
  /** The charge's device, page and category, so that the same filtered panels show the charge and its correction. */
  @JsonColumn({ nullable: true }) dimensions!: EventDimensions | null;
}

/** One line of the statement. */
@Entity('ledger_days')
@Index('ledger_days_by_campaign', ['campaignId', 'day'])
@Index('ledger_days_by_advertiser', ['advertiserId', 'day', 'campaignId'])
export class DayRow {
  @TextColumn(10, { primary: true }) day!: string;
  @TextColumn(64, { primary: true }) campaignId!: string;
  @TextColumn(128, { nullable: true }) advertiserId!: string | null;
  @MicrosColumn() charged!: Micros;
  @MicrosColumn() reversed!: Micros;
  @MicrosColumn() settled!: Micros;
  /** The part of `charged` and `settled` that belongs to earlier days, which were final when it came. */
  @MicrosColumn() late!: Micros;
  /** The last batch of charges that added to it. */
  @IntegerColumn() lastBatch!: number;
  /** How many charges `charged` sums. It lacks those of earlier releases until `isCounted`. */
  @IntegerColumn({ default: 0 }) charges!: number;
  @FlagColumn({ default: false }) isCounted!: boolean;
}

/** What the ledger holds of one journal's spend on one budget. */
@Entity('ledger_writers')
@Index('ledger_writers_by_writer', ['writer'])
export class WriterRow {
  @TextColumn(BUDGET_ID_LENGTH, { primary: true }) budgetId!: string;
  @TextColumn(32, { primary: true }) writer!: string;
  /** All its charges, repeats included, as the journal's own running total has them. */
  @MicrosColumn() accepted!: Micros;
  /** What a campaign's settlements have added for spend that the ledger does not have. */
  @MicrosColumn() settled!: Micros;
  /** The day on which those settlements are booked. Null unless the budget has written the journal off. */
  @JsonColumn({ nullable: true }) settledOn!: BookingTime | null;
}

/** A time, with the campaign's local day then. */
export interface BookingTime {
  readonly day: string;
  readonly at: number;
}

/** How far one campaign's budget and ledger are known to agree, and how far statements have called its days final. */
@Entity('ledger_accounts')
@Index('ledger_accounts_by_due', ['reconcileAt'])
export class ReconciliationRow {
  @TextColumn(64, { primary: true }) campaignId!: string;
  /** Budget and ledger agree up to this day. Empty before the first closing of a campaign that is older than the ledger. */
  @TextColumn(10) closedThrough!: string;
  /** A statement has called the days up to this one final, so their lines never change. Never after `closedThrough`. */
  @TextColumn(10, { default: '' }) finalThrough!: string;
  /** When to compare the ledger with the budget next. Null while the campaign is idle: it has no money under way. */
  @IntegerColumn({ nullable: true }) reconcileAt!: number | null;
  /** The budget's micros for each of its latest days, as they were when they last agreed with the ledger. */
  @JsonColumn({ nullable: true }) agreedDays!: Readonly<Record<string, string>> | null;
  /** The newest version of the budget whose settlements the ledger has booked. */
  @IntegerColumn() budgetVersion!: number;
  /** The number of the campaign's last entry that the budget has to apply. */
  @IntegerColumn() lastCredit!: number;
  /** What closings have settled, for spend that the budget has and no journal explains. */
  @MicrosColumn() unexplained!: Micros;
  /** Set while the days that are due to close wait for the watermark. */
  @JsonColumn({ nullable: true }) awaited!: AwaitedMark | null;
}

/** A mark that was taken after the budget had counted `spent` micros for the days up to `through`. */
export interface AwaitedMark {
  readonly mark: number;
  readonly through: string;
  readonly spent: string;
}

export type Reconciliation = Readonly<ReconciliationRow>;

/** What an advertiser's budget has to take from the ledger. */
@Entity('ledger_advertisers')
@Index('ledger_advertisers_by_due', ['reconcileAt'])
export class AdvertiserReconciliationRow {
  @TextColumn(128, { primary: true }) advertiserId!: string;
  /** The part of its statement that no lease of its own budget paid for: settlements, and the spend of earlier releases. */
  @MicrosColumn() adjustment!: Micros;
  /** Raised with each change of `adjustment`. */
  @IntegerColumn() revision!: number;
  /** When to look at its budget next. Null while that has no money under way. */
  @IntegerColumn({ nullable: true }) reconcileAt!: number | null;
}

export type AdvertiserReconciliation = Readonly<AdvertiserReconciliationRow>;
