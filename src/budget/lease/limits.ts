import { type Calendar, type LocalDay, type Micros, type OpeningHours, openTimeIn } from '#core';
import { type Budget, leasesOf } from './budget.js';

export const SHORTAGES = [
  'budget_exhausted',
  'daily_budget_exhausted',
  'advertiser_budget_exhausted',
  'paced',
] as const;
export type Shortage = (typeof SHORTAGES)[number];

/** The calendar that a budget goes by, and whose it is. A campaign is the terms of its own budget. */
export interface BudgetTerms extends Calendar, OpeningHours {
  readonly beginAt: number;
  readonly endAt: number | null;
  /** The revision of the campaign, as this instance knows it. */
  readonly revision: number;
  /** What it is short of when its total is spent, if that is not `budget_exhausted`. */
  readonly exhaustion?: Shortage;
}

/** An advertiser's budget has only a total. Its days serve `spentToday`. */
export function advertiserTerms(timeZone: string): BudgetTerms {
  return { timeZone, beginAt: 0, endAt: null, revision: Infinity, exhaustion: 'advertiser_budget_exhausted' };
}

/** One cap as it stands. */
export interface Limit {
  readonly shortage: Shortage;
  /** What is neither spent nor unconfirmed. Negative when a cap has been lowered past that. */
  readonly room: Micros;
  /** The part of `room` that instances hold. */
  readonly leased: Micros;
  /** Until then, time alone does not change it. */
  readonly validUntilMs: number;
}

export interface Moment {
  readonly nowMs: number;
  /** When the budget was read. An instance is silent only if it was so then. */
  readonly readAtMs: number;
  readonly day: LocalDay;
  readonly terms: BudgetTerms;
  readonly intervalMs: number;
}

/** The caps that apply now, in the order in which a refusal names them. */
export function limitsOf(budget: Budget, moment: Moment): Limit[] {
  const { readAtMs, day, terms } = moment;
  const limit = (shortage: Shortage, cap: Micros, validUntilMs: number, date?: string): Limit => {
    const { leased, unconfirmed } = leasesOf(budget, readAtMs, date);
    const spent = date === undefined ? budget.spent : (budget.spentByDay[date] ?? 0n);
    return { shortage, room: cap - spent - unconfirmed, leased, validUntilMs };
  };
  const { total, daily, pacing } = budget;
  const { beginAt, endAt, exhaustion = 'budget_exhausted' } = terms;
  const pacedUntil = endAt ?? budget.pacedUntil;
  const limits: Limit[] = [];
  if (total !== null) limits.push(limit(exhaustion, total, Infinity));
  if (daily !== null) limits.push(limit('daily_budget_exhausted', daily, day.endMs, day.date));
  if (pacing === 'even' && daily !== null) {
    const liveHours = {
      startMs: Math.max(day.startMs, beginAt),
      endMs: Math.min(day.endMs, endAt ?? Infinity),
    };
    const { released, nextStepMs } = release(daily, liveHours, moment);
    limits.push(limit('paced', released, nextStepMs, day.date));
  } else if (pacing === 'even' && total !== null && pacedUntil !== null) {
    const { released, nextStepMs } = release(total, { startMs: beginAt, endMs: pacedUntil }, moment);
    limits.push(limit('paced', released, nextStepMs));
  }
  return limits;
}

/**
 * Spreads the cap over the period's open hours. Each step's money is released as the step begins, so that the last of it
 * can be spent before the end.
 */
function release(
  cap: Micros,
  period: { startMs: number; endMs: number },
  { nowMs, terms, intervalMs }: Moment,
): { released: Micros; nextStepMs: number } {
  const [openMs, passedMs] = [openTimeIn(terms, period), openTimeIn(terms, period, nowMs)];
  if (passedMs >= openMs) return { released: cap, nextStepMs: Infinity };
  const stepMs = Math.max(1, Math.min(intervalMs, Math.floor(openMs / 100)));
  const releasedMs = Math.min(openMs, (Math.floor(passedMs / stepMs) + 1) * stepMs);
  // Outside the open hours the next step is further off, which is found out then.
  return { released: (cap * BigInt(releasedMs)) / BigInt(openMs), nextStepMs: nowMs + releasedMs - passedMs };
}

/** What a request wants of a budget. */
export interface Charge {
  readonly amount: Micros;
  /** An ad that has been shown must be paid for, whatever the pace. */
  readonly ignoresPace?: boolean;
}

export function isPace({ shortage }: Limit): boolean {
  return shortage === 'paced';
}

/** The limits that hold a charge back. */
export function limitsFor(charge: Pick<Charge, 'ignoresPace'>, limits: readonly Limit[]): readonly Limit[] {
  return charge.ignoresPace ? limits.filter((limit) => !isPace(limit)) : limits;
}

/** Why an amount cannot be had, if it cannot. `retry` means that only other instances' leases are in the way. */
export function refusalOf(amount: Micros, limits: readonly Limit[]): Shortage | 'retry' | undefined {
  const exceeded = limits.find(({ room }) => amount > room);
  if (exceeded !== undefined) return exceeded.shortage;
  return limits.some(({ room, leased }) => amount > room - leased) ? 'retry' : undefined;
}
