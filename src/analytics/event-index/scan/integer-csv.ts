import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import type { Columns } from './block-file.js';

// How tables pass between DuckDB and the scanners without going through the service: whole numbers, under a header.

const [LINE_FEED, COMMA, MINUS, ZERO] = [10, 44, 45, 48];
const BYTES_PER_WRITE = 1 << 16;
/** A sign, the 16 digits of a safe integer, and a separator. */
const MAX_CELL_BYTES = 18;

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

/** Each row is written before the next is asked for, so `rows` may fill one array again and again. */
export function writeIntegers(
  path: string,
  names: readonly string[],
  rows: Iterable<readonly number[]>,
): void {
  const descriptor = openSync(path, 'w');
  try {
    writeFileSync(descriptor, `${names.join()}\n`);
    const bytes = new Uint8Array(BYTES_PER_WRITE + names.length * MAX_CELL_BYTES);
    let end = 0;
    for (const row of rows) {
      for (let cell = 0; cell < row.length; cell++) end = writeCell(row[cell]!, bytes, end);
      bytes[end - 1] = LINE_FEED;
      if (end < BYTES_PER_WRITE) continue;
      writeFileSync(descriptor, bytes.subarray(0, end));
      end = 0;
    }
    writeFileSync(descriptor, bytes.subarray(0, end));
  } finally {
    closeSync(descriptor);
  }
}

/** Writes the value and a comma, and answers where they end. Making a string of it would take five times as long. */
function writeCell(value: number, bytes: Uint8Array, start: number): number {
  if (value < 0) bytes[start++] = MINUS;
  let rest = Math.abs(value);
  let end = start + 1;
  for (let power = 10; power <= rest; power *= 10) end++;
  for (let at = end - 1; at >= start; at--) {
    const tens = Math.floor(rest / 10);
    bytes[at] = ZERO + (rest - tens * 10);
    rest = tens;
  }
  bytes[end] = COMMA;
  return end + 1;
}
