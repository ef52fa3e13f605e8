/** Only a number with 16 digits or more, or with a large exponent, can change when it becomes a float. */
const POSSIBLY_INEXACT = /[:,[]\s*-?\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d{3})/;

const DECIMAL = /^\d+\.\d+$/;

/**
 * Parses JSON without rounding: a number that a float cannot hold becomes NaN, which no schema accepts. Under
 * `decimalKey`, such a decimal is kept as text instead, for a field that can tell a float's noise from an amount.
 */
export function parseJson(text: string, decimalKey?: string): unknown {
  if (!POSSIBLY_INEXACT.test(text)) return JSON.parse(text);
  return JSON.parse(text, (key: string, value: unknown, context?: { source?: string }) => {
    const literal = context?.source ?? '';
    if (typeof value !== 'number' || significantDigits(literal) === significantDigits(String(value)))
      return value;
    return key === decimalKey && DECIMAL.test(literal) ? literal : NaN;
  });
}

function significantDigits(literal: string): string {
  const digits = literal.replace(/[eE].*|[-.]/g, '');
  return /[1-9](\d*[1-9])?/.exec(digits)?.[0] ?? '';
}
