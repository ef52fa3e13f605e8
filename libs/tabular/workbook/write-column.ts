import { PassThrough, Readable, pipeline } from 'node:stream';
import { finished } from 'node:stream/promises';
import { ZipFile } from 'yazl';

/** All that Excel shows of a sheet. */
const MAX_SHEET_ROWS = 2 ** 20;

const PROLOG = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = 'http://schemas.openxmlformats.org';
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATED = `${SCHEMAS}/officeDocument/2006/relationships`;
/** The second style is the format "Text", so that what is typed into the column keeps its zeros too. */
const STYLES = `<styleSheet ${MAIN}><fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>\
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>\
<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>\
<cellXfs count="2"><xf xfId="0"/><xf xfId="0" numFmtId="49" applyNumberFormat="1"/></cellXfs>\
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`;

/** Streams a workbook with one column of text. What does not fit on a sheet goes on in the next, under the same heading. */
export function writeColumn(
  heading: string,
  batches: AsyncIterator<readonly string[]>,
  sheetRows: number = MAX_SHEET_ROWS,
): Readable {
  const zip = new ZipFile();
  const output = pipeline(zip.outputStream, new PassThrough(), () => undefined);
  let pending: readonly string[] = [];

  async function* sheet(): AsyncGenerator<string> {
    yield `${PROLOG}<worksheet ${MAIN}><cols><col min="1" max="1" width="40" style="1" customWidth="1"/></cols><sheetData>${rowOf(heading, 1)}`;
    for (let rows = 1; ;) {
      const fitting = pending.slice(0, sheetRows - rows);
      pending = pending.slice(fitting.length);
      yield fitting.map((text) => rowOf(text, ++rows)).join('');
      const batch = pending.length > 0 ? undefined : await batches.next();
      if (batch === undefined || batch.done) break;
      pending = batch.value;
    }
    yield '</sheetData></worksheet>';
  }

  async function fill(): Promise<void> {
    const sheets: string[] = [];
    do {
      sheets.push(`worksheets/sheet${sheets.length + 1}.xml`);
      const content = Readable.from(sheet(), { objectMode: false });
      zip.addReadStream(content, `xl/${sheets.at(-1)}`);
      await finished(content);
    } while (pending.length > 0);
    for (const [part, xml] of Object.entries(otherParts(sheets)))
      zip.addBuffer(Buffer.from(PROLOG + xml), part);
    zip.end();
  }

  // A failure cuts the file short, before its table of contents, so that it cannot pass for a whole one.
  fill().catch((error: Error) => output.destroy(error));
  return output;
}

function rowOf(text: string, row: number): string {
  const escaped = text
    .replace(
      /_(?=x[0-9a-f]{4}_)|[\ufffe\uffff]/gi,
      (found) => `_x${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
    )
    .replace(/[&<>]/g, (found) => `&#${found.charCodeAt(0)};`);
  return `<row r="${row}"><c r="A${row}" s="1" t="inlineStr"><is><t>${escaped}</t></is></c></row>`;
}

function otherParts(sheets: readonly string[]): Record<string, string> {
  const parts = [...sheets.map((sheet) => ['worksheet', sheet] as const), ['styles', 'styles.xml'] as const];
  const types = [['sheet.main', 'workbook.xml'], ...parts].map(
    ([type, part]) =>
      `<Override PartName="/xl/${part}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`,
  );
  const names = sheets.map(
    (_, index) => `<sheet name="Sheet${index + 1}" sheetId="${index + 1}" r:id="rId${index + 1}"/>`,
  );
  return {
    'xl/styles.xml': STYLES,
    'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${RELATED}"><sheets>${names.join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relationships(parts),
    '_rels/.rels': relationships([['officeDocument', 'xl/workbook.xml']]),
    '[Content_Types].xml': `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>${types.join('')}</Types>`,
  };
}

function relationships(targets: readonly (readonly [type: string, part: string])[]): string {
  const listed = targets.map(
    ([type, part], index) =>
      `<Relationship Id="rId${index + 1}" Type="${RELATED}/${type}" Target="${part}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${listed.join('')}</Relationships>`;
}
