export function chunk<Item>(items: readonly Item[], size: number): Item[][] {
  const chunks: Item[][] = [];
  for (let start = 0; start < items.length; start += size) chunks.push(items.slice(start, start + size));
  return chunks;
}

/** Splits in order into groups within both limits. An item above `maxWeight` gets a group of its own. */
export function chunkByWeight<Item>(
  items: Iterable<Item>,
  weightOf: (item: Item) => number,
  { maxWeight, maxItems = Infinity }: { readonly maxWeight: number; readonly maxItems?: number },
): Item[][] {
  const groups: Item[][] = [];
  let group: Item[] | undefined;
  let groupWeight = 0;
  for (const item of items) {
    const weight = weightOf(item);
    if (group === undefined || group.length >= maxItems || groupWeight + weight > maxWeight) {
      groups.push((group = []));
      groupWeight = 0;
    }
    group.push(item);
    groupWeight += weight;
  }
  return groups;
}
