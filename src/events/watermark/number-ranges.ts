/** The whole numbers from `first` to `last`, both included. */
export type NumberRange = readonly [first: number, last: number];

/** The same numbers in as few ranges as possible, lowest first. */
export function mergeRanges(ranges: readonly NumberRange[]): NumberRange[] {
  const merged: [number, number][] = [];
  for (const [first, last] of ranges.toSorted(([a], [b]) => a - b)) {
    const previous = merged.at(-1);
    if (previous !== undefined && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else if (first <= last) merged.push([first, last]);
  }
  return merged;
}

/** The highest number up to which merged ranges hold every number from 1. */
export function completeThrough([lowest]: readonly NumberRange[]): number {
  return lowest?.[0] === 1 ? lowest[1] : 0;
}

export function countNumbers(ranges: readonly NumberRange[]): number {
  return ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);
}
