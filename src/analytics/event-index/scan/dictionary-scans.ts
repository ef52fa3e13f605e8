import { bitAt, newBitmap, setBit } from './bitmap.js';
import { BLOCK_ROWS, BlockFile, openEach } from './block-file.js';
import { readIntegers, writeIntegers } from './integer-csv.js';
import { firstAtLeast } from './pack.js';

const column = new Int32Array(BLOCK_ROWS);

export interface HashTask {
  /** A CSV file of sorted `hash`es. */
  readonly wanted: string;
  /** The hashes of each dictionary file. */
  readonly paths: readonly string[];
  readonly limit: number;
}

/** For each file, the wanted hashes that it has, or null where they are more than `limit`. */
export function findHashes({ wanted, paths, limit }: HashTask): (number[] | null)[] {
  const hashes = readIntegers(wanted).hash!;
  return paths.map((path) => {
    using file = new BlockFile(path);
    const found: number[] = [];
    for (const { hash } of file.blocks('hashes')) {
      const inBlock = hashes.subarray(firstAtLeast(hashes, hash!.min), firstAtLeast(hashes, hash!.max + 1));
      if (inBlock.length === 0) continue;
      const present = file.read(hash!, column);
      for (const candidate of inBlock)
        if (present[firstAtLeast(present, candidate)] === candidate) found.push(candidate);
      if (found.length > limit) return null;
    }
    return found;
  });
}

export interface UnusedTask {
  /** Every index there is. */
  readonly paths: readonly string[];
  readonly table: string;
  readonly column: string;
  readonly dictionaryFiles: readonly {
    readonly firstNumber: number;
    readonly lastNumber: number;
    readonly valueCount: number;
    readonly output: string;
  }[];
}

/** Answers how many values of each dictionary file are in use. Where that is only some, its `output` gets the unused `number`s. */
export function findUnused({ paths, table, column: name, dictionaryFiles }: UnusedTask): number[] {
  const used = newBitmap(dictionaryFiles.reduce((last, { lastNumber }) => Math.max(last, lastNumber), 0) + 1);
  for (const file of openEach(paths))
    for (const block of file.blocks(table)) setBits(used, file.read(block[name]!, column));
  return dictionaryFiles.map(({ firstNumber, lastNumber, valueCount, output }) => {
    function* unused(): Generator<number[]> {
      for (let number = firstNumber; number <= lastNumber; number++)
        if (bitAt(used, number) === 0) yield [number];
    }
    let inUse = 0;
    for (let number = firstNumber; number <= lastNumber; number++) inUse += bitAt(used, number);
    if (inUse > 0 && inUse < valueCount) writeIntegers(output, ['number'], unused());
    return inUse;
  });
}

function setBits(bitmap: Int32Array, bits: Int32Array): void {
  for (let row = 0; row < bits.length; row++) setBit(bitmap, bits[row]!);
}
