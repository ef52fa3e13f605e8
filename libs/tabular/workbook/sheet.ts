import { posix } from 'node:path';
import { InvalidFileError, quoteAll, quote } from '../file-errors.js';
import { headingKey } from '../layout.js';
import { SkippedRows, type TableRow } from '../row.js';
import { unpack } from '../text.js';
import { Archive, type Attributes, MAX_WORKBOOK_BYTES, unreadable, workbookTooLarge } from './archive.js';
import { type CellRange, findMerges, parseRange } from './cell-ranges.js';
import { SharedStrings } from './cell-strings.js';
import { type DateSystem, NumberFormats } from './number-formats.js';
import { RowGatherer, type StoredRow } from './row-gatherer.js';
import { type HiddenRows, ShownRows } from './shown-rows.js';

const MAX_STRINGS_BYTES = 512 * 2 ** 20;
const MAX_INDEX_BYTES = 32 * 2 ** 20;
const MAX_SHEETS = 1000;

export interface SheetOptions {
  /** Needed where several sheets are filled. */
  readonly name?: string | undefined;
  /** Needed where rows are hidden or filtered out. */
  readonly hiddenRows?: HiddenRows | undefined;
  readonly skipped?: SkippedRows;
  readonly signal: AbortSignal;
  /** Hears the share of the sheet that has been read. */
  readonly onProgress?: (share: number) => void;
}

interface ListedSheet {
  readonly name: string;
  readonly part: string;
  readonly isHidden: boolean;
}

interface Relationship {
  readonly id: string | undefined;
  readonly type: string;
  readonly part: string;
}

/** A workbook has its table of contents at its end, so it is read from a file. This is what to write there. */
export async function* unpackWorkbook(content: AsyncIterable<Buffer>, gzip: boolean): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const block of gzip ? unpack(content) : content) {
    if ((bytes += block.length) > MAX_WORKBOOK_BYTES) throw workbookTooLarge();
    yield block;
  }
}

/** The filled rows of one sheet of an `.xlsx` file, in batches. Only its shared strings and merges are held in memory. */
export async function* readSheet(
  path: string,
  { name, hiddenRows, skipped = new SkippedRows(), signal, onProgress }: SheetOptions,
): AsyncGenerator<TableRow[]> {
  using archive = await Archive.open(path, signal);
  const book = (await relationshipsOf(archive, '')).find(({ type }) => type === 'officeDocument');
  if (book === undefined) throw unreadable('it holds no workbook');
  const related = await relationshipsOf(archive, book.part);
  const { sheets, dateSystem } = await readIndex(archive, book.part, related);
  const [strings, formats] = [new SharedStrings(), new NumberFormats(dateSystem)];
  const partOf = (wanted: string): string | undefined => related.find(({ type }) => type === wanted)?.part;
  const [stringsPart, stylesPart] = [partOf('sharedStrings'), partOf('styles')];
  if (stringsPart !== undefined) await archive.load(stringsPart, MAX_STRINGS_BYTES, strings);
  if (stylesPart !== undefined) await archive.load(stylesPart, MAX_INDEX_BYTES, formats);

  async function* read(
    { part }: ListedSheet,
    onShare?: (share: number) => void,
  ): AsyncGenerator<StoredRow[]> {
    const gatherer = new RowGatherer(strings, formats);
    for await (const share of archive.scan(part, gatherer)) {
      onShare?.(share);
      const rows = gatherer.takeRows();
      if (rows.length > 0) yield rows;
    }
  }
  const sheet = name === undefined ? await onlyFilledSheet(sheets, read) : sheetNamed(sheets, name);
  const [merges, totalled] = [
    await findMerges(archive, sheet.part),
    await findTotalledTables(archive, sheet.part),
  ];
  const shown = new ShownRows(merges, totalled, hiddenRows, skipped);
  for await (const rows of read(sheet, onProgress)) yield rows.filter(shown.keeps);
}

