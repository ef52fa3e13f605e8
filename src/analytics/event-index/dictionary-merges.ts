import type { DictionaryFile } from './index-rows.js';

/** Bounds what a merge or an erasure rewrites at once. */
const MAX_MERGED_VALUES = 2_000_000;

/** Which of a dictionary's files to merge with its new values: the newest, where they are small beside them. So a value is rewritten a few times at most. */
export function filesToMerge<Some extends Pick<DictionaryFile, 'valueCount'>>(
  dictionaryFiles: readonly Some[],
  newValues: number,
): Some[] {
  let valueCount = newValues;
  const kept = dictionaryFiles.findLastIndex((file) => {
    const isKept = file.valueCount > 2 * valueCount || valueCount + file.valueCount > MAX_MERGED_VALUES;
    valueCount += file.valueCount;
    return isKept;
  });
  return dictionaryFiles.slice(kept + 1);
}
