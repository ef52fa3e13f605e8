/**
 * Whole numbers, stored as their distance from a base, or from the one before where they are sorted. The few that
 * do not fit the chosen width are patched in afterwards, as in PFOR. Decoding is little more than a copy.
 */
export interface ColumnShape {
  readonly length: number;
  readonly min: number;
  readonly max: number;
  readonly base: number;
  readonly isSorted: boolean;
  readonly width: Width;
  readonly patches: number;
}

const ARRAYS = { 1: Uint8Array, 2: Uint16Array, 4: Int32Array } as const;
type Width = keyof typeof ARRAYS;

/** A position and a value. */
const PATCH_BYTES = 8;

export function encodedBytes({ length, min, max, width, patches }: ColumnShape): number {
  return min === max ? 0 : patches * PATCH_BYTES + length * width;
}

export function encodeColumn(values: Int32Array): { shape: ColumnShape; bytes: Uint8Array } {
  const { length } = values;
  let [min, max, isSorted] = [values[0]!, values[0]!, true];
  for (let row = 1; row < length; row++) {
    isSorted &&= values[row]! >= max;
    min = Math.min(min, values[row]!);
    max = Math.max(max, values[row]!);
  }
  // A base costs a pass of its own to add.
  const base = isSorted || min < 0 || min > 255 ? min : 0;
  const distances = new Int32Array(length);
  let [overByte, overTwoBytes] = [0, 0];
  for (let row = 0; row < length; row++) {
    const distance = (distances[row] = values[row]! - (isSorted && row > 0 ? values[row - 1]! : base));
    overByte += Number(distance > 0xff);
    overTwoBytes += Number(distance > 0xffff);
  }
  const column = { length, min, max, base, isSorted };
  const shapes: ColumnShape[] = [
    { ...column, width: 4, patches: 0 },
    { ...column, width: 2, patches: overTwoBytes },
    { ...column, width: 1, patches: overByte },
  ];
  const shape = shapes.reduce((best, next) => (encodedBytes(next) < encodedBytes(best) ? next : best));
  const buffer = new ArrayBuffer(encodedBytes(shape));
  if (min < max) {
    const patches = new Int32Array(buffer, 0, shape.patches * 2);
    const limit = 2 ** (8 * shape.width);
    for (let row = 0, at = 0; at < patches.length; row++) {
      if (distances[row]! < limit) continue;
      patches[at++] = row;
      patches[at++] = distances[row]!;
    }
    new ARRAYS[shape.width](buffer, patches.byteLength, length).set(distances);
  }
  return { shape, bytes: new Uint8Array(buffer) };
}

/** `encoded` starts with the column's bytes. The answer is the start of `into`. */
export function decodeColumn(shape: ColumnShape, encoded: ArrayBuffer, into: Int32Array): Int32Array {
  const { length, min, max, base, isSorted, width } = shape;
  const values = into.subarray(0, length);
  if (min === max) return values.fill(min);
  const patches = new Int32Array(encoded, 0, shape.patches * 2);
  values.set(new ARRAYS[width](encoded, patches.byteLength, length));
  for (let at = 0; at < patches.length; at += 2) values[patches[at]!] = patches[at + 1]!;
  if (isSorted) accumulate(values, base);
  else if (base !== 0) shift(values, base);
  return values;
}

function accumulate(values: Int32Array, base: number): void {
  for (let row = 0, sum = base; row < values.length; row++) values[row] = sum = (sum + values[row]!) | 0;
}

function shift(values: Int32Array, base: number): void {
  for (let row = 0; row < values.length; row++) values[row]! += base;
}
