import { CHECK_MS, reportsNow } from './report-pace.js';

const INTERVAL_MS = 10_000;

/** The reports at each check of a minute, for budgets that were all reported at its start. */
function reportsOver(budgets) {
  let lagsMs = Array(budgets).fill(0);
  return Array.from({ length: 60_000 / CHECK_MS }, () => {
    lagsMs = lagsMs.map((lagMs) => lagMs + CHECK_MS);
    expect(lagsMs[0]).toBeLessThanOrEqual(INTERVAL_MS);
    const count = reportsNow(lagsMs, INTERVAL_MS);
    lagsMs = [...lagsMs.slice(count), ...Array(count).fill(0)];
    return count;
  });
}

test.each([1, 30, 100, 3000])('%i budgets are reported in time, evenly, and hardly more often', (budgets) => {
  const reports = reportsOver(budgets);
  expect(Math.max(...reports)).toBeLessThanOrEqual(Math.ceil((budgets * CHECK_MS) / INTERVAL_MS) + 1);
  expect(reports.reduce((sum, count) => sum + count)).toBeLessThanOrEqual(6.3 * budgets);
});
