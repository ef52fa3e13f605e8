/** An amount of money in millionths of the deployment's currency unit. */
export type Micros = bigint;

export const MICROS_PER_UNIT = 1_000_000n;

export const MONEY_RULE =
  'must be a decimal such as "12.5": not negative, below 10^12, with at most 6 places (as a JSON number, at most 15 digits)';

const DECIMAL = /^(\d{1,12})(?:\.(\d{1,6}))?$/;
const DIGITS_EXACT_IN_A_FLOAT = 15;

/** Reads an amount without rounding. Returns undefined when it breaks {@link MONEY_RULE}. */
export function parseMoney(amount: string | number): Micros | undefined {
  const match = DECIMAL.exec(String(amount));
  if (match === null) return undefined;
  const [, whole = '', fraction = ''] = match;
  if (typeof amount === 'number' && whole.length + fraction.length > DIGITS_EXACT_IN_A_FLOAT)
    return undefined;
  return BigInt(whole + fraction.padEnd(6, '0'));
}

export function formatMoney(micros: Micros): string {
  if (micros < 0n) return `-${formatMoney(-micros)}`;
  const fraction = (micros % MICROS_PER_UNIT).toString().padStart(6, '0').replace(/0+$/, '');
  const whole = (micros / MICROS_PER_UNIT).toString();
  return fraction === '' ? whole : `${whole}.${fraction}`;
}

export function minMicros(first: Micros, second: Micros): Micros {
  return first < second ? first : second;
}

export function maxMicros(first: Micros, second: Micros): Micros {
  return first > second ? first : second;
}
