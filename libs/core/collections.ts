export function chunk<Item>(items: readonly Item[], size: number): Item[][] {
  const chunks: Item[][] = [];
  for (let start = 0; start < items.length; start += size) chunks.push(items.slice(start, start + size));
  return chunks;
}

/** Splits in order into groups within both limits. An item above `maxBytes` gets a group of its own. */
export function chunkByBytes<Item>(
  items: Iterable<Item>,
  bytesOf: (item: Item) => number,
  { maxBytes, maxItems = Infinity }: { readonly maxBytes: number; readonly maxItems?: number },
): Item[][] {
  const groups: Item[][] = [];
  let group: Item[] | undefined;
  let groupBytes = 0;
  for (const item of items) {
    const bytes = bytesOf(item);
    if (group === undefined || group.length >= maxItems || groupBytes + bytes > maxBytes) {
      groups.push((group = []));
      groupBytes = 0;
    }
    group.push(item);
    groupBytes += bytes;
  }
  return groups;
}
