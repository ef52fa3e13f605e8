import { type Micros, parseMoney } from '#core';

/** What cancellation leaves, as in `100.1 - 100`: a ten-thousandth of the smallest amount. */
const ABSOLUTE_NOISE = 1e-10;
/** A few units in a double's last place. */
const RELATIVE_NOISE = 1e-15;

/** An event's value. Shops add prices up as floats, so `3.3000000000000003` is the 3.3 that was meant. Nothing else is rounded. */
export function parseEventValue(value: string | number): Micros | undefined {
  const exact = parseMoney(value);
  if (exact !== undefined || (typeof value === 'string' && !/^\d+\.\d+$/.test(value))) return exact;
  const sent = Number(value);
  const asDouble = Number(Number(sent.toFixed(6)).toPrecision(14));
  if (Math.abs(sent - asDouble) <= Math.max(ABSOLUTE_NOISE, sent * RELATIVE_NOISE))
    return parseMoney(asDouble);
  // A 32-bit float that was widened, such as 19.989999771118164.
  const asSingle = Number(sent.toPrecision(7));
  return Math.fround(asSingle) === sent ? parseMoney(asSingle) : undefined;
}
