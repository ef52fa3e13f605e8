import { type Micros, maxMicros } from '#core';
import type { BudgetFigures, JournalFates } from '../../ledger/index.js';
import type { SmallestSpend } from './smallest-spend.js';

export type Pacing = 'asap' | 'even';

/** Where a spend is before it is answered `accepted`. */
export type Durability = 'queue' | 'disk';

export interface Caps {
  readonly total: Micros | null;
  readonly daily: Micros | null;
  readonly pacing: Pacing;
}

/**
 * One data folder's lease. Whatever that folder has accepted beyond `reported` came out of `lease`, on `day`. So a
 * folder without a holding has nothing to report. The holding stays, with a lease of 0, until the spends have also been
 * sent to the ledger: if the folder is lost first, the holding says how much the ledger is missing.
 */
export interface Holding {
  /** The folder's running total for this budget when it last wrote. */
  readonly reported: Micros;
  readonly reportedAt: number;
  readonly lease: Micros;
  readonly day: string;
  /** From then on the lease is `unconfirmed`. */
  readonly silentAt: number;
  /** What a settlement charged in place of a report. The folder corrects it if it ever returns. */
  readonly charged: Micros;
  /** The caps that the lease was granted under. */
  readonly capsVersion: number;
  /** With `queue`, all that the folder has accepted is in the event queue, so workers settle the holding if it is lost. */
  readonly durability: Durability;
  /** A running total up to which the queue had confirmed every spend. With `queue`, all later spends are of `day`. */
  readonly sent: Micros;
}

/** The one item of a campaign's or an advertiser's budget. It is only ever replaced whole, on condition that `version` has not moved. */
export interface Budget extends Caps {
  readonly version: number;
  /** Raised when the caps change: the ETag. */
  readonly capsVersion: number;
  /** The campaign's end when the caps were set. Even pacing uses it if an edit at the same moment removed the end. */
  readonly pacedUntil: number | null;
  readonly smallestSpend: SmallestSpend | null;
  /** What people have changed, stored with the change itself until the change log in SQL has it. */
  readonly unlogged: readonly UnloggedChange[];
  readonly spent: Micros;
  readonly spentByDay: Readonly<Record<string, Micros>>;
  /** The number of the last credit applied. */
  readonly creditedThrough: number;
  /** Of a campaign: its revisions up to this one may name another advertiser, so an instance that has one gets no lease. */
  readonly staleThrough: number;
  /** Of an advertiser: the part of `spent` that came from the ledger, and the revision that it had there. */
  readonly adjustment: Micros;
  readonly adjustedIn: number;
  readonly holdings: Readonly<Record<string, Holding>>;
}

export interface UnloggedChange {
  readonly id: string;
  readonly at: number;
  readonly actor: string;
  readonly action: 'budget.change' | 'budget.settle';
  readonly before: object;
  readonly after: object;
}

export interface Credit {
  readonly number: number;
  readonly micros: Micros;
  /** The day whose cap it frees. Null for a reversal, which frees only the total. */
  readonly day: string | null;
}

export const NO_BUDGET: Budget = {
  version: 0,
  capsVersion: 0,
  pacedUntil: null,
  smallestSpend: null,
  unlogged: [],
  total: null,
  daily: null,
  pacing: 'asap',
  spent: 0n,
  spentByDay: {},
  creditedThrough: 0,
  staleThrough: 0,
  adjustment: 0n,
  adjustedIn: 0,
  holdings: {},
};

/** `spentByDay` keeps this many of the latest days, which is enough for instances that disagree about today. */
const DAYS_KEPT = 7;

export function addSpend(budget: Budget, day: string | null, micros: Micros): Budget {
  if (micros === 0n) return budget;
  if (day === null) return { ...budget, spent: budget.spent + micros };
  const days = Object.entries({ ...budget.spentByDay, [day]: (budget.spentByDay[day] ?? 0n) + micros });
  const newest = days.sort(([first], [second]) => (first < second ? -1 : 1)).slice(-DAYS_KEPT);
  return { ...budget, spent: budget.spent + micros, spentByDay: Object.fromEntries(newest) };
}

/** Counts what a folder has spent since its holding was written, and frees the rest of its lease. */
export function closeHolding(budget: Budget, writer: string, writerTotal: Micros): Budget {
  const { [writer]: holding, ...holdings } = budget.holdings;
  if (holding === undefined) return budget;
  return addSpend({ ...budget, holdings }, holding.day, writerTotal - holding.reported - holding.charged);
}

