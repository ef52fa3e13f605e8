import { readFileSync, readdirSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { LineErrors, readTable, readText } from '#tabular';
import { presentImport } from '../../imports/index.js';
import { CSV_SPECTRUM_FOLDER as SPECTRUM } from '../../../test/support/optional-inputs.ts';
import { ListReader } from './list-reader.js';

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

const readerWith = (options) => new ListReader({ format: 'csv', mode: 'add', header: true, ...options });

/** Rows stand for a workbook's sheet. A cell that is not text is a pair of its text and its kind. */
async function* sheetOf(table) {
  for (const [index, row] of table.entries()) {
    const cells = row.map((cell) => [cell].flat());
    yield [{ line: index + 1, cells: cells.map(([text]) => text), kinds: cells.map(([, kind]) => kind) }];
  }
}

async function read(content, options = {}, reader = readerWith(options)) {
  try {
    const opened = Array.isArray(content) ? { rows: sheetOf(content) } : textOf(content, options);
    return (await Array.fromAsync(reader.read(opened))).flat();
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
    ['pasted from two files of one column', `${CLEAN.replace('123\n9', '123\nuser_id\n9')}`],
    ['copied from a web page', `\u200buser_id\n${rows((id) => `\u202a\u200b ${id}\u202c\u200e`)}`],
    ["from a database's console", ` user_id\n---------\n${rows((id) => ` ${id}`)}\n(4 rows)\n`],
    [
      "from another database's console",
      `USER_ID\n=======\n${IDS.join('\n')}\n\n4 rows selected.`,
      { format: 'lines' },
    ],
    [
      'in a sheet with a title, and a note beside the table',
      [
        ['Spring sale'],
        ['Name', 'User ID'],
        ['Al', '00123'],
        ['Bo', ['123', 'number'], 'new'],
        ...IDS.slice(2).map((id) => ['', id]),
      ],
    ],
    ['in a sheet without a header', IDS.map((id) => [id, 'x']), { header: false }],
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
    ['a placeholder', 'user_id,city\nu1,Leeds\nNULL,York', 3, /no id.*skipEmpty=true/],
    ['an error among empty rows', 'user_id,x\n,1\n#NV,2', 3, /error value/, { skipEmpty: true }],
    ['a float in plain text', '17001\n17002.0', 2, /decimal number/, { format: 'lines' }],
    ['an invisible character in JSON', '{"userIds":["u1\\u200e"]}', 1, /U\+200E/, { format: 'json' }],
    ['no value in JSON', '{"userIds":["u1","undefined"]}', 2, /no id/, { format: 'json' }],
    ['null in JSON', '{"userIds":["u1",null]}', 2, /no id/, { format: 'json' }],
    ['a total', 'user_id,spent\nu1,10\nTotal,10', 3, /label of a total/],
    ['a total that counts the ids', 'name,user_id\nAl,u1\nBo,u2\nTotal,2', 4, /looks like a total/],
    ['a footer of words', 'user_id\nu1\nu2\n\nExported on 2027-03-02', 5, /footer/],
    ['the heading again, spelt another way', 'user_id\nu1\nUser ID\nu2', 3, /heading/],
    ...['customer_id', 'Email', 'Kundennummer', 'loyaltyCardId', '会員ID', 'Spring sale'].map((text) => [
      `the heading ${text} in plain text`,
      `${text}\nu1\nu2`,
      1,
      /heading or a title.*column=/,
      { format: 'lines' },
    ]),
    ['an unknown heading over numbers', 'Haushalt\n1\n2', 1, /heading/, { format: 'lines' }],
    ['a heading where there should be none', 'customer_id,name\nu1,Al', 1, /heading/, { header: false }],
    ['a table as plain text', 'customer_id,name\nu1,Al', 1, /several cells.*text\/csv/, { format: 'lines' }],
    ['ids on one line', 'u1,u2,u3', 1, /several cells/, { format: 'lines' }],
    [
      'a rounded number in a sheet',
      [['user_id'], [['1.23456789012345E+18', 'number']]],
      2,
      /digits are lost/,
    ],
    ['a fraction in a sheet', [['user_id'], [['123456789.123457', 'number']]], 2, /with decimals/],
    ['a date in a sheet', [['user_id'], [['2027-01-02 00:00:00', 'date']]], 2, /into a date/],
    ['an error in a sheet', [['user_id'], [['#UNKNOWN', 'error']]], 2, /error value/],
    ['a sheet without the heading', [['Title'], ['Household', 'Name']], 2, /"Household", "Name"/],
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

test.each([[['alice', 'bob', 'u3']], [['david', 'nancy']], [['Ann Lee', 'Mary Jane Roe', 'a,b']]])(
  'the lines %j are all ids',
  async (ids) => {
    expect(await read(ids.join('\n'), { format: 'lines' })).toEqual(ids);
  },
);

test('JSON can take off a list what could no longer be put on it', async () => {
  expect(await read('{"userIds":["NULL","u1\\u200b"]}', { format: 'json', mode: 'remove' })).toEqual([
    'NULL',
    'u1\u200b',
  ]);
});

test('the preview has the first ids, the columns, and what was passed over', async () => {
  const ids = Array.from({ length: 12 }, (_, index) => `u${index}`);
  const reader = readerWith({ skipEmpty: true });
  await read(
    `order,User ID,city\n--,---,--\n1,,x\n2,NULL,x\norder,user_id,city\n${ids.map((id) => `3,${id},x`).join('\n')}`,
    {},
    reader,
  );
  expect(reader.found()).toEqual({
    rows: 12,
    sample: ids.slice(0, 10),
    columns: { read: ['User ID'], ignored: ['order', 'city'] },
    skipped: { decoration: 1, empty: 2, heading: 1 },
  });
});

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
