import { workOfFiles, workOfIndex } from './reading-cost.js';

const files = (count, events) => Array.from({ length: count }, () => ({ events }));

function plan(indexed, unindexed, dictionaryFiles, labels) {
  const all = [...indexed, ...unindexed];
  const [fromIndex, fromFiles] = [
    workOfIndex(all, { unindexed, dictionaryFiles }, labels, 5e6),
    workOfFiles(all, 5e6),
  ];
  return { usesIndex: fromIndex <= fromFiles, isDirect: Math.min(fromIndex, fromFiles) <= 1 };
}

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
  const dictionaryFiles = [{ dictionary: 'session', valueCount: 100_000_000 }];
  expect(plan(indexed, unindexed, dictionaryFiles, ['facet'])).toEqual({ usesIndex, isDirect });
});

test('a comparison that ends within an indexed day pays for a quarter hour of it, not for all', () => {
  const day = { events: 820_000, firstAt: 0, lastAt: 86_400_000 };
  const month = [...files(29, 820_000), day];
  const work = (cut) => workOfIndex(month, { unindexed: [], cut, dictionaryFiles: [] }, [], 5e6);
  expect(work({ files: [day] }) / work(undefined)).toBeCloseTo(1.03, 2);
});

test.each([
  ['the pages of 100 events', files(1, 100), [], ['page', 'facet'], false],
  ['the totals of 100 events', files(1, 100), [], ['facet'], true],
  ['the totals of 100 events, and of one that has no index', files(1, 100), files(1, 1), ['facet'], false],
  ['the pages of a month', files(30, 820_000), files(1, 1), ['page', 'facet'], true],
])('beside 500,000 pages of another year: %s', (_, indexed, unindexed, labels, usesIndex) => {
  const dictionaryFiles = [
    { dictionary: 'page', valueCount: 500_000 },
    { dictionary: 'facet', valueCount: 50 },
  ];
  expect(plan(indexed, unindexed, dictionaryFiles, labels)).toEqual({ usesIndex, isDirect: true });
});
