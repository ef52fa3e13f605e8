import type { LocalDay, Micros } from '#core';
import { type Budget, leasesOf } from './budget.js';

export type Shortage = 'budget_exhausted' | 'daily_budget_exhausted' | 'paced';

/** One cap as it stands. */
export interface Limit {
  readonly shortage: Shortage;
  /** What is neither spent nor unconfirmed. Negative when a cap has been lowered past that. */
  readonly room: Micros;
  /** The part of `room` that instances hold. */
  readonly leased: Micros;
  /** When time alone changes it. */
  readonly validUntilMs: number;
}

export interface Moment {
  readonly nowMs: number;
  /** When the budget was read. An instance is silent only if it was so then. */
  readonly readAtMs: number;
  readonly day: LocalDay;
  readonly campaign: { readonly beginAt: number; readonly endAt: number | null };
  readonly intervalMs: number;
}

/** The caps that apply now, in the order in which a refusal names them. */
export function limitsOf(budget: Budget, { nowMs, readAtMs, day, campaign, intervalMs }: Moment): Limit[] {
  const limit = (shortage: Shortage, cap: Micros, validUntilMs: number, date?: string): Limit => {
    const { leased, unconfirmed } = leasesOf(budget, readAtMs, date);
    const spent = date === undefined ? budget.spent : (budget.spentByDay[date] ?? 0n);
    return { shortage, room: cap - spent - unconfirmed, leased, validUntilMs };
  };
  const { total, daily, pacing } = budget;
  const { beginAt, endAt } = campaign;
  const pacedUntil = endAt ?? budget.pacedUntil;
  const limits: Limit[] = [];
  if (total !== null) limits.push(limit('budget_exhausted', total, Infinity));
  if (daily !== null) limits.push(limit('daily_budget_exhausted', daily, day.endMs, day.date));
  if (pacing === 'even' && daily !== null) {
    const liveHours = {
      startMs: Math.max(day.startMs, beginAt),
      endMs: Math.min(day.endMs, endAt ?? Infinity),
    };
    const { released, nextStepMs } = release(daily, liveHours, nowMs, intervalMs);
    limits.push(limit('paced', released, nextStepMs, day.date));
  } else if (pacing === 'even' && total !== null && pacedUntil !== null) {
    const { released, nextStepMs } = release(
      total,
      { startMs: beginAt, endMs: pacedUntil },
      nowMs,
      intervalMs,
    );
    limits.push(limit('paced', released, nextStepMs));
  }
  return limits;
}

/** Each step's money is released as the step begins, so that the last of it can be spent before the end. */
function release(
  cap: Micros,
  { startMs, endMs }: { startMs: number; endMs: number },
  nowMs: number,
  intervalMs: number,
): { released: Micros; nextStepMs: number } {
  const periodMs = endMs - startMs;
  if (periodMs <= 0 || nowMs >= endMs) return { released: cap, nextStepMs: Infinity };
  const stepMs = Math.max(1, Math.min(intervalMs, Math.floor(periodMs / 100)));
  const stepsBegun = Math.floor(Math.max(0, nowMs - startMs) / stepMs) + 1;
  const releasedMs = Math.min(periodMs, stepsBegun * stepMs);
  return { released: (cap * BigInt(releasedMs)) / BigInt(periodMs), nextStepMs: startMs + releasedMs };
}

/** Why an amount cannot be had, if it cannot. `retry` means that only other instances' leases are in the way. */
export function refusalOf(amount: Micros, limits: readonly Limit[]): Shortage | 'retry' | undefined {
  const exceeded = limits.find(({ room }) => amount > room);
  if (exceeded !== undefined) return exceeded.shortage;
  return limits.some(({ room, leased }) => amount > room - leased) ? 'retry' : undefined;
}
