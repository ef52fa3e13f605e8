import { type Micros, formatMoney } from '#core';
import type { StatementSums } from './statement-schemas.js';

/** The money of some of the statement's lines. */
export interface Sums {
  readonly charged: Micros;
  readonly reversed: Micros;
  readonly settled: Micros;
  /** Null if any of the lines is not counted yet. */
  readonly charges: number | null;
}

export const NO_SUMS: Sums = { charged: 0n, reversed: 0n, settled: 0n, charges: 0 };

export function addSums(first: Sums, second: Sums): Sums {
  return {
    charged: first.charged + second.charged,
    reversed: first.reversed + second.reversed,
    settled: first.settled + second.settled,
    charges: first.charges === null || second.charges === null ? null : first.charges + second.charges,
  };
}

export function presentSums({ charged, reversed, settled, charges }: Sums): StatementSums {
  return {
    charged: formatMoney(charged),
    reversed: formatMoney(reversed),
    settled: formatMoney(settled),
    net: formatMoney(charged - reversed + settled),
    charges,
  };
}
