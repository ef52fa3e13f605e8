import { partsToMerge } from './index-plan.js';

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
