// Writes .xlsx files the way Excel lays them out: sheets first, then the styles and the shared strings.
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { ZipFile } from 'yazl';

export const WORKBOOK_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet';
export const AS_WORKBOOK = { 'content-type': WORKBOOK_TYPE };

const MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const RELATED = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
const escape = (text) => text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`);

const relationships = (targets) =>
  `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${targets
    .map(([type, to], index) => `<Relationship Id="rId${index}" Type="${RELATED}/${type}" Target="${to}"/>`)
    .join('')}</Relationships>`;

function* inBlocks(opening, items, write, closing) {
  let [block, index] = [opening, 0];
  for (const item of items) {
    block += write(item, index++);
    if (block.length < 65_536) continue;
    yield block;
    block = '';
  }
  yield block + closing;
}

/**
 * `sheets` has the rows of each by its name. A cell is a string, a number, null, `{ value, format }` with a pattern
 * or the number of a built-in one, or `{ type, xml }`. `totalled` is the range of a table with a totals row.
 * `parts` replaces whole parts of the archive.
 */
export function workbook(
  sheets,
  { date1904 = false, hidden = [], hiddenRows = [], merged = [], totalled, parts = {} } = {},
) {
  const [strings, formats, names] = [new Map(), [0], Object.keys(sheets)];
  const cellXml = (cell, at) => {
    if (cell === null) return '';
    if (typeof cell === 'string') {
      if (!strings.has(cell)) strings.set(cell, strings.size);
      return `<c r="${at}" t="s"><v>${strings.get(cell)}</v></c>`;
    }
    const { value = cell, format = 0, type = 'n', xml = `<v>${value}</v>` } = cell;
    if (!formats.includes(format)) formats.push(format);
    return `<c r="${at}" s="${formats.indexOf(format)}" t="${type}">${xml}</c>`;
  };
  const rowXml = (cells, index) =>
    `<row r="${index + 1}"${hiddenRows.includes(index + 1) ? ' hidden="1"' : ''}>${cells.map((cell, column) => cellXml(cell, String.fromCharCode(65 + column) + (index + 1))).join('')}</row>`;
  const idOf = (format, index) => (typeof format === 'string' ? 164 + index : format);
  function* styles() {
    const patterns = formats.map((format, index) =>
      typeof format === 'string'
        ? `<numFmt numFmtId="${idOf(format, index)}" formatCode="${escape(format)}"/>`
        : '',
    );
    const uses = formats.map((format, index) => `<xf numFmtId="${idOf(format, index)}"/>`);
    yield `<styleSheet ${MAIN}><numFmts>${patterns.join('')}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs>${uses.join('')}</cellXfs></styleSheet>`;
  }
  const listed = names.map(
    (name, index) =>
      `<sheet name="${escape(name)}" sheetId="${index + 1}" state="${hidden.includes(name) ? 'hidden' : 'visible'}" r:id="rId${index}"/>`,
  );
  const zip = new ZipFile();
  const contents = {
    '_rels/.rels': relationships([['officeDocument', 'xl/workbook.xml']]),
    'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${RELATED}"><workbookPr date1904="${date1904}"/><sheets>${listed.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships([
      ...names.map((_, index) => ['worksheet', `worksheets/sheet${index + 1}.xml`]),
      ['styles', 'styles.xml'],
      ['sharedStrings', '/xl/sharedStrings.xml'],
    ]),
    ...Object.fromEntries(
      names.map((name, index) => [
        `xl/worksheets/sheet${index + 1}.xml`,
        inBlocks(
          `<worksheet ${MAIN}><sheetData>`,
          sheets[name],
          rowXml,
          `</sheetData><mergeCells>${merged.map((ref) => `<mergeCell ref="${escape(ref)}"/>`).join('')}</mergeCells></worksheet>`,
        ),
      ]),
    ),
    ...(totalled && {
      'xl/worksheets/_rels/sheet1.xml.rels': relationships([['table', '../tables/table1.xml']]),
      'xl/tables/table1.xml': `<table ${MAIN} ref="${totalled}" totalsRowCount="1"/>`,
    }),
    'xl/styles.xml': styles(),
    'xl/sharedStrings.xml': inBlocks(
      `<sst ${MAIN}>`,
      strings,
      ([text]) => `<si><t xml:space="preserve">${escape(text)}</t></si>`,
      '</sst>',
    ),
    ...parts,
  };
  // One after another, so that the strings and styles are known when their turn comes.
  for (const [name, content] of Object.entries(contents))
    zip.addReadStreamLazy(name, (give) => give(null, Readable.from(content, { objectMode: false })));
  zip.end();
  return buffer(zip.outputStream);
}
