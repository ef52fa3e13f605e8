import { InvalidFileError, quote } from '#tabular';

/** A code such as `USD`, or a sign such as `$`, and what is known to use it. */
export interface KnownCurrency {
  readonly mark: string;
  /** Completes "…, and". */
  readonly where: string;
}

const CODES: ReadonlySet<string> = new Set(Intl.supportedValuesOf('currency'));
const SIGN = /^([A-Z]{0,2})(\p{Sc})$/u;
/** Shift_JIS has the yen sign where ASCII has the backslash. */
const ALIASES: Readonly<Record<string, string>> = { '\\': 'JPY', 円: 'JPY', RMB: 'CNY' };

let signs: readonly { code: string; full: string; narrow: string }[] | undefined;

/** The mark in its usual spelling, or undefined if the text is no currency. */
export function toCurrencyMark(text: string): string | undefined {
  const upper = text.normalize('NFKC').toUpperCase();
  const mark = ALIASES[upper] ?? upper;
  return CODES.has(mark) || SIGN.test(mark) ? mark : undefined;
}

/** The code of the one currency that all the marks can stand for, if there is just one. */
export function currencyNamedBy(marks: readonly string[]): string | undefined {
  const [first = [], ...others] = [...new Set(marks)].map(codesOf);
  const common = first.filter((code) => CODES.has(code) && others.every((codes) => codes.includes(code)));
  return common.length === 1 ? common[0] : undefined;
}

/** `€` stands for one currency, and `$` for many. */
function codesOf(mark: string): string[] {
  const [, country, sign] = SIGN.exec(mark) ?? [];
  if (country === undefined) return [mark];
  signs ??= [...CODES].map((code) => ({
    code,
    full: signOf(code, 'symbol'),
    narrow: signOf(code, 'narrowSymbol'),
  }));
  const users = signs.filter(
    ({ code, full, narrow }) =>
      full === mark || narrow === mark || (narrow.endsWith(sign ?? '') && code.startsWith(country)),
  );
  return users.length === 0 ? [mark] : users.map(({ code }) => code);
}

function signOf(currency: string, currencyDisplay: 'symbol' | 'narrowSymbol'): string {
  const parts = new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay }).formatToParts(
    0,
  );
  return parts.find(({ type }) => type === 'currency')?.value.normalize('NFKC') ?? currency;
}

/** A deployment has one currency: every mark in a file must agree with the others, and with what is known. */
export class CurrencyCheck {
  private readonly seen = new Map<string, KnownCurrency>();

  constructor(private readonly known: readonly KnownCurrency[]) {}

  /** The most exact of the file's marks. */
  get mark(): string | undefined {
    return [...this.seen.keys()].sort((first, second) => codesOf(first).length - codesOf(second).length)[0];
  }

  /** For a currency column, which has the same few texts over and over. */
  seeCell(text: string, line: number): void {
    if (this.seen.has(text)) return;
    const mark = toCurrencyMark(text.trim());
    if (mark === undefined)
      throw InvalidFileError.at(line, `currency: ${quote(text)} is not a currency, such as USD or €.`);
    this.see(mark, line);
  }

  see(mark: string, line: number): void {
    if (this.seen.has(mark)) return;
    const codes = codesOf(mark);
    const other = [...this.seen.values(), ...this.known].find(
      (currency) => !codesOf(currency.mark).some((code) => codes.includes(code)),
    );
    if (other !== undefined) {
      throw InvalidFileError.at(
        line,
        `The currency here is ${mark}, and ${other.where} it is ${other.mark}. Amounts are added up as they are, so convert them to one currency first.`,
      );
    }
    this.seen.set(mark, { mark, where: `on line ${line}` });
  }
}
