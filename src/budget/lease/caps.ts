import { MINUTE_MS, invalidField } from '#core';
import { type Budget, type Caps, isSilent } from './budget.js';
import { LEASE_INTERVALS } from './lease-size.js';
import { type Moment, limitsOf } from './limits.js';

/** A holding that has been silent this long is taken to hold a lapsed lease, once its holder has had time to show otherwise. */
const LONG_SILENCE_MS = MINUTE_MS;
const HOLDER_REPLY_MS = 2000;

/** Whether `even` has a cap and a period to spread it over. */
export function isPaced({ total, daily, pacing }: Caps, endAt: number | null): boolean {
  return pacing === 'even' && (daily !== null || (total !== null && endAt !== null));
}

/** Undefined if nothing changes. Throws 400 if `even` pacing would be left without a cap and a period to spread it over. */
export function changeCaps(budget: Budget, changes: Partial<Caps>, endAt: number | null): Budget | undefined {
  const next = { ...budget, ...changes };
  if (next.pacing === 'even' && !isPaced(next, endAt)) {
    if (budget.daily !== null && next.daily === null)
      throw invalidField('daily', 'is what even pacing spreads: to remove it, also send "pacing": "asap"');
    if (changes.pacing === 'even' && next.total === null)
      throw invalidField('pacing', 'even needs a cap to spread: set a daily cap, or a total and endAt');
    // Pacing that is in place never stands in the way of lowering a cap.
    const isFunded = (budget.total ?? 0n) === 0n && (next.total ?? 0n) > 0n;
    if (next.total !== null && (changes.pacing === 'even' || isFunded))
      throw invalidField(
        'pacing',
        'even cannot spread a total over a campaign without an end: set a daily cap or endAt, or send "asap"',
      );
  }
  if (next.total === budget.total && next.daily === budget.daily && next.pacing === budget.pacing)
    return undefined;
  return { ...next, capsVersion: budget.capsVersion + 1, pacedUntil: endAt };
}

/** Whether, `waitedMs` after a change of caps, an instance may still hold an older lease that could take spend past them. */
export function hasLeasePastCaps(budget: Budget, moment: Moment, waitedMs: number): boolean {
  if (waitedMs >= LEASE_INTERVALS * moment.intervalMs) return false;
  return Object.values(budget.holdings).some((holding) => {
    // A lease that was settled by a clock that ran ahead may still be in use.
    if (holding.lease + holding.charged === 0n || holding.capsVersion === budget.capsVersion) return false;
    if (waitedMs >= HOLDER_REPLY_MS && isSilent(holding, moment.nowMs - LONG_SILENCE_MS)) return false;
    const limits = limitsOf(budget, { ...moment, day: { ...moment.day, date: holding.day } });
    return limits.some(({ room, leased }) => leased > room);
  });
}
