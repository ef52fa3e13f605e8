import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { workbook } from '../../../test/support/workbook.ts';
import { readSheet } from './sheet.js';
import { writeColumn } from './write-column.js';

const folder = mkdtempSync(join(tmpdir(), 'endcap-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function read(content, name) {
  const path = join(folder, 'book.xlsx');
  writeFileSync(path, await content);
  return (await Array.fromAsync(readSheet(path, { name, signal: new AbortController().signal }))).flat();
}

const withSheet = (xml) => workbook({ A: [] }, { parts: { 'xl/worksheets/sheet1.xml': xml } });

test.each([
  ['00123', '00123', undefined],
  ['1.234', '1.234', undefined],
  ['a & <b> 😀', 'a & <b> 😀', undefined],
  [1.234, '1.234', 'number'],
  [{ value: '3.3000000000000003' }, '3.3', 'number'],
  [{ value: '1.7001E4' }, '17001', 'number'],
  [{ value: '17001.0' }, '17001', 'number'],
  [{ value: '1E-7' }, '0.0000001', 'number'],
  [{ value: -1234.5, format: '#,##0.00 "days"' }, '-1234.5', 'number'],
  [{ value: 999_999_999_999_999, format: 11 }, '999999999999999', 'number'],
  [{ value: '1234567890123450000', format: 1 }, '1.23456789012345E+18', 'number'],
  [{ value: 123, format: '00000' }, '00123', undefined],
  [{ value: 123, format: '"C"000\\-000' }, 'C000-123', undefined],
  [{ value: 46_448, format: 14 }, '2027-03-02 00:00:00', 'date'],
  [{ value: 46_448.416_666_666_664, format: 'dd/mm/yyyy\\ hh:mm' }, '2027-03-02 10:00:00', 'date'],
  [{ value: 46_448, format: 31 }, '2027-03-02 00:00:00', 'date'],
  [{ value: 0.5, format: 21 }, '12:00:00', 'date'],
  [{ value: 7_000_000_000_001, format: 14 }, '####', 'error'],
  [{ type: 'd', value: '2027-03-02T10:00:00.000Z' }, '2027-03-02 10:00:00', 'date'],
  [{ type: 'inlineStr', xml: '<v>123</v><is><t>123</t></is>' }, '123', undefined],
  [{ type: 'inlineStr', xml: '<is><t>123</t></is><v>123</v>' }, '123', undefined],
  [{ type: 'b', value: 1 }, 'TRUE', 'boolean'],
  [{ xml: '<f>1+1</f><v>2</v>' }, '2', 'number'],
  [{ type: 'str', xml: '<f>"0"&amp;7</f><v>07</v>' }, '07', undefined],
  [{ type: 'e', xml: '<f>NA()</f><v>#N/A</v>' }, '#N/A', 'error'],
  [{ xml: '<f>1+1</f><v/>' }, '#UNCALCULATED!', 'error'],
  [
    { type: 'inlineStr', xml: '<is><r><t>山</t></r> <r><t>田</t></r><rPh><t>ヤマダ</t></rPh></is>' },
    '山田',
    undefined,
  ],
  [{ type: 'inlineStr', xml: '<is><t>&#128512;_x005F_x0041__x0042_</t></is>' }, '😀_x0041_B', undefined],
])('the cell %j reads as %s', async (cell, text, kind) => {
  const [{ line, cells, kinds }] = await read(workbook({ A: [[], [' '], [null, cell]] }));
  expect({ line, cells, kind: kinds[1] }).toEqual({ line: 3, cells: ['', text], kind });
});

test("a date follows the workbook's date system", async () => {
  const [row] = await read(workbook({ A: [[{ value: 44_986, format: 14 }]] }, { date1904: true }));
  expect(row.cells).toEqual(['2027-03-02 00:00:00']);
});

test('thousands of shared strings each keep their place', async () => {
  const texts = Array.from({ length: 5000 }, (_, index) => `セ😀${index}`);
  const rows = await read(workbook({ A: texts.map((text) => [text]) }));
  expect(rows.map(({ cells }) => cells[0])).toEqual(texts);
});

test('prefixes, and rows and cells without references, are read', async () => {
  const row = '<x:row><x:c/><x:c><x:v>7</x:v></x:c></x:row>';
  expect(
    await read(withSheet(`<x:worksheet xmlns:x="x"><x:sheetData>${row}${row}</x:sheetData></x:worksheet>`)),
  ).toMatchObject([
    { line: 1, cells: ['', '7'] },
    { line: 2, cells: ['', '7'] },
  ]);
});

test('the one filled sheet that shows is read, and among several the name decides', async () => {
  const sheets = { Empty: [[' ']], Lookup: [['hidden']], Gold: [['gold']] };
  expect(await read(workbook(sheets, { hidden: ['Lookup'] }))).toMatchObject([{ cells: ['gold'] }]);
  expect(await read(workbook(sheets), 'lookup')).toMatchObject([{ cells: ['hidden'] }]);
  await expect(read(workbook(sheets))).rejects.toMatchObject({
    errors: [{ message: 'Several sheets are filled: "Lookup", "Gold".', remedy: 'choose_sheet' }],
  });
  await expect(read(workbook(sheets), 'Silver')).rejects.toThrow(/no sheet "Silver".*"Gold"/);
});

/** Rewrites the size that the table of contents gives for a part. */
async function declaring(part, size) {
  const bytes = await workbook({ A: [['x']] });
  bytes.writeUInt32LE(size, bytes.lastIndexOf(part) - 22);
  return bytes;
}

test.each([
  ['text', () => 'user_id\nu1\n', /cannot be read as an .xlsx/],
  ['half of a workbook', async () => (await workbook({ A: [['x']] })).subarray(0, 600), /damaged/],
  ['an empty workbook', () => workbook({ A: [] }), /is empty/],
  ['a sheet that breaks off', () => withSheet('<worksheet><row><c><v>1</v></c></row>'), /damaged/],
  ['a sheet past the limit', () => declaring('xl/worksheets/sheet1.xml', 2 ** 31), /larger than 2 GiB/],
  ['strings past the limit', () => declaring('xl/sharedStrings.xml', 2 ** 30), /larger than 512 MiB/],
  ['a sheet that is larger than it says', () => declaring('xl/worksheets/sheet1.xml', 10), /damaged/],
  ['an endless cell', () => withSheet(`<row><c><v>${'1'.repeat(2 ** 21)}`), /longer than/],
  ['endless nesting', () => withSheet('<a>'.repeat(100)), /nested/],
  ['a far column', () => withSheet('<row><c r="XFD1"><v>1</v></c></row>'), /1000 columns/],
  ['a missing string', () => withSheet('<row><c t="s"><v>9</v></c></row>'), /does not hold/],
  [
    'an entity',
    () => withSheet('<!DOCTYPE a [<!ENTITY e "x">]><row><c t="str"><v>&e;</v></c></row>'),
    /damaged/,
  ],
])('%s is refused, with the cause', async (_name, content, cause) => {
  await expect(read(content())).rejects.toMatchObject({
    errors: [{ message: expect.stringMatching(cause) }],
  });
});

async function* batchesOf(...batches) {
  for (const batch of batches) {
    if (batch instanceof Error) throw batch;
    yield batch;
  }
}

test('a written column is text, and goes on in another sheet when one is full', async () => {
  const book = buffer(writeColumn('id', batchesOf(['00123'], [], ['=1+1', '<&>'], ['_x0041_\uffff']), 3));
  const cellsOf = async (name) =>
    (await read(book, name)).flatMap(({ cells, kinds }) => [...cells, ...kinds]);
  expect(await cellsOf('Sheet1')).toEqual(['id', '00123', '=1+1']);
  expect(await cellsOf('Sheet2')).toEqual(['id', '<&>', '_x0041_\uffff']);
  await expect(cellsOf('Sheet3')).rejects.toThrow(/no sheet/);
});

test('a column whose source fails does not end as a whole workbook', async () => {
  await expect(buffer(writeColumn('id', batchesOf(['a'], new Error('gone'))))).rejects.toThrow('gone');
});

test('a merged cell gives its value to every filled row that it spans, in its first column', async () => {
  const rows = [['title', null], ['a', 1], [null, 2], ['stale', 3], [], [null, 5]];
  const found = await read(workbook({ A: rows }, { merged: ['A1:B1', 'A2:A5'] }));
  expect(found.map(({ cells }) => cells)).toEqual([['title'], ['a', '1'], ['a', '2'], ['a', '3'], ['', '5']]);
});

test('merged cells are found wherever the pieces of a large sheet end', async () => {
  const rows = Array.from({ length: 8000 }, (_, row) => [row % 2 === 0 ? row : null, row]);
  const merged = Array.from({ length: 4000 }, (_, pair) => `A${2 * pair + 1}:A${2 * pair + 2}`);
  const found = await read(workbook({ A: rows }, { merged }));
  expect(found.map(({ cells }) => Number(cells[0]))).toEqual(rows.map((_, row) => row - (row % 2)));
});
