/** Only a number with 16 digits or more, or with a large exponent, can change when it becomes a float. */
const POSSIBLY_INEXACT = /[:,[]\s*-?\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d{3})/;

/** Parses JSON without rounding: a number that a float cannot hold becomes NaN, which no schema accepts. */
export function parseJson(text: string): unknown {
  return POSSIBLY_INEXACT.test(text) ? JSON.parse(text, rejectInexact) : JSON.parse(text);
}

function rejectInexact(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== 'number') return value;
  return significantDigits(context?.source ?? '') === significantDigits(String(value)) ? value : NaN;
}

function significantDigits(literal: string): string {
  const digits = literal.replace(/[eE].*|[-.]/g, '');
  return /[1-9](\d*[1-9])?/.exec(digits)?.[0] ?? '';
}
