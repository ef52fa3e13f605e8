import { AmountReader } from './amount-reader.js';
import { findPatternFault } from './time-pattern.js';
import { TimeReader } from './time-reader.js';

describe('times', () => {
  const read = (text, order) => new Date(new TimeReader('Europe/Berlin', order).read(text)).toISOString();

  test.each([
    '2027-03-25T13:05:00Z',
    '2027-03-25 14:05',
    '2027/3/25 2:05:00 PM',
    '２０２７年３月２５日 14:05',
    '25.03.2027 14:05',
    '25/3/2027, 14:05',
    '3/25/2027 2:05 p.m.',
    '25-Mar-27 14:05',
    'March 25th, 2027 at 2:05pm',
    'Thu, 25 Mar 2027 13:05:00 GMT',
    '2027-03-25 13:05:00.000 UTC',
    '2027-03-25 22:05:00+09',
    '2027-03-25T08:05:00-0500',
    '1805979900',
    '1805979900000',
    '1805979900000000',
    '1805979900000000000',
    '20270325T130500Z',
    '2027年3月25日 14時05分',
  ])('%s', (text) => expect(read(text)).toBe('2027-03-25T13:05:00.000Z'));

  test('a date is its midnight, by the offset of that day', () => {
    expect([read('20270701'), read('01/02/2027', 'dmy'), read('01/02/27 12:00 AM', 'mdy')]).toEqual([
      '2027-06-30T22:00:00.000Z',
      '2027-01-31T23:00:00.000Z',
      '2027-01-01T23:00:00.000Z',
    ]);
  });

  test.each([
    ['01/02/2027', /ambiguous.*day\/month/],
    ['25/03/27', /ambiguous.*two digits/],
    ['21.03.15', /ambiguous.*two digits/],
    ['2027-02-30', /calendar/],
    ['2027-03-25 25:00', /time of day/],
    ['46471.5', /format the column as a date/],
    ['2027-03-25 10:00 CET', /not a time/],
  ])('%s is refused', (text, cause) => expect(() => read(text)).toThrow(cause));
});

describe('time patterns', () => {
  const read = (text, pattern) =>
    new Date(new TimeReader('Europe/Berlin', undefined, pattern).read(text)).toISOString();

  test.each([
    ['Mar  1 2024 11:00AM', '%b %e %Y %I:%M%p'],
    ['01-MAR-24 11.00.00.000000 AM', '%d-%b-%y %I.%M.%S.%f %p'],
    [
      'Fri Mar 01 2024 10:00:00 GMT+0000 (Coordinated Universal Time)',
      '%a %b %d %Y %T GMT%z (Coordinated Universal Time)',
    ],
    ['2024-03-01 05:00:00 EST', '%F %T %Z'],
    ['2024-03-01 19:00:00.000 Asia/Tokyo', '%Y-%m-%d %H:%M:%S.%f %Z'],
    ['2024-03-01T15:30:00+05:30', '%FT%T%z'],
    ['2024-03-01T10:00:00Z', '%FT%T%z'],
    ['20240301110000', '%Y%m%d%H%M%S'],
    ["1 March '24, 11h00", "%-d %B '%y, %Hh%M"],
    ['2024/061 11:00', '%Y/%j %R'],
    ['1709287200', '%s'],
  ])('%s is read by %s', (text, pattern) => {
    expect([findPatternFault(pattern), read(text, pattern)]).toEqual([undefined, '2024-03-01T10:00:00.000Z']);
  });

  test.each([
    ['13/01/2024', '%m/%d/%Y', /calendar/],
    ['2024-02-30', '%F', /calendar/],
    ['Mon 2024-03-01', '%a %F', /calendar/],
    ['2024-03-01 10:00', '%F', /does not fit/],
    ['2024311', '%Y%m%d', /does not fit/],
    ['2024-03-01 10:00 IST', '%F %R %Z', /several meanings/],
    ['2024-03-01 10:00 Mars/Base', '%F %R %Z', /unknown/],
  ])('%s is refused by %s', (text, pattern, cause) => expect(() => read(text, pattern)).toThrow(cause));

  test.each([
    ['yyyy-MM-dd', /strptime pattern with a year/],
    ['%m/%d %H:%M', /with a year/],
    ['%Y-%M-%d %H:%M', /%m is the month/],
    ['%F %I:%M', /%I and %p/],
    ['%F %Q', /has %Q/],
  ])('the pattern %s is refused', (pattern, cause) => expect(findPatternFault(pattern)).toMatch(cause));
});

describe('amounts', () => {
  const readAmount = (text, mark, delimiter) =>
    Object.assign(new AmountReader(mark), { delimiter }).read(text).size;

  test.each([
    '1234.5',
    '1,234.50',
    '1.234,50',
    '1 234,5',
    '1\u00a0234,50 €',
    "CHF 1'234.50",
    '$1,234.5',
    '1234,5',
    '1.2345E+03',
  ])('%s', (text) => {
    expect(readAmount(text, undefined, ',')).toBe('1234.5');
  });

  test('three digits after one mark need the mark to be known', () => {
    expect(() => readAmount('1,234', undefined, ',')).toThrow(/1234 or 1.234/);
    expect(() => readAmount('1.234', undefined, ';')).toThrow(/ambiguous/);
    expect(() => readAmount('1.234', undefined, '\t')).toThrow(/ambiguous/);
    expect(() => readAmount('1.234 €', undefined, ',')).toThrow(/ambiguous/);
    expect([
      readAmount('1.234', undefined, ','),
      readAmount('¥1,200', undefined, ','),
      readAmount('1,200', 'comma', ';'),
      readAmount('0,125', undefined, ';'),
    ]).toEqual(['1.234', '1200', '1.2', '0.125']);
  });

  test('scientific notation is read only where it has kept the digits', () => {
    expect(readAmount('1e-05', undefined, ',')).toBe('0.00001');
    expect(() => readAmount('1.23E+05', undefined, ',')).toThrow(/may have been rounded/);
  });

  test.each(['-5', '−5', '(5)', '5-', '-$5', '$-5', '($5.00)', '$(5)', '-5 €', '▲5'])(
    '%s is negative',
    (text) => {
      expect(new AmountReader(undefined).read(text)).toMatchObject({ size: '5', isNegative: true });
    },
  );

  test('a dash after a currency sign is an accountant’s zero', () => {
    expect(readAmount('$-', undefined, ',')).toBe('0');
  });

  test.each(['--5', '1,23,4', 'free', '€', '1.5 MIO', '-'])('%s is refused', (text) =>
    expect(() => readAmount(text, undefined, ',')).toThrow(/not an amount/),
  );
});
