import { BLOCK_ROWS, type Block, type BlockFile } from './block-file.js';
import { readIntegers } from './integer-csv.js';
import { VISIT_COLUMNS, firstAtLeast } from './pack.js';

/** Filters and keys in one: a row's group is the sum of what each of its columns stands for. */
export interface Grouping {
  readonly groups: number;
  /** Where each bucket starts, and then where the last one ends. A bucket stands for its place times `bucketStride`. */
  readonly slots: readonly number[];
  readonly bucketStride: number;
  /** In the files at these paths, the rows from this slot on are left out. */
  readonly cut?: { readonly slot: number; readonly paths: readonly string[] } | undefined;
  /** `path` is a CSV file of the allowed `number`s, all below `size`, and the `value` that each stands for. */
  readonly lookups: readonly { readonly column: string; readonly path: string; readonly size: number }[];
}

/** Makes any sum negative, since there are fewer groups than this, and at most five columns. */
const LEFT_OUT = -(2 ** 28);

interface Term {
  readonly column: string;
  /** The number that `values` starts with. */
  readonly first: number;
  readonly values: Int32Array;
}

/** The terms that tell some rows apart, and the sum of the others. */
interface Terms {
  readonly varying: readonly Term[];
  readonly constant: number;
}

/** A stretch of a block's rows, or in the table `events` of its visits. `to` is left out. */
export interface Rows {
  readonly from: number;
  readonly to: number;
}

export interface GroupedBlock {
  /** Negative for a row that is left out. */
  readonly groups: Int32Array;
  /** Where the rows are events of the table `events`, the visit of each. */
  readonly visits: Int32Array | undefined;
}

const column = new Int32Array(BLOCK_ROWS);
const visitGroups = new Int32Array(BLOCK_ROWS);
const rowGroups = new Int32Array(BLOCK_ROWS);
const visitOfRow = new Int32Array(BLOCK_ROWS);

/** Gives rows their groups. It reads no column whose range makes no difference, and skips what is all left out. */
export class Grouper {
  private readonly slots: Int32Array;
  private readonly lookups: readonly Term[];

  constructor(private readonly grouping: Grouping) {
    this.slots = Int32Array.from(grouping.slots);
    this.lookups = grouping.lookups.map(({ column: name, path, size }) => {
      const { number, value } = readIntegers(path);
      return { column: name, first: 0, values: toLookup(number!, value!, size) };
    });
  }

  /**
   * The blocks of the first of `tables` that has the columns that matter in this file. Each is grouped when it is
   * asked to be, whole or in part, in buffers that the next one overwrites. With `byVisit`, visits stand for their
   * events where they can.
   */
  *blocks(
    file: BlockFile,
    tables: readonly string[],
    byVisit: boolean,
  ): Generator<[Block, (wanted?: Rows) => GroupedBlock]> {
    const events = file.blocks('events');
    if (events.length === 0) return;
    const slots = rangeIn(events, 'slot');
    const terms = { varying: [this.slotTerm(slots, file.path), ...this.lookups], constant: 0 };
    // A lookup of campaigns allows no event without one, so only their own table is ever read for it.
    const inFile = narrow(terms, (name) => (name === 'campaign' ? undefined : rangeIn(events, name)));
    if (inFile.constant < 0) return;
    const blocks = tables
      .map((table) => file.blocks(table))
      .find(([first]) => first && inFile.varying.every((term) => first[term.column]));
    for (const block of blocks ?? []) {
      const inBlock = narrow(inFile, (name) => block[name]);
      if (inBlock.constant >= 0) yield [block, (wanted) => group(file, block, inBlock, byVisit, wanted)];
    }
  }

  private slotTerm({ min, max }: Range, path: string): Term {
    const { slots } = this;
    const { cut } = this.grouping;
    const values = new Int32Array(max - min + 1).fill(LEFT_OUT);
    const first = Math.max(0, firstAtLeast(slots, min + 1) - 1);
    for (let bucket = first; bucket < slots.length - 1 && slots[bucket]! <= max; bucket++)
      values.fill(
        bucket * this.grouping.bucketStride,
        Math.max(0, slots[bucket]! - min),
        slots[bucket + 1]! - min,
      );
    if (cut?.paths.includes(path)) values.fill(LEFT_OUT, Math.max(0, cut.slot - min));
    return { column: 'slot', first: min, values };
  }
}

function toLookup(numbers: Int32Array, values: Int32Array, size: number): Int32Array {
  const lookup = new Int32Array(size).fill(LEFT_OUT);
  for (let row = 0; row < numbers.length; row++) lookup[numbers[row]!] = values[row]!;
  return lookup;
}

export interface Range {
  readonly min: number;
  readonly max: number;
}

export function rangeIn(blocks: readonly Block[], name: string): Range {
  let [min, max] = [Infinity, -Infinity];
  for (const block of blocks) [min, max] = [Math.min(min, block[name]!.min), Math.max(max, block[name]!.max)];
  return { min, max };
}

function narrow(terms: Terms, rangeOf: (column: string) => Range | undefined): Terms {
  let { constant } = terms;
  const varying = terms.varying.filter(({ column: name, first, values }) => {
    const range = rangeOf(name);
    if (range === undefined) return true;
    const value = values[range.min - first]!;
    for (let number = range.min; number <= range.max; number++)
      if (values[number - first] !== value) return true;
    constant += value;
    return false;
  });
  return { varying, constant };
}

function group(
  file: BlockFile,
  block: Block,
  { varying, constant }: Terms,
  byVisit: boolean,
  wanted: Rows = { from: 0, to: block.device!.length },
): GroupedBlock {
  const sum = (terms: readonly Term[], start: number, into: Int32Array, { from, to }: Rows): Int32Array => {
    const groups = into.subarray(from, to).fill(start);
    for (const { column: name, first, values } of terms)
      addLookedUp(groups, file.read(block[name]!, column).subarray(from, to), values, first);
    return groups;
  };
  if (block.visit === undefined)
    return { groups: sum(varying, constant, rowGroups, wanted), visits: undefined };
  const { ofVisit = [], ofEvent = [] } = Object.groupBy(varying, ({ column: name }) =>
    VISIT_COLUMNS.includes(name) ? 'ofVisit' : 'ofEvent',
  );
  if (byVisit && ofEvent.length === 0)
    return { groups: sum(ofVisit, constant, visitGroups, wanted), visits: undefined };
  const allVisits = file.read(block.visit, visitOfRow);
  const events = rowsWithin(allVisits, { min: wanted.from, max: wanted.to - 1 });
  const visits = allVisits.subarray(events.from, events.to);
  const groups = sum(ofEvent, constant, rowGroups, events);
  if (ofVisit.length > 0) addLookedUp(groups, visits, sum(ofVisit, 0, visitGroups, wanted), wanted.from);
  return { groups, visits };
}

export function rowsWithin(sorted: Int32Array, { min, max }: Range): Rows {
  return { from: firstAtLeast(sorted, min), to: firstAtLeast(sorted, max + 1) };
}

function addLookedUp(groups: Int32Array, numbers: Int32Array, values: Int32Array, first: number): void {
  for (let row = 0; row < groups.length; row++) groups[row]! += values[numbers[row]! - first]!;
}
