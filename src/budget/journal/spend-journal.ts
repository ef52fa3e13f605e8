import type { Micros } from '#core';
import type { EventDimensions } from '../../events/index.js';

export interface Spend {
  readonly id: string;
  readonly campaignId: string;
  readonly amount: Micros;
  readonly userId?: string | null | undefined;
  /** When it happened, if not just now. */
  readonly at?: number | undefined;
  /** The device, page and category of the priced event that it pays for. */
  readonly dimensions?: EventDimensions;
}

export interface AcceptedSpend {
  readonly spend: Spend;
  /** The day of the lease that paid for it. */
  readonly day: string;
}

/** The durable record of what one data folder has accepted. Its methods are synchronous, and throw if the disk fails. */
export interface SpendJournal {
  /** Throws if the disk is still failing. It writes only if the last write failed. */
  assertWritable(): void;

  /** The amount accepted under this id in the last 15 minutes, if any. */
  amountAccepted(campaignId: string, id: string, nowMs: number): Micros | undefined;

  /** Stores the spends and the campaigns' running totals, and registers those campaigns: all or nothing. */
  commit(
    spends: readonly AcceptedSpend[],
    totals: readonly { campaignId: string; total: Micros }[],
    nowMs: number,
  ): void;

  totalOf(campaignId: string): Micros;

  /** The campaigns in whose budgets this folder may have a holding. */
  registeredCampaigns(): string[];

  deregister(campaignIds: readonly string[]): void;
}
