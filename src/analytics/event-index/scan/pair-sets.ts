import { newBitmap, setBit } from './bitmap.js';

/** The distinct ids of each group. Ids are from 0, and below the size that it was made for. */
export interface PairSet {
  add(groups: Int32Array, ids: Int32Array, length: number): void;
  /** Adds each group's number of ids to `counts`. */
  count(counts: Int32Array): void;
}

/** In the worst case, just after the lists have doubled. */
const LISTED_PAIR_BYTES = 8;

const CACHED_BYTES = 2 ** 20;
/** Bits are numbered in 32 bits. */
const MAX_BITMAP_BYTES = 2 ** 29;

export function pairSetBytes(groups: number, ids: number, pairs: number): number {
  return Math.min((groups * ids) / 8, pairs * LISTED_PAIR_BYTES);
}

/** A bitmap that outgrows the processor's cache costs a miss for each pair, so lists are then quicker where they fit. */
export function newPairSet(groups: number, ids: number, pairs: number, memoryBytes: number): PairSet {
  const bitmapBytes = (groups * ids) / 8;
  const listsFit = pairs * LISTED_PAIR_BYTES <= memoryBytes;
  const isBitmap = bitmapBytes <= CACHED_BYTES || (!listsFit && bitmapBytes < MAX_BITMAP_BYTES);
  return isBitmap ? new PairBitmap(groups, ids) : new PairLists(groups, ids);
}

class PairBitmap implements PairSet {
  private readonly bitmap: Int32Array;
  private readonly counts: Int32Array;

  constructor(
    groups: number,
    private readonly ids: number,
  ) {
    this.bitmap = newBitmap(groups * ids);
    this.counts = new Int32Array(groups);
  }

  add(groups: Int32Array, ids: Int32Array, length: number): void {
    const { bitmap, counts, ids: size } = this;
    // The bit's number wraps to a negative one past 2^31, which `setBit` reads without its sign.
    for (let row = 0; row < length; row++)
      counts[groups[row]!]! += setBit(bitmap, (Math.imul(groups[row]!, size) + ids[row]!) | 0);
  }

  count(counts: Int32Array): void {
    this.counts.forEach((ids, group) => (counts[group]! += ids));
  }
}

class PairLists implements PairSet {
  private readonly lists: Int32Array[];
  private readonly lengths: Int32Array;

  constructor(
    groups: number,
    private readonly ids: number,
  ) {
    this.lists = Array<Int32Array>(groups).fill(new Int32Array(0));
    this.lengths = new Int32Array(groups);
  }

  add(groups: Int32Array, ids: Int32Array, length: number): void {
    const { lists, lengths } = this;
    for (let row = 0; row < length; row++) {
      const group = groups[row]!;
      const at = lengths[group]!++;
      if (at === lists[group]!.length) {
        const longer = new Int32Array(Math.max(16, at * 2));
        longer.set(lists[group]!);
        lists[group] = longer;
      }
      lists[group]![at] = ids[row]!;
    }
  }

  count(counts: Int32Array): void {
    const seen = newBitmap(this.ids);
    this.lists.forEach(
      (list, group) => (counts[group]! += countOnce(list.subarray(0, this.lengths[group]), seen)),
    );
  }
}

/** Leaves `seen` empty again. */
function countOnce(ids: Int32Array, seen: Int32Array): number {
  let distinct = 0;
  for (let at = 0; at < ids.length; at++) distinct += setBit(seen, ids[at]!);
  for (let at = 0; at < ids.length; at++) seen[ids[at]! >>> 5] = 0;
  return distinct;
}
