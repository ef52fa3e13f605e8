import { partsToMerge, planReading } from './index-plan.js';

const files = (count, events) => Array.from({ length: count }, () => ({ events }));

test.each([
  ['a month with an index, and its last hour without', files(30, 820_000), files(5, 7000), true, true],
  ['a month with an index, and most of a day without', files(30, 820_000), files(1, 700_000), true, false],
  ['a year with an index', files(365, 820_000), [], true, false],
  ['a month without one', [], files(30, 820_000), false, false],
  ['a month whose index is half made', files(15, 820_000), files(15, 820_000), false, false],
  ['a morning without one', [], files(20, 10_000), false, true],
  ['20,000 tiny files', [], files(20_000, 2), false, false],
  ['20,000 tiny files with an index', files(20_000, 2), [], true, false],
  ['nothing', [], [], false, true],
])('%s', (_, indexed, unindexed, usesIndex, isDirect) => {
  const plan = planReading(
    [...indexed, ...unindexed],
    { unindexed, parts: [{ entries: 100_000_000 }] },
    5_000_000,
  );
  expect([plan.usesIndex, plan.work <= 1]).toEqual([usesIndex, isDirect]);
});

test('a dictionary that grows every minute keeps few parts, and rewrites an entry a few times', () => {
  let [parts, written] = [[], 0];
  for (let minute = 0; minute < 43_200; minute++) {
    const merged = partsToMerge(parts, 200);
    const entries = merged.reduce((sum, part) => sum + part.entries, 200);
    parts = [...parts.slice(0, parts.length - merged.length), { entries }];
    written += entries;
  }
  expect(parts.length).toBeLessThan(20);
  expect(written / (43_200 * 200)).toBeLessThan(15);
});
