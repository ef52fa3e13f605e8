import { z } from 'zod';
import * as fc from 'fast-check';
import * as core from './index.js';

describe('money', () => {
  test.each([
    ['12.5', 12_500_000n],
    ['0.000001', 1n],
    [0.1, 100_000n],
    ['999999999999.999999', 999_999_999_999_999_999n],
  ])('reads %p', (amount, micros) => expect(core.parseMoney(amount)).toBe(micros));

  test.each([
    '',
    '-1',
    '1e3',
    '1,5',
    '.5',
    '0.0000001',
    '1000000000000',
    0.1 + 0.2,
    1e-7,
    1234567890.123456,
    NaN,
  ])('refuses %p rather than round it', (amount) => expect(core.parseMoney(amount)).toBeUndefined());

  test('reads back what it writes, without trailing zeros', () => {
    return fc.assert(
      fc.property(fc.bigInt(0n, 10n ** 18n - 1n), (micros) => {
        expect(core.formatMoney(micros)).not.toMatch(/\.\d*0$|\.$/);
        expect(core.parseMoney(core.formatMoney(micros))).toBe(micros);
      }),
      { seed: 1 },
    );
  });
});

describe('time', () => {
  test.each([
    '2027-02-30T00:00:00Z',
    '2027-03-02T10:00:00',
    '2027-03-02T24:00:00Z',
    '2027-13-01T00:00:00Z',
    'now',
  ])('%p is not an instant', (text) => expect(core.parseInstant(text)).toBeUndefined());

  test.each([
    ['2027-03-02t10:00:00.000z', 'UTC', '2027-03-02T10:00:00Z'],
    ['2027-03-02T10:00:00.120456+09:00', 'UTC', '2027-03-02T01:00:00.12Z'],
    ['2027-03-31T15:00:00Z', 'Asia/Tokyo', '2027-04-01T00:00:00+09:00'],
  ])('writes %p in %p as %p', (text, zone, written) => {
    expect(core.formatInstant(core.parseInstant(text), zone)).toBe(written);
  });

  test('a date as an end includes the whole day', () => {
    expect(core.parseTimeInZone('2027-03-31', 'Asia/Tokyo', 'end')).toBe(Date.parse('2027-03-31T15:00:00Z'));
    expect(core.parseTimeInZone('2027-03-31 09:30', 'Asia/Tokyo', 'end')).toBe(
      Date.parse('2027-03-31T00:30:00Z'),
    );
  });

  test.each([
    ['Europe/Berlin', '2026-10-25', 25],
    ['Europe/Berlin', '2026-03-29', 23],
    ['America/Sao_Paulo', '2017-10-15', 23],
  ])('a day in %s on %s lasts %i hours', (zone, date, hours) => {
    const day = core.localDay(Date.parse(`${date}T12:00:00Z`), zone);
    expect([day.date, (day.endMs - day.startMs) / core.HOUR_MS]).toEqual([date, hours]);
  });

  test('zones are IANA names', () => {
    expect(['asia/tokyo', 'utc', '+09:00', 'Mars/Base'].map(core.canonicalTimeZone)).toEqual([
      'Asia/Tokyo',
      'UTC',
      undefined,
      undefined,
    ]);
  });
});

describe('text', () => {
  test('ids are counted in characters, and must survive UTF-8', () => {
    expect(['a b', '😀'.repeat(128)].every(core.isId)).toBe(true);
    expect(['', ' a', 'a ', 'a\n', 'a\u0000b', '\ud800', 'a'.repeat(129)].some(core.isId)).toBe(false);
  });

  test('sorts as UTF-8 bytes do', () => {
    const text = fc.string({ unit: fc.constantFrom('a', 'Z', '～', '😀', '😁', 'é') });
    return fc.assert(
      fc.property(text, text, (first, second) => {
        expect(Math.sign(core.compareCodePoints(first, second))).toBe(
          Buffer.from(first).compare(Buffer.from(second)),
        );
      }),
      { seed: 1 },
    );
  });
});

test.each([
  [z.int32(), 2 ** 31, 'must be at most 2,147,483,647'],
  [z.number().positive(), 0, 'must be above 0'],
  [z.int(), 1.5, 'must be a whole number'],
  [z.int(), NaN, 'must be a number that can be read exactly'],
  [z.string().min(1), '', 'must have at least 1 character'],
  [z.enum(['a', 'b']), 'c', 'must be one of "a", "b"'],
  [z.string('is its own'), 1, 'is its own'],
])('a fault reads on from its field’s name (%#)', (schema, value, message) => {
  expect(core.findInvalidFields(schema, value, 'field')).toEqual([{ path: 'field', message }]);
});

test('validation names each field and its fault', () => {
  const schema = z.strictObject({
    id: core.idSchema,
    amount: core.moneySchema,
    items: core.boundedList(z.string(), { min: 1, max: 2 }),
  });
  expect(core.findInvalidFields(schema, { amount: NaN, items: [1, 2, 3], colour: 1 })).toEqual([
    { path: 'id', message: 'is required' },
    { path: 'amount', message: expect.stringContaining('cannot be read exactly') },
    { path: 'items', message: 'must hold at most 2 items' },
    { path: 'colour', message: 'is not a known field' },
  ]);
});
