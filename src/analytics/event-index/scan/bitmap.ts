export function newBitmap(bits: number): Int32Array {
  return new Int32Array(Math.ceil(bits / 32));
}

export function bitAt(bitmap: Int32Array, bit: number): number {
  return (bitmap[bit >>> 5]! >>> (bit & 31)) & 1;
}

/** Answers 1 if it was not yet set. */
export function setBit(bitmap: Int32Array, bit: number): number {
  const word = bitmap[bit >>> 5]!;
  bitmap[bit >>> 5] = word | (1 << (bit & 31));
  return (~word >>> (bit & 31)) & 1;
}
