import { Misspelt } from './time-spelling.js';

export type DecimalMark = 'point' | 'comma';

const CURRENCY = /^(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}|\\)\s*|\s*(?:\p{Sc}|[A-Z]{3}|円)$/gu;
const SPELLINGS: Record<DecimalMark, RegExp> = {
  point: /^(\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|[1-9]\d{0,2}(?:[ '’]\d{3})+)(?:\.(\d+))?$/,
  comma: /^(\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,(\d+))?$/,
};

/**
 * Respells an amount as a plain decimal. `1,234` and `1.234` read two ways, so they need `mark`, except that `1.234`
 * is the API's own spelling, which stands unless the file's delimiter suggests a locale with a decimal comma.
 */
export function readAmount(cell: string, mark: DecimalMark | undefined, delimiter: string): string {
  const text = cell.normalize('NFKC').replace(CURRENCY, '').replace(/^\+/, '');
  const [withPoint, withComma] = (['point', 'comma'] as const).map((tried) => {
    const match = text !== '' && (mark ?? tried) === tried ? SPELLINGS[tried].exec(text) : null;
    return match === null ? undefined : toDecimal(match[1], match[2]);
  });
  const amount = withPoint ?? withComma;
  if (amount === undefined)
    throw new Misspelt(/^[-−(]/.test(text) ? 'is negative' : 'is not an amount, such as 1234.50');
  if (withComma === undefined || withComma === amount || (text.includes('.') && delimiter !== ';'))
    return amount;
  throw new Misspelt(
    `is ambiguous: it could be ${amount} or ${withComma}. Send decimal=point or decimal=comma`,
  );
}

function toDecimal(whole: string = '', fraction: string = ''): string {
  const places = fraction.replace(/0+$/, '');
  return `${whole.replace(/\D/g, '') || '0'}${places === '' ? '' : `.${places}`}`;
}
