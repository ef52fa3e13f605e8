import { AmountReader } from './amount-reader.js';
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

describe('amounts', () => {
  const readAmount = (text, mark, delimiter) =>
    Object.assign(new AmountReader(mark), { delimiter }).read(text);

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

  test('a dash after a currency sign is an accountant’s zero', () => {
    expect(readAmount('$-', undefined, ',')).toBe('0');
  });

  test.each(['-5', '(5)', '1,23,4', 'free', '€'])('%s is refused', (text) =>
    expect(() => readAmount(text, undefined, ',')).toThrow(/negative|not an amount/),
  );
});
