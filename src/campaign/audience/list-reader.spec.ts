import { readFileSync, readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { LineErrors, readTable, readText } from '#tabular';
import { presentImport } from '../../imports/index.js';
import { CSV_SPECTRUM_FOLDER as SPECTRUM } from '../../../test/support/optional-inputs.ts';
import { readList } from './list-reader.js';

/** In blocks of a few bytes, so that every character and line break is split somewhere. */
function textOf(content, { gzip = false, charset = 'utf-8', block = 7 } = {}) {
  const bytes = Buffer.from(content);
  const blocks = Array.from({ length: Math.ceil(bytes.length / block) }, (_, index) =>
    bytes.subarray(index * block, (index + 1) * block),
  );
  return readText(blocks, { gzip, charset });
}

/** The faults as the API words them, advice included. */
function asAnswered(errors) {
  const job = { input: {}, state: { errors }, status: 'failed', progress: 0, createdAt: 0 };
  return presentImport(job).errors.map(({ line, message }) => ({ line, message }));
}

async function read(content, options = {}) {
  try {
    return (
      await Array.fromAsync(readList(textOf(content, options), { format: 'csv', header: true, ...options }))
    ).flat();
  } catch (error) {
    return error.errors ? asAnswered(error.errors) : error;
  }
}

const IDS = ['00123', '123', '9007199254740993', 'セ'];
const CLEAN = `user_id\n${IDS.join('\n')}\n`;
const rows = (format) => IDS.map(format).join('\n');

test.each(
  [
    ['clean', CLEAN],
    ['with a byte-order mark and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
    ['with bare CR', CLEAN.replaceAll('\n', '\r')],
    ['in UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
    [
      'in big-endian UTF-16, whatever the charset says',
      Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16(),
      { charset: 'shift_jis' },
    ],
    ['in Shift_JIS', Buffer.from(CLEAN.replace('セ', '\x83\x5a'), 'latin1'), { charset: 'shift_jis' }],
    ['gzipped', gzipSync(CLEAN), { gzip: true }],
    ['with semicolons, and commas in other cells', `Name;User ID;Sum\n${rows((id) => `Doe, J.;${id};1,5`)}`],
    ['with tabs and an empty first cell', `Note\tuserId\n${rows((id) => `\t${id}`)}`],
    ['with quotes and spaces', `"note", " USER-ID "\n${rows((id) => `"two\nlines, ""quoted""", " ${id} "`)}`],
    [
      'with titles and blank rows',
      `sep=,\nSpring "sale; final,,\n\n,,\nuser_id,,\n\n${rows((id) => `${id},,\n , ,`)}`,
    ],
    ['under a title that is the heading', `User ID,,\n,,\nname,user_id,x\n${rows((id) => `Al,${id},1`)}`],
    [
      'with semicolons, under a title with commas',
      `User ID, name, by date\nuser_id;name\n${rows((id) => `${id};Al`)}`,
    ],
    ['of one column under such a title', `User ID\n${CLEAN}`],
    ['with spaces after quotes', `user_id\n${rows((id) => `"${id}" `)}`],
    ['with a delimiter after every row but the header', `user_id,name\n${rows((id) => `${id},Al,`)}`],
    [
      'without a header, and with its delimiter named',
      `sep=;\n${rows((id) => `${id};Doe, Al`)}`,
      { header: false },
    ],
    ['as plain text with a heading', CLEAN, { format: 'lines' }],
    [
      'that Excel saved as Unicode text',
      Buffer.from(`\ufeffSpring\t\nName\tUser ID\n${rows((id) => `Al\t${id}`)}`, 'utf16le'),
      { format: 'lines' },
    ],
    [
      'as plain text with a heading below many blank lines',
      `${'\n'.repeat(12)}${CLEAN}`,
      { format: 'lines' },
    ],
    ['as text with a named column', `Household\n${IDS.join('\n')}`, { format: 'lines', column: 'household' }],
    [
      'with a column that names kinds of id',
      `,user_id,id_type\n${rows((id) => `0,${id},${id === 'セ' ? 'email' : 'user_id'}`)}`,
    ],
    [
      'with addresses of several lines',
      `user_id,address\n${rows((id) => `${id},"1 Main St\nSpringfield, IL\nUSA"`)}`,
    ],
    [
      'with notes of several lines that begin with a quote',
      `user_id,name,note\n${rows((id) => `${id},Al,"""VIP"" customer\ncall first, then mail"`)}`,
    ],
    [
      'with cells that look like rows, as Excel saves them',
      `user_id,address\r\n${rows((id) => `${id},"Flat 2\nSoho, London\nEngland, UK"\r`)}`,
    ],
    [
      'pasted from files that spell the header differently',
      `user_id,n\n${rows((id) => `${id},1\nUser ID,N`)}`,
    ],
    ['pasted from two files', `user_id,n\n${rows((id) => `${id},1\nuser_id,n`)}`],
    ['kept as text by a formula', `user_id\n${rows((id) => `"=""${id}"""`)}`],
    ['under another heading', `user_id,Household\n${rows((id) => `x,${id}`)}`, { column: 'household' }],
    ['without a header', rows((id) => `${id};x`), { header: false }],
    ['as plain text', `\ufeff${rows((id) => ` ${id}\r`)}\n\n`, { format: 'lines' }],
    ['as JSON', '{ "userIds": ["00123", 123, "9007199254740993", "\\u30bb"] }', { format: 'json' }],
  ].map(([name, content, options]) => ({ name, content, options })),
)('a list $name', async ({ content, options }) => {
  expect(await read(content, options)).toEqual(IDS);
});

test.each(
  [
    ['a damaged id', 'x,user_id\n"a\nb",u1\n,1.23457E+11', 4, /spreadsheet has damaged/],
    ['a damaged id with a decimal comma', 'user_id;x\n1,23457E+11;y', 2, /spreadsheet has damaged/],
    ['a comma outside quotes', 'user_id\nu1\n1,23457E+11', 3, /more cells than the header/],
    ['no known heading', 'Title\nHousehold,Name\n1,x', 2, /"Household", "Name".*\?column=/],
    ['two likely columns', 'user_id,User ID\n1,2', 0, /Several columns/],
    ['two likely headers', 'Key,User ID\n\nuser_id,name\nu1,Al', 1, /row 3 could be the header/],
    [
      'a title that is fuller than the header',
      'Sorted by,User ID,ascending\n,,\nUser ID,Name,\nu1,Al,',
      1,
      /row 3 could be/,
    ],
    ['a wider table below', 'user_id,name\nu1,Al\nuser_id,name,city\nu2,Bo,Rome', 1, /row 3 could be/],
    [
      'a table with other columns far below',
      `user_id,name\n${'u1,Al\n'.repeat(250)}name,user_id\nBo,u2`,
      252,
      /another header/,
    ],
    ['an error value', 'user_id\nu1\n#N/A', 3, /damaged.*error value/],
    ['an id with thousands separators', 'user_id\n"1,234,567"', 2, /damaged.*separators/],
    [
      'a stray quote between CRLFs',
      'user_id,name\r\nu1,"Bob\r\nu2,Al\r\nu3,Cy"\r\n',
      2,
      /not closed on this line/,
    ],
    ['a stray quote', 'user_id,name\nu1,"Bob\nu2,Al\nu3,"Cy"\nu4,Di', 2, /not closed on this line/],
    ['a stray comma before an empty cell', 'name,user_id,note\nDoe, Al,u1,\nBo,u2,', 2, /more cells/],
    ['two likely delimiters', 'u1;Doe, Al\nu2;Roe, Bo', 1, /commas or semicolons/, { header: false }],
    ['a heading in the middle of plain text', 'u1\nuser_id\nu2', 2, /a title or ids/, { format: 'lines' }],
    ['a download that broke off', `user_id,name\n${'u123,Al\n'.repeat(30)}u1`, 32, /cut off/],
    ['a row without an id', 'user_id,name\n,Jo', 2, /no id/],
    ['a long id', `user_id\n${'x'.repeat(129)}`, 2, /128 characters/],
    ['an open quote', 'user_id\nu1\n"u2\nu3', 3, /never closed/],
    [
      'bytes of another encoding',
      Buffer.from('user_id\nu1\ncaf\xe9\n', 'latin1'),
      3,
      /not valid utf-8.*charset/,
      { block: 100 },
    ],
    ['a workbook', Buffer.from('PK\x03\x04 and more'), 0, /is a workbook.*Content-Type/],
    ['gzip that is not declared', gzipSync(CLEAN), 0, /is a gzip file.*Content-Encoding/],
    ['gzip that is cut short', gzipSync(CLEAN).subarray(0, 20), 0, /cut short/, { gzip: true }],
    ['only blank rows', '\n \n', 0, /empty/],
    ['an endless line', `user_id\n${','.repeat(400_000)}`, 2, /longer than/, { block: 65_536 }],
    [
      'an endless line of plain text',
      'x'.repeat(400_000),
      1,
      /longer than/,
      { format: 'lines', block: 65_536 },
    ],
    ['an inexact JSON number', '{"userIds":[1,9007199254740993]}', 2, /as a string/, { format: 'json' }],
    ['nested JSON', '{"userIds":[[', 1, /userIds/, { format: 'json' }],
    ['JSON that is cut short', '{"userIds":["a"', 2, /userIds/, { format: 'json' }],
  ].map(([name, content, line, cause, options]) => ({ name, content, line, cause, options })),
)('$name fails, with its line and cause', async ({ content, line, cause, options }) => {
  expect(await read(content, options)).toEqual([{ line, message: expect.stringMatching(cause) }]);
});

test.each([[['UserID', 'b']], [['A1', 'User ID', 'b']]])(
  'an id that is spelt like the heading stays in %j',
  async (ids) => {
    expect(await read(`user_id\n${ids.join('\n')}`)).toEqual(ids);
  },
);

test.each([
  ['a line break ends it', `${'u1,Al\n'.repeat(30)}u2\n`],
  ['other rows are short too', `u0\n${'u1,Al\n'.repeat(30)}u2`],
  ['the file is small enough to have been typed', 'u1,Al\nu2'],
])('a short last row is whole if %s', async (_reason, content) => {
  expect((await read(`user_id,name\n${content}`)).at(-1)).toBe('u2');
});

for (const file of SPECTRUM ? readdirSync(`${SPECTRUM}/csvs`) : []) {
  test(`csv-spectrum: ${file}`, async () => {
    const expected = JSON.parse(readFileSync(`${SPECTRUM}/json/${file.replace('.csv', '.json')}`, 'utf8'));
    const [firstHeading] = Object.keys(expected[0]);
    const { header, batches } = await readTable(
      textOf(readFileSync(`${SPECTRUM}/csvs/${file}`)),
      { matches: (cells) => cells.includes(firstHeading) },
      new LineErrors(),
    );
    const records = (await Array.fromAsync(batches))
      .flat()
      .map(({ cells }) => Object.fromEntries(header.map((name, index) => [name, cells[index]])));
    expect(records).toEqual(expected);
  });
}
