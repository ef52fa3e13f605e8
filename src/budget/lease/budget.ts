import { type Micros, maxMicros } from '#core';

export type Pacing = 'asap' | 'even';

export interface Caps {
  readonly total: Micros | null;
  readonly daily: Micros | null;
  readonly pacing: Pacing;
}

/**
 * One data folder's lease. Whatever that folder has accepted beyond `reported` came out of `lease`, on `day`.
 * So a folder without an entry has nothing to report, and an entry can go as soon as its lease does.
 */
export interface Entry {
  /** The folder's running total for this campaign when it last wrote. */
  readonly reported: Micros;
  readonly reportedAt: number;
  readonly lease: Micros;
  readonly day: string;
  /** From then on the lease is `unconfirmed`. */
  readonly silentAt: number;
  /** What a settlement charged in place of a report. The folder corrects it if it ever returns. */
  readonly charged: Micros;
}

/** A campaign's one item. It is only ever replaced whole, on condition that `version` has not moved. */
export interface Budget extends Caps {
  readonly version: number;
  readonly spent: Micros;
  readonly spentByDay: Readonly<Record<string, Micros>>;
  /** The number of the last credit applied. */
  readonly creditedThrough: number;
  readonly entries: Readonly<Record<string, Entry>>;
}

export interface Credit {
  readonly number: number;
  readonly micros: Micros;
  readonly day: string;
}

export const NO_BUDGET: Budget = {
  version: 0,
  total: null,
  daily: null,
  pacing: 'asap',
  spent: 0n,
  spentByDay: {},
  creditedThrough: 0,
  entries: {},
};

/** Enough for instances whose clocks or zones disagree about today. */
const DAYS_KEPT = 7;

function addSpend(budget: Budget, day: string, micros: Micros): Budget {
  if (micros === 0n) return budget;
  const days = Object.entries({ ...budget.spentByDay, [day]: (budget.spentByDay[day] ?? 0n) + micros });
  const newest = days.sort(([first], [second]) => (first < second ? -1 : 1)).slice(-DAYS_KEPT);
  return { ...budget, spent: budget.spent + micros, spentByDay: Object.fromEntries(newest) };
}

/** Counts what a folder has spent since its entry was written, and frees the rest of its lease. */
export function closeEntry(budget: Budget, writer: string, writerTotal: Micros): Budget {
  const { [writer]: entry, ...entries } = budget.entries;
  if (entry === undefined) return budget;
  // A total below the report means a journal restored from a backup. What was reported did happen.
  const unreported = maxMicros(0n, writerTotal - entry.reported);
  return addSpend({ ...budget, entries }, entry.day, unreported - entry.charged);
}

export function isSilent(entry: Entry, nowMs: number): boolean {
  return nowMs >= entry.silentAt;
}

/** Ends the silent leases on the operator's word. Undefined if there are none. */
export function settle(budget: Budget, action: 'charge' | 'release', nowMs: number): Budget | undefined {
  let settled = budget;
  for (const [writer, entry] of Object.entries(budget.entries)) {
    if (entry.lease === 0n || !isSilent(entry, nowMs)) continue;
    const charged = action === 'charge' ? entry.lease : 0n;
    const entries = { ...settled.entries, [writer]: { ...entry, lease: 0n, charged } };
    settled = addSpend({ ...settled, entries }, entry.day, charged);
  }
  return settled === budget ? undefined : settled;
}

/** Gives back second charges, each once. `credits` are in order, with no unapplied one missing before them. */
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
  for (const entry of Object.values(budget.entries)) {
    if (day === undefined || entry.day === day)
      sums[isSilent(entry, nowMs) ? 'unconfirmed' : 'leased'] += entry.lease;
  }
  return sums;
}

export function sameCaps(first: Caps, second: Caps): boolean {
  return first.total === second.total && first.daily === second.daily && first.pacing === second.pacing;
}
