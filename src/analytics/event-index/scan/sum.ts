import { BLOCK_ROWS, openEach } from './block-file.js';
import { Grouper, type Grouping } from './grouping.js';
import { writeIntegers } from './integer-csv.js';

export interface SumTask {
  readonly paths: readonly string[];
  readonly grouping: Grouping;
  /** The tables that could answer, smallest first. */
  readonly tables: readonly string[];
  /** What to add up. A table without the column has 1 for each row. */
  readonly columns: readonly string[];
  /** Gets `grp` and the sums, for the groups that have any. */
  readonly output: string;
}

const weights = new Int32Array(BLOCK_ROWS);

/** The sums stay whole numbers below 2^53, which a double holds exactly: an amount comes in pieces of 21 bits. */
export function sum({ paths, grouping, tables, columns, output }: SumTask): void {
  const grouper = new Grouper(grouping);
  const sums = columns.map(() => new Float64Array(grouping.groups));
  for (const file of openEach(paths)) {
    for (const [block, group] of grouper.blocks(file, tables, false)) {
      const { groups } = group();
      columns.forEach((name, index) => {
        const stored = block[name];
        add(sums[index]!, groups, stored ? file.read(stored, weights) : weights.fill(1, 0, groups.length));
      });
    }
  }
  writeSums(output, columns, sums);
}

function add(sums: Float64Array, groups: Int32Array, values: Int32Array): void {
  for (let row = 0; row < groups.length; row++) if (groups[row]! >= 0) sums[groups[row]!]! += values[row]!;
}

export function writeSums(
  path: string,
  columns: readonly string[],
  sums: readonly (Float64Array | Int32Array)[],
): void {
  function* rows(): Generator<number[]> {
    for (let group = 0; group < sums[0]!.length; group++)
      if (sums.some((values) => values[group] !== 0)) yield [group, ...sums.map((values) => values[group]!)];
  }
  writeIntegers(path, ['grp', ...columns], rows());
}
