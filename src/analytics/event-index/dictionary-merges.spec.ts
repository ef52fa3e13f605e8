import { filesToMerge } from './dictionary-merges.js';

test('a dictionary that grows every minute keeps few files, and rewrites a value a few times', () => {
  let [dictionaryFiles, written] = [[], 0];
  for (let minute = 0; minute < 43_200; minute++) {
    const merged = filesToMerge(dictionaryFiles, 200);
    const valueCount = merged.reduce((sum, file) => sum + file.valueCount, 200);
    dictionaryFiles = [...dictionaryFiles.slice(0, dictionaryFiles.length - merged.length), { valueCount }];
    written += valueCount;
  }
  expect(dictionaryFiles.length).toBeLessThan(20);
  expect(written / (43_200 * 200)).toBeLessThan(15);
});
