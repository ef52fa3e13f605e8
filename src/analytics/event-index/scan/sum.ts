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

/** A row that is left out adds 0 to the first group, which spares the processor a branch that it would mispredict. */
function add(sums: Float64Array, groups: Int32Array, values: Int32Array): void {
  for (let row = 0; row < groups.length; row++) {
    const kept = ~(groups[row]! >> 31);
    sums[groups[row]! & kept]! += values[row]! & kept;
  }
}

export function writeSums(
  path: string,
  columns: readonly string[],
  sums: readonly (Float64Array | Int32Array)[],
): void {
  const hasAny = new Uint8Array(sums[0]!.length);
  for (const values of sums) markNonZero(values, hasAny);
  function* rows(): Generator<number[]> {
    const row = [0, ...sums.map(() => 0)];
    for (let group = hasAny.indexOf(1); group >= 0; group = hasAny.indexOf(1, group + 1)) {
      row[0] = group;
      for (let column = 0; column < sums.length; column++) row[column + 1] = sums[column]![group]!;
      yield row;
    }
  }
  writeIntegers(path, ['grp', ...columns], rows());
}

function markNonZero(values: Float64Array | Int32Array, marks: Uint8Array): void {
  for (let index = 0; index < values.length; index++) if (values[index] !== 0) marks[index] = 1;
}
