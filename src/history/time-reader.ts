import { DAY_MS, MINUTE_MS, isDate, parseInstant, parseTimeInZone } from '#core';
import { AmbiguousCellError, CellParseError, Convention } from './convention.js';
import { TimePattern, type WrittenTime } from './time-pattern.js';

export type DateOrder = 'dmy' | 'mdy';

const MONTHS = [
  'january',
  'february',
  'march',
  'april',
  'may',
  'june',
  'july',
  'august',
  'september',
  'october',
  'november',
  'december',
];
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+/i;
const TIME_OF_DAY =
  /(?:T|,?\s+(?:at\s+)?)(\d{1,2}):(\d{2})(?::(\d{2})(?:[.,](\d{1,9}))?)?\s*(?:([ap])\.?m\.?)?\s*(Z|UTC|GMT)?(?:([+-])(\d{1,2})(?::?(\d{2}))?)?$/i;
const YEAR_FIRST = /^(\d{4})(?:[-/.年](\d{1,2})[-/.月](\d{1,2})日?|(\d{2})(\d{2}))$/;
const YEAR_LAST = /^(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})$/;
const DAY_THEN_NAME =
  /^(?<day>\d{1,2})(?:st|nd|rd|th|\.)?[-/ ]?(?<name>[a-z]{3,9})\.?,?[-/ ]?(?<year>\d{4}|\d{2})$/i;
const NAME_THEN_DAY =
  /^(?<name>[a-z]{3,9})\.?[-/ ](?<day>\d{1,2})(?:st|nd|rd|th)?,?[-/ ](?<year>\d{4}|\d{2})$/i;
const UNIX_TIME = /^(?:(\d{9,10})(?:\.(\d+))?|(\d{12,13})|(1\d{12})(?:\d{3}){1,2})$/;
const COMPACT_TIME = /T(\d{2})(\d{2})(\d{2})(?!\d)/;
const JAPANESE_TIME = /\s*(\d{1,2})時(\d{2})分(?:(\d{2})秒)?$/;
/** How workbooks and databases write a date. */
const MIDNIGHT = /[ T]00:00(?::00(?:\.0+)?)?$/;
const QUARTER_HOUR_MS = 15 * MINUTE_MS;
const MAX_REMEMBERED_OFFSETS = 100_000;

/** Reads times as exports and spreadsheets spell them. It never guesses between day and month. */
export class TimeReader {
  readonly order: Convention<DateOrder>;
  private readonly pattern: TimePattern | undefined;
  private readonly offsets = new Map<number, number>();

  constructor(
    private readonly timeZone: string,
    dateOrder: DateOrder | undefined,
    format?: string,
  ) {
    // Unix times are read without one.
    this.pattern = format === undefined || format === '%s' ? undefined : new TimePattern(format);
    this.order = new Convention('order of day and month', dateOrder, 'name_date_order');
  }

  /** A workbook's date cell has one spelling, whatever pattern its text cells follow. */
  read(cell: string, isDateCell: boolean = false): number {
    const { ms, isLocal } =
      this.pattern === undefined || isDateCell ? this.readAsWritten(cell) : this.pattern.read(cell);
    return isLocal ? ms - this.offsetAt(ms) : ms;
  }