async function findTotalledTables(archive: Archive, sheetPart: string): Promise<CellRange[]> {
  const related = archive.has(relationshipsPart(sheetPart)) ? await relationshipsOf(archive, sheetPart) : [];
  const tables: CellRange[] = [];
  const open = (element: string, { ref = '', totalsRowCount }: Attributes): void => {
    const range = element === 'table' && Number(totalsRowCount) > 0 ? parseRange(ref) : undefined;
    if (range !== undefined) tables.push(range);
  };
  for (const part of new Set(
    related.filter(({ type }) => type === 'table').map(({ part }) => part.toLowerCase()),
  ))
    await archive.load(part, MAX_INDEX_BYTES, { open });
  return tables;
}

function relationshipsPart(owner: string): string {
  return posix.join(posix.dirname(`/${owner}`), '_rels', `${posix.basename(owner)}.rels`).slice(1);
}

async function relationshipsOf(archive: Archive, owner: string): Promise<Relationship[]> {
  const folder = posix.dirname(`/${owner}`);
  const relationships: Relationship[] = [];
  await archive.load(relationshipsPart(owner), MAX_INDEX_BYTES, {
    open: (name, { Id: id, Type: type = '', Target: target = '' }) => {
      if (name === 'Relationship')
        relationships.push({ id, type: posix.basename(type), part: posix.resolve(folder, target).slice(1) });
    },
  });
  return relationships;
}

async function readIndex(
  archive: Archive,
  bookPart: string,
  related: readonly Relationship[],
): Promise<{ sheets: ListedSheet[]; dateSystem: DateSystem }> {
  const parts = new Map(related.filter(({ type }) => type === 'worksheet').map(({ id, part }) => [id, part]));
  const sheets: ListedSheet[] = [];
  let dateSystem: DateSystem = 1900;
  const open = (element: string, { name = '', state = 'visible', date1904, ...others }: Attributes): void => {
    if (element === 'workbookPr' && (date1904 === '1' || date1904 === 'true')) dateSystem = 1904;
    if (element !== 'sheet') return;
    const id = Object.entries(others).find(([attribute]) => attribute.endsWith(':id'))?.[1];
    const part = parts.get(id);
    if (part !== undefined && sheets.push({ name, part, isHidden: state !== 'visible' }) > MAX_SHEETS)
      throw unreadable(`it has over ${MAX_SHEETS} sheets`);
  };
  await archive.load(bookPart, MAX_INDEX_BYTES, { open });
  if (new Set(sheets.map(({ part }) => part.toLowerCase())).size < sheets.length)
    throw unreadable('two of its sheets are the same');
  return { sheets, dateSystem };
}

function sheetNamed(sheets: readonly ListedSheet[], wanted: string): ListedSheet {
  const alike = sheets.filter(({ name }) => headingKey(name) === headingKey(wanted));
  const sheet = alike.length === 1 ? alike[0] : alike.find(({ name }) => name === wanted);
  if (sheet !== undefined) return sheet;
  throw InvalidFileError.at(
    0,
    `The workbook has no sheet ${quote(wanted)}. Its sheets are ${namesOf(sheets)}.`,
    'choose_sheet',
  );
}

/** A hidden sheet is read only by its name, since whoever sends the file does not see it. */
async function onlyFilledSheet(
  sheets: readonly ListedSheet[],
  read: (sheet: ListedSheet) => AsyncGenerator<TableRow[]>,
): Promise<ListedSheet> {
  const filled: ListedSheet[] = [];
  for (const sheet of sheets.filter(({ isHidden }) => !isHidden)) {
    await using rows = read(sheet);
    if (!(await rows.next()).done) filled.push(sheet);
  }
  const [only, another] = filled;
  if (only === undefined) throw InvalidFileError.at(0, 'The workbook is empty.');
  if (another === undefined) return only;
  throw InvalidFileError.at(0, `Several sheets are filled: ${namesOf(filled)}.`, 'choose_sheet');
}

function namesOf(sheets: readonly ListedSheet[]): string {
  return quoteAll(sheets.map(({ name }) => name));
}
