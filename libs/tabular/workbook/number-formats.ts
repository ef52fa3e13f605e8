import { format, isDateFormat } from 'numfmt';
import { DAY_MS } from '#core';
import type { CellKind } from '../row.js';
import type { Attributes, XmlListener } from './archive.js';

/** The built-in formats that are dates or times, those of East Asian and Thai versions included. */
const DATE_FORMAT_IDS = [
  [14, 22],
  [27, 36],
  [45, 47],
  [50, 58],
  [71, 81],
] as const;
const MAX_PATTERN_LENGTH = 255;
/** Such as `00000` or `"C"000-000`, which make a code of a whole number. */
const CODE_PATTERN = /^(?=[^;]*0[^;]*0)(?:0|[ -]|\\.|"[^"]*")+$/;
/** A spreadsheet keeps so many digits of a number, and turns the rest to zeros. */
const EXACT_DIGITS = 15;
const SHORT_DECIMAL = /^-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?$/;
const PLAIN = new Intl.NumberFormat('en-US', { useGrouping: false, maximumSignificantDigits: EXACT_DIGITS });
const EPOCHS = { 1900: Date.UTC(1899, 11, 30), 1904: Date.UTC(1904, 0, 1) };
const LAST_INSTANT = Date.UTC(9999, 11, 31);

export type DateSystem = keyof typeof EPOCHS;

interface NumberFormat {
  readonly isDate: boolean;
  readonly codePattern?: string | undefined;
}

/** A workbook stores dates and codes as numbers, and only a cell's style tells them apart. */
export class NumberFormats implements XmlListener {
  private readonly custom = new Map<string, NumberFormat>();
  private readonly byStyle: NumberFormat[] = [];
  private section = '';

  constructor(private readonly dateSystem: DateSystem) {}

  open(name: string, { numFmtId = '0', formatCode = '' }: Attributes): void {
    if (name === 'numFmts' || name === 'cellXfs') this.section = name;
    else if (name === 'numFmt' && this.section === 'numFmts') this.custom.set(numFmtId, formatOf(formatCode));
    else if (name === 'xf' && this.section === 'cellXfs')
      this.byStyle.push(this.custom.get(numFmtId) ?? builtInFormat(Number(numFmtId)));
  }

  close(name: string): void {
    if (name === this.section) this.section = '';
  }

  read(stored: string, style: number): [text: string, kind: CellKind | undefined] {
    const value = Number(stored);
    if (!Number.isFinite(value)) return ['#NUM!', 'error'];
    const { isDate = false, codePattern } = this.byStyle[style] ?? {};
    if (isDate) {
      const instant = EPOCHS[this.dateSystem] + Math.round(value * DAY_MS);
      if (value < 0 || instant > LAST_INSTANT) return ['####', 'error'];
      const time = localTime(new Date(instant).toISOString());
      return [value < 1 ? time.slice(time.indexOf(' ') + 1) : time, 'date'];
    }
    if (Math.abs(value) >= 10 ** EXACT_DIGITS)
      return [value.toExponential(EXACT_DIGITS - 1).toUpperCase(), 'number'];
    if (codePattern !== undefined && Number.isInteger(value)) return [format(codePattern, value), undefined];
    return [
      stored.length <= EXACT_DIGITS && SHORT_DECIMAL.test(stored) ? stored : PLAIN.format(value),
      'number',
    ];
  }
}

/** An ISO time as `2027-03-02 10:00:00`. A workbook knows no zones, whatever letter its writer has put at the end. */
export function localTime(iso: string): string {
  return iso.replace('T', ' ').replace(/(?:\.000)?Z?$/, '');
}

function formatOf(pattern: string): NumberFormat {
  if (pattern.length > MAX_PATTERN_LENGTH) return { isDate: false };
  return { isDate: isDateFormat(pattern), codePattern: CODE_PATTERN.test(pattern) ? pattern : undefined };
}

function builtInFormat(id: number): NumberFormat {
  return { isDate: DATE_FORMAT_IDS.some(([first, last]) => id >= first && id <= last) };
}