  private readAsWritten(cell: string): WrittenTime {
    const instant = parseInstant(cell);
    if (instant !== undefined) return { ms: instant };
    const text = cell
      .normalize('NFKC')
      .replace(WEEKDAY, '')
      .replace(COMPACT_TIME, withColons)
      .replace(JAPANESE_TIME, withColons);
    const [, seconds, fraction, milliseconds, ofFinerUnits] = UNIX_TIME.exec(text) ?? [];
    if (seconds !== undefined) return { ms: Number(seconds) * 1000 + millisecondsOf(fraction) };
    const wholeMs = milliseconds ?? ofFinerUnits;
    if (wholeMs !== undefined) return { ms: Number(wholeMs) };

    const time = TIME_OF_DAY.exec(text);
    const wallMs =
      Date.parse(this.readDate(text.slice(0, time?.index))) + (time === null ? 0 : readTimeOfDay(time));
    const [, , , , , , utc, sign, hours = '0', minutes = '0'] = time ?? [];
    if (utc === undefined && sign === undefined) return { ms: wallMs, isLocal: true };
    if (Number(hours) > 14 || Number(minutes) > 59) throw new CellParseError('has an impossible offset');
    return { ms: wallMs - (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS };
  }

  private readDate(text: string): string {
    const yearFirst = YEAR_FIRST.exec(text);
    if (yearFirst !== null)
      return toDate(yearFirst[1], yearFirst[2] ?? yearFirst[4], yearFirst[3] ?? yearFirst[5]);
    const named = (DAY_THEN_NAME.exec(text) ?? NAME_THEN_DAY.exec(text))?.groups;
    if (named !== undefined) {
      return toDate(
        named.year,
        MONTHS.findIndex((month) => month.startsWith(named.name?.toLowerCase() ?? '')) + 1,
        named.day,
      );
    }
    const [, first, separator, second, year = ''] = YEAR_LAST.exec(text) ?? [];
    if (first === undefined) {
      const isNumber = /^[\d.,]+(E\+\d+)?$/i.test(text);
      throw new CellParseError(
        isNumber
          ? 'is a number, not a time: in the spreadsheet, format the column as a date'
          : 'is not a time, such as 2027-03-02 10:00',
        'name_time_format',
      );
    }
    const order = this.order.given ?? this.evidentOrder(Number(first), Number(second), separator, year);
    return order === 'dmy' ? toDate(year, second, first) : toDate(year, first, second);
  }

  private evidentOrder(
    first: number,
    second: number,
    separator: string | undefined,
    year: string,
  ): DateOrder {
    // 25/03/27 is 27 March 2025 in Japan.
    if (year.length === 2 && second <= 12) {
      throw new AmbiguousCellError('its year has two digits, so any part could be the year', this.order);
    }
    if (first > 12 !== second > 12) this.order.show(first > 12 ? 'dmy' : 'mdy');
    if (second > 12) return 'mdy';
    if (first > 12 || first === second) return 'dmy';
    // Dots mean that the day comes first, unless another row shows otherwise.
    if (separator === '.') return this.order.assume('dmy');
    throw new AmbiguousCellError('it could be day/month or month/day', this.order);
  }

  /** Zones change their offsets on the quarter hour, and asking for one takes longer than all the rest of a row. */
  private offsetAt(wallMs: number): number {
    const quarter = Math.floor(wallMs / QUARTER_HOUR_MS) * QUARTER_HOUR_MS;
    let offset = this.offsets.get(quarter);
    if (offset === undefined) {
      if (this.offsets.size >= MAX_REMEMBERED_OFFSETS) this.offsets.clear();
      offset =
        quarter -
        (parseTimeInZone(new Date(quarter).toISOString().slice(0, 16), this.timeZone, 'start') ?? quarter);
      this.offsets.set(quarter, offset);
    }
    return offset;
  }
}

/** Whether a time, in any spelling, is written without a time of day. */
export function isBareDate(text: string): boolean {
  return !/\d[:時]\d|\dT\d|\d{9}/.test(text);
}

/** Whether a time is more than a date or its midnight. */
export function hasTimeOfDay(text: string): boolean {
  return !isBareDate(text.trim().replace(MIDNIGHT, ''));
}

export function withTimeOfDay(date: string, time: string): string {
  return `${date.trim().replace(MIDNIGHT, '')} ${time.trim()}`;
}

function withColons(_match: string, hour: string, minute: string, second: string = '00'): string {
  return `T${hour}:${minute}:${second}`;
}

function toDate(year: string = '', month: string | number = '', day: string = ''): string {
  const century = year.length === 4 ? '' : Number(year) >= 90 ? '19' : '20';
  const date = `${century}${year}-${String(month).padStart(2, '0')}-${day.padStart(2, '0')}`;
  if (!isDate(date)) throw new CellParseError('is not a day of the calendar');
  return date;
}

function readTimeOfDay([, hourText, minute, second = '0', fraction, half]: RegExpExecArray): number {
  const hour =
    half === undefined ? Number(hourText) : (Number(hourText) % 12) + (half.toLowerCase() === 'p' ? 12 : 0);
  const ms = ((hour * 60 + Number(minute)) * 60 + Number(second)) * 1000 + millisecondsOf(fraction);
  const impossible =
    ms >= DAY_MS ||
    Number(minute) > 59 ||
    Number(second) > 59 ||
    (half !== undefined && Number(hourText) > 12);
  if (impossible) throw new CellParseError('has an impossible time of day');
  return ms;
}

function millisecondsOf(fraction: string = ''): number {
  return Number(fraction.padEnd(3, '0').slice(0, 3));
}
