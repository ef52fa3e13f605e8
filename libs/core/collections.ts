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

export interface Splitting<Item> {
  /** Whether the error may come of the items themselves, or of their number. Any other is thrown at once. */
  readonly isCausedByItems: (error: unknown) => boolean;
  /** Deals with an item that fails even alone. */
  readonly onFailure: (item: Item, error: unknown) => unknown;
}

/** Runs `work` on all the items. If it fails, it runs on each half in turn, so that one bad item holds up no other. */
export async function splitOnFailure<Item>(
  items: readonly Item[],
  work: (some: readonly Item[]) => Promise<unknown>,
  splitting: Splitting<Item>,
): Promise<void> {
  const [first] = items;
  if (first === undefined) return;
  try {
    await work(items);
  } catch (error) {
    if (!splitting.isCausedByItems(error)) throw error;
    if (items.length === 1) await splitting.onFailure(first, error);
    else
      for (const half of chunk(items, Math.ceil(items.length / 2)))
        await splitOnFailure(half, work, splitting);
  }
}
