import * as fc from 'fast-check';
import { isId } from '#core';
import { markForCsv, markForWorkbook, readListedId } from './listed-id.js';

test.each(['', 'NULL', '\\N', 'nan', 'undefined', 'None', '[object Object]', 'N/A', '-', '\u200b'])(
  '%j is no id',
  (cell) => expect(readListedId(cell)).toMatchObject({ cause: 'empty' }),
);

test.each(
  [
    [
      /error value/,
      ['#NV', '#WERT!', '#¡VALOR!', '#NOM?', '#Н/Д', '#ЗНАЧ!', '#N/B', '#DIV/0!', 'Err:502', '####'],
    ],
    [/separators/, ['1.234.567', '1.234', '1 234 567', '1\u202f234', "1'234'567", '12,34,567']],
    [/decimal number/, ['17001.0', '17001,00', '-5.0']],
    [/label of a total/, ['Total', 'Grand Total', 'TOTAL: 2', 'Gesamtergebnis', '合計']],
    [/a heading/, ['user_id', 'User ID']],
    [/starts with a '/, ["'ann"]],
    [/quotes or bars/, ["'u1'", '"u1",', '| u1 |']],
    [/U\+(200B|200D|00A0|FFFD)/, ['u\u200b1', 'u\u200d1', 'u\u00a01', 'caf\ufffd']],
  ].flatMap(([cause, cells]) => cells.map((cell) => [cell, cause])),
)('%j is at fault: %s', (cell, cause) => {
  expect(readListedId(cell)).toEqual({ cause: 'fault', message: expect.stringMatching(cause) });
});

test.each([
  '-----',
  '+----+',
  '```csv',
  '(2 rows)',
  '(2 Zeilen)',
  '2 rows in set (0.01 sec)',
  '(2 rows affected)',
])('%j only decorates a table', (cell) => expect(readListedId(cell)).toEqual({ cause: 'decoration' }));

test.each([
  'Nan',
  'totally',
  'sum1',
  '192.168.100.200',
  '123456789.1234567890',
  '1.5',
  'auth0|7',
  '#c',
  '#1!',
  'e\u0301',
  '👨‍👩‍👧',
  'می‌خواهم',
])('%j is an id as it stands', (cell) => expect(readListedId(cell)).toBe(cell));

test.each(['7000000000001', 'C-17', '17001.0', 'NULL', 'Total', 'user_id', "'x", 'a b c'])(
  'a leading apostrophe marks %j as text',
  (id) => expect(readListedId(`'${id}`)).toBe(id),
);

test('any id is read again as it was, once a download has marked it', () => {
  const pieces = [...'\'"=-#!.01, a|\u200b'.split(''), '234', 'NULL', 'Total', 'E+11'];
  const ids = fc
    .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 5 })
    .map((parts) => parts.join(''));
  return fc.assert(
    fc.property(ids.filter(isId), (id) => {
      expect([markForCsv(id), markForWorkbook(id)].map(readListedId)).toEqual([id, id]);
      expect(markForCsv(id)).not.toMatch(/^[=+\-@]/);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
