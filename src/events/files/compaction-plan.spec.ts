import { MAX_FILE_EVENTS, planMerges } from './compaction-plan.js';

test('a busy day keeps few files, and rewrites each event only a few times', () => {
  let files = [];
  let [rewritten, mostFiles] = [0, 0];
  const compact = (settled) => {
    for (const inputs of planMerges(files, settled)) {
      const events = inputs.reduce((sum, file) => sum + file.events, 0);
      expect(events).toBeLessThanOrEqual(MAX_FILE_EVENTS);
      files = [...files.filter((file) => !inputs.includes(file)), { events, firstAt: inputs[0].firstAt }];
      rewritten += events;
    }
  };
  for (let batch = 0; batch < 10_000; batch++) {
    files.push({ events: 1000, firstAt: batch });
    if (batch % 5 === 0) compact(false);
    mostFiles = Math.max(mostFiles, files.length);
  }
  compact(true);
  compact(true);
  expect(planMerges(files, true)).toEqual([]);
  expect(mostFiles).toBeLessThan(45);
  expect(rewritten / 10_000_000).toBeLessThan(5);
});
