import { type Columns, mapValues, sliceRows, toBlocks, writeBlockFile } from './block-file.js';
import { readIntegers } from './integer-csv.js';

export interface PackTask {
  /** The CSV file of each table. Its rows are sorted by `output`, which says where they go. */
  readonly tables: Readonly<Record<string, string>>;
  readonly outputs: readonly string[];
}

/** A visit is a run of events that have the same of these. The table `events` stores them once for each. */
export const VISIT_COLUMNS: readonly string[] = ['session', 'user', 'slot', 'device'];

export function pack({ tables, outputs }: PackTask): void {
  const loaded = mapValues(tables, readIntegers);
  for (const [index, path] of outputs.entries()) {
    const blocks = mapValues(loaded, ({ output, ...columns }) =>
      toBlocks(sliceRows(columns, firstAtLeast(output!, index), firstAtLeast(output!, index + 1))),
    );
    writeBlockFile(path, { ...blocks, ...(blocks.events && { events: blocks.events.map(withVisits) }) });
  }
}

export function firstAtLeast(sorted: Int32Array, value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Adds the column `visit`, which is each event's row in the columns of the visits. */
function withVisits(events: Columns): Columns {
  const shared = VISIT_COLUMNS.map((name) => events[name]!);
  const visit = new Int32Array(shared[0]!.length);
  for (const values of shared)
    for (let row = 1; row < visit.length; row++) visit[row]! |= Number(values[row] !== values[row - 1]);
  for (let row = 1; row < visit.length; row++) visit[row]! += visit[row - 1]!;
  const ofVisits = shared.map((values, index): [string, Int32Array] => {
    const once = new Int32Array(visit.at(-1)! + 1);
    for (let row = 0; row < visit.length; row++) once[visit[row]!] = values[row]!;
    return [VISIT_COLUMNS[index]!, once];
  });
  return { ...events, ...Object.fromEntries(ofVisits), visit };
}
