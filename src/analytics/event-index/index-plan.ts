import type { Part } from './index-rows.js';

/** Bounds what a merge or an erasure rewrites at once. */
const MAX_PART_ENTRIES = 2_000_000;

/** The newest of a dictionary's parts, where they are small beside the new entries. So an entry is rewritten a few times at most. */
export function partsToMerge<Some extends Pick<Part, 'entries'>>(
  parts: readonly Some[],
  newEntries: number,
): Some[] {
  let entries = newEntries;
  const kept = parts.findLastIndex((part) => {
    const isKept = part.entries > 2 * entries || entries + part.entries > MAX_PART_ENTRIES;
    entries += part.entries;
    return isKept;
  });
  return parts.slice(kept + 1);
}
