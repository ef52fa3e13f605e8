// Under jest, each use of a global costs more than the arithmetic here.
const { floor, imul } = Math;

/** A small seeded generator, so that a failure can be run again. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = imul(seed, 0x2c1b3c6d);
  }

  next() {
    this.#state = (this.#state + 0x6d2b79f5) | 0;
    let mixed = imul(this.#state ^ (this.#state >>> 16), 0x7feb352d);
    mixed = imul(mixed ^ (mixed >>> 15), 0x846ca68b);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  }

  /** Both ends included. */
  int(min, max) {
    return min + floor(this.next() * (max - min + 1));
  }

  chance(probability) {
    return this.next() < probability;
  }

  pick(items) {
    return items[this.int(0, items.length - 1)];
  }
}

export function times(count, make) {
  return Array.from({ length: count }, (_, index) => make(index));
}