/** Whether anything has been charged to it, or may be under way. A reversal leaves the day's spend, and so does not undo this. */
export function hasSpend({ spent, spentByDay, holdings }: Budget): boolean {
  return spent !== 0n || Object.keys(spentByDay).length + Object.keys(holdings).length > 0;
}

export function isSilent(holding: Holding, nowMs: number): boolean {
  return nowMs >= holding.silentAt;
}

/**
 * Writes off the silent leases: as spent for `charge`, and as unspent for `release`. Without an action they stay. A
 * lease of `queue` is never released, since a backlog may hold any part of it. A holding that is written off always
 * counts at least what the ledger `holds` of its journal. Undefined if nothing changes.
 */
export function settle(
  budget: Budget,
  action: 'charge' | 'release' | undefined,
  holds: ReadonlyMap<string, Micros>,
  nowMs: number,
): Budget | undefined {
  let settled = budget;
  for (const [writer, holding] of Object.entries(budget.holdings)) {
    const endsLease = action === 'charge' || (action === 'release' && holding.durability === 'disk');
    if (!isSilent(holding, nowMs) || (holding.lease > 0n && !endsLease)) continue;
    const guessed = holding.charged + (action === 'charge' ? holding.lease : 0n);
    const charged = maxMicros(guessed, (holds.get(writer) ?? 0n) - holding.reported);
    if (holding.lease === 0n && charged === holding.charged) continue;
    const holdings = { ...settled.holdings, [writer]: { ...holding, lease: 0n, charged } };
    settled = addSpend({ ...settled, holdings }, holding.day, charged - holding.charged);
  }
  return settled === budget ? undefined : settled;
}

/** A holding of `queue` never is: its true amount is yet to come, and nothing must be billed in its place. */
export function isWrittenOff(holding: Holding, nowMs: number): boolean {
  return holding.durability === 'disk' && holding.lease === 0n && isSilent(holding, nowMs);
}

/**
 * Replaces the holdings of lost folders by the ledger's final sums, which leave out what was reported and never sent.
 * A holding is left to a person if the ledger lacks spend that was sent, or if its folder has gone back to `disk`.
 */
export function settleLostFolders(
  budget: Budget,
  { finalSums, onDisk }: JournalFates,
  nowMs: number,
): Budget {
  let settled = budget;
  for (const [writer, holding] of Object.entries(budget.holdings)) {
    if (holding.durability === 'disk') continue;
    const sum = finalSums.get(writer);
    if (sum !== undefined && sum >= holding.sent) settled = closeHolding(settled, writer, sum);
    else if (sum !== undefined || (onDisk.has(writer) && isSilent(holding, nowMs)))
      settled = {
        ...settled,
        holdings: { ...settled.holdings, [writer]: { ...holding, durability: 'disk' } },
      };
  }
  return settled;
}

/** The part of `unconfirmed` that needs no person. */
export function selfSettling(budget: Budget, nowMs: number): Micros {
  return Object.values(budget.holdings)
    .filter((holding) => holding.durability === 'queue' && isSilent(holding, nowMs))
    .reduce((sum, { lease }) => sum + lease, 0n);
}

/** The budget as the ledger sees it when it closes days. */
export function figuresOf(
  { spent, spentByDay, creditedThrough, holdings }: Budget,
  nowMs: number,
): BudgetFigures {
  return {
    spent,
    spentByDay,
    creditedThrough,
    holdings: Object.entries(holdings).map(([writer, holding]) => ({
      ...holding,
      writer,
      isWrittenOff: isWrittenOff(holding, nowMs),
    })),
  };
}

/** Gives back repeats and reversals, each once. `credits` are in order, with no unapplied one missing before them. */
export function applyCredits(budget: Budget, credits: readonly Credit[]): Budget | undefined {
  let credited = budget;
  for (const { number, day, micros } of credits) {
    if (number > credited.creditedThrough)
      credited = { ...addSpend(credited, day, -micros), creditedThrough: number };
  }
  return credited === budget ? undefined : credited;
}

/** The money out on lease, in all or for one day. */
export function leasesOf(
  budget: Budget,
  nowMs: number,
  day?: string,
): { leased: Micros; unconfirmed: Micros } {
  const sums = { leased: 0n, unconfirmed: 0n };
  for (const holding of Object.values(budget.holdings)) {
    if (day === undefined || holding.day === day)
      sums[isSilent(holding, nowMs) ? 'unconfirmed' : 'leased'] += holding.lease;
  }
  return sums;
}
