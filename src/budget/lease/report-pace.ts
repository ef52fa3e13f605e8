/** How often the flusher looks for budgets that are due. */
export const CHECK_MS = 200;

/**
 * How many budgets to report at this check, so that all are reported in time at an even pace. Budgets that came into use
 * together would otherwise fall due together for ever, and their writes would hold up requests once in each interval.
 * `lagsMs` are the times since their last reports, longest first.
 */
export function reportsNow(lagsMs: readonly number[], intervalMs: number): number {
  return lagsMs.reduce((most, lagMs, index) => {
    const checksLeft = Math.max(1, Math.ceil((intervalMs - lagMs) / CHECK_MS) + 1);
    return Math.max(most, Math.floor((index + 1) / checksLeft));
  }, 0);
}
