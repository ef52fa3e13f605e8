import { Ambiguous, Convention, Misspelt } from './convention.js';

export type DecimalMark = 'point' | 'comma';

const CURRENCY = /^(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}|\\)\s*|\s*(?:\p{Sc}|[A-Z]{3}|円)$/gu;
const SPELLINGS: Record<DecimalMark, RegExp> = {
  point: /^(\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|[1-9]\d{0,2}(?:[ '’]\d{3})+)(?:\.(\d+))?$/,
  comma: /^(\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,(\d+))?$/,
};

/** Respells amounts as plain decimals. */
export class AmountReader {
  readonly mark: Convention<DecimalMark>;
  /** A deployment has one currency, so a file may name one. Codes and signs cannot be compared with each other. */
  readonly currencyCode = new Convention('currency');
  readonly currencySign = new Convention('currency');
  /** Semicolons suggest a locale with a decimal comma. Elsewhere `1.234` is the API's own spelling. */
  delimiter = ',';

  constructor(mark: DecimalMark | undefined) {
    this.mark = new Convention('decimal mark', mark);
  }

  read(cell: string): string {
    const text = cell
      .normalize('NFKC')
      .replace(CURRENCY, (currency) => this.noteCurrency(currency))
      .replace(/^\+/, '');
    const [withPoint, withComma] = (['point', 'comma'] as const).map((mark) => {
      const match = text !== '' && (this.mark.given ?? mark) === mark ? SPELLINGS[mark].exec(text) : null;
      return match === null ? undefined : toDecimal(match[1], match[2]);
    });
    const amount = withPoint ?? withComma;
    if (amount === undefined) throw new Misspelt(whyNoAmount(text));
    if (withPoint === undefined || withComma === undefined) {
      this.mark.show(withPoint === undefined ? 'comma' : 'point');
    } else if (withPoint !== withComma) {
      if (!text.includes('.') || this.delimiter === ';') {
        throw new Ambiguous(
          `it could be ${withPoint} or ${withComma}. Send decimal=point or decimal=comma`,
          this.mark,
        );
      }
      this.mark.assume('point');
    }
    return amount;
  }

  private noteCurrency(currency: string): string {
    const sign = /\p{Sc}/u.exec(currency)?.[0];
    if (sign !== undefined) this.currencySign.show(sign);
    else if (/[A-Z]/.test(currency)) this.currencyCode.show(currency.trim());
    return '';
  }
}

function whyNoAmount(text: string): string {
  if (/^[-−(]/.test(text)) return 'is negative';
  if (/\dE[+-]?\d/i.test(text))
    return 'is in scientific notation, which may have been rounded: format the column as a number';
  return 'is not an amount, such as 1234.50';
}

function toDecimal(whole: string = '', fraction: string = ''): string {
  const places = fraction.replace(/0+$/, '');
  return `${whole.replace(/\D/g, '') || '0'}${places === '' ? '' : `.${places}`}`;
}
