import { AmbiguousCellError, CellParseError, Convention } from './convention.js';
import { toCurrencyMark } from './currency.js';

export type DecimalMark = 'point' | 'comma';

export interface Amount {
  /** A plain decimal, without its sign. */
  readonly size: string;
  readonly isNegative: boolean;
  /** The currency marks that came with it. */
  readonly currencies: readonly string[];
}

const CURRENCY = /^(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}|\\)\s*|\s*(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3}|円)$/gu;
/** A minus on either side, an accountant's brackets, or a Japanese accountant's triangle. */
const NEGATIVE = /^(?:[-−–▲△]\s*(.+)|(.*\d)[-−]|\((.+)\))$/;
const BARE = /^[\d.,]+$/;
const SCIENTIFIC = /^(\d)(?:[.,](\d+))?E([+-]?\d{1,2})$/i;
const SPELLINGS: Record<DecimalMark, RegExp> = {
  point: /^(\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|[1-9]\d{0,2}(?:[ '’]\d{3})+)(?:\.(\d+))?$/,
  comma: /^(\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,(\d+))?$/,
};

/** Rewrites amounts as plain decimals. */
export class AmountReader {
  readonly mark: Convention<DecimalMark>;
  /** In a file with commas, a bare `1.234` is the API's own spelling. Other files come from any locale. */
  delimiter = ',';

  constructor(mark: DecimalMark | undefined) {
    this.mark = new Convention('decimal mark', mark, 'name_decimal_mark');
  }

  read(cell: string): Amount {
    if (BARE.test(cell)) return { size: this.readSize(cell, []), isNegative: false, currencies: [] };
    const currencies: string[] = [];
    const withoutCurrency = (text: string): string =>
      text.replace(CURRENCY, (found) => {
        const mark = toCurrencyMark(found.trim());
        if (mark === undefined) throw new CellParseError(`is not an amount: ${found.trim()} is no currency`);
        currencies.push(mark);
        return '';
      });
    const signed = withoutCurrency(cell.normalize('NFKC'));
    // The zero of Excel's accounting format.
    if (signed === '-' && currencies.length > 0) return { size: '0', isNegative: false, currencies };
    const negated = NEGATIVE.exec(signed)?.slice(1).find(Boolean);
    const size = this.readSize(withoutCurrency(negated ?? signed.replace(/^\+/, '')), currencies);
    return { size, isNegative: negated !== undefined && size !== '0', currencies };
  }

  private readSize(text: string, currencies: readonly string[]): string {
    const scientific = SCIENTIFIC.exec(text);
    if (scientific !== null) return expand(scientific);
    const [withPoint, withComma] = (['point', 'comma'] as const).map((mark) => {
      const match = text !== '' && (this.mark.given ?? mark) === mark ? SPELLINGS[mark].exec(text) : null;
      return match === null ? undefined : toDecimal(match[1], match[2]);
    });
    const amount = withPoint ?? withComma;
    if (amount === undefined) throw new CellParseError('is not an amount, such as 1234.50');
    if (withPoint === undefined || withComma === undefined) {
      this.mark.show(withPoint === undefined ? 'comma' : 'point');
    } else if (withPoint !== withComma) {
      // Yen have no fractions.
      const isClear = text.includes('.')
        ? currencies.length === 0 && this.delimiter === ','
        : currencies.some((mark) => mark === '¥' || mark === 'JPY');
      if (!isClear) throw new AmbiguousCellError(`it could be ${withPoint} or ${withComma}`, this.mark);
      this.mark.assume('point');
    }
    return amount;
  }
}

/** Programs write 0.00001 as `1e-05`. A spreadsheet writes `1.23E+05` for a number whose last digits it has dropped. */
function expand([, first, rest = '', exponent]: RegExpExecArray): string {
  const places = rest.length - Number(exponent);
  if (places < 0)
    throw new CellParseError(
      'is in scientific notation, and may have been rounded: format the column as a number',
    );
  const digits = `${first}${rest}`.padStart(places + 1, '0');
  return toDecimal(digits.slice(0, digits.length - places), digits.slice(digits.length - places));
}

function toDecimal(whole: string = '', fraction: string = ''): string {
  const places = fraction.replace(/0+$/, '');
  return `${whole.replace(/\D/g, '') || '0'}${places === '' ? '' : `.${places}`}`;
}
