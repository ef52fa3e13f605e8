import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import type { Columns } from './block-file.js';

// How tables pass between DuckDB and the scanners without going through the service: whole numbers, under a header.

const [LINE_FEED, MINUS, ZERO] = [10, 45, 48];
const CHARACTERS_PER_WRITE = 1 << 16;

/** A general parser would make a string of each of tens of millions of cells. */
export function readIntegers(path: string): Columns {
  const bytes = readFileSync(path);
  let at = bytes.indexOf(LINE_FEED) + 1;
  const names = bytes.toString('utf8', 0, at - 1).split(',');
  const rows = countLines(bytes) - 1;
  const cells = new Int32Array(rows * names.length);
  for (let row = 0; row < rows; row++) {
    for (let cell = row; cell < cells.length; cell += rows) {
      const isNegative = bytes[at] === MINUS;
      let value = 0;
      for (at += Number(isNegative); bytes[at]! >= ZERO; at++) value = (value * 10 + bytes[at]! - ZERO) | 0;
      cells[cell] = isNegative ? -value : value;
      at++;
    }
  }
  return Object.fromEntries(
    names.map((name, index) => [name, cells.subarray(index * rows, (index + 1) * rows)]),
  );
}

function countLines(bytes: Uint8Array): number {
  let lines = 0;
  for (let at = 0; at < bytes.length; at++) lines += Number(bytes[at] === LINE_FEED);
  return lines;
}

export function writeIntegers(
  path: string,
  names: readonly string[],
  rows: Iterable<readonly number[]>,
): void {
  const descriptor = openSync(path, 'w');
  try {
    let text = `${names.join()}\n`;
    for (const row of rows) {
      text += `${row.join()}\n`;
      if (text.length < CHARACTERS_PER_WRITE) continue;
      writeFileSync(descriptor, text);
      text = '';
    }
    writeFileSync(descriptor, text);
  } finally {
    closeSync(descriptor);
  }
}
