import { parseMoney } from '../../core/money';

export { formatMoney as toDecimal } from '../../core/money';

/** A line of the statement can be negative. */
export function microsOf(amount: string): bigint {
  return amount.startsWith('-') ? -microsOf(amount.slice(1)) : (parseMoney(amount) ?? 0n);
}
