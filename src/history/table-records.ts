import { type Table, type TableRow, cellText, describeCellDamage, isTotal, quote } from '#tabular';
import { type Field, type HistoryColumns, type SourceRecord, textOf } from './history-columns.js';

const ID_FIELDS: ReadonlySet<Field> = new Set(['id', 'userId', 'sessionId', 'campaignId']);
/** How databases export a value that is not there. */
const NO_VALUE = new Set(['', 'NULL', '\\N']);
/** How far down the columns that are not read are looked at. */
const INSPECTED_ROWS = 50;

/** The rows of CSV or of a sheet, as records. */
export async function* readTableRecords(
  { headings, batches, delimiter }: Table,
  columns: readonly (readonly [field: Field, column: number])[],
  known: HistoryColumns,
): AsyncGenerator<SourceRecord[]> {
  const valueColumn = columns.find(([field]) => field === 'value')?.[1] ?? -1;
  let inspected = 0;
  let lastValue: { mergedFrom?: number; id?: unknown } = {};
  function toRecord(row: TableRow): SourceRecord {
    const { line, cells, kinds } = row;
    if (inspected++ < INSPECTED_ROWS)
      for (const [column, heading] of headings.entries())
        known.seeUnread(heading.trim(), cells[column] ?? '');
    const fields: SourceRecord['fields'] = {};
    let hasDateCell = false;
    let fault: string | undefined;
    for (const [field, column] of columns) {
      const cell = cells[column]?.trim() ?? '';
      if (NO_VALUE.has(cell)) continue;
      const damage = ID_FIELDS.has(field) ? describeCellDamage(row, column) : undefined;
      if (damage !== undefined) fault ??= `${field}: a spreadsheet has damaged ${quote(cell)}: ${damage}.`;
      if (
        delimiter !== '' &&
        cell.includes('\n') &&
        cell.slice(cell.lastIndexOf('\n')).split(delimiter).length > Math.max(1, column)
      )
        fault ??= `${field}: runs on into the next row. A double quote is not closed.`;
      hasDateCell ||= field === 'at' && kinds?.[column] === 'date';
      // A number cell has no decimal mark to be in doubt about.
      fields[field] =
        field === 'value' && kinds?.[column] === 'number' ? Number(cell) : cellText(cells[column]);
    }
    const mergedFrom = row.mergedFrom?.[valueColumn];
    const isSameEvent = fields.id !== undefined && fields.id === lastValue.id;
    if (mergedFrom !== undefined && mergedFrom === lastValue.mergedFrom && !isSameEvent)
      fault ??=
        'value: is merged with the row above, and would count for each. Give the rows of one order one id, or unmerge it.';
    lastValue = { mergedFrom, id: fields.id };
    return { line, fields, hasDateCell, fault, isTotal: isTotalRow(cells, fields) };
  }
  for await (const rows of batches) yield rows.map(toRecord);
}

/** A total has no time, and either says what it is or has nothing but its sum. */
function isTotalRow(cells: readonly string[], fields: SourceRecord['fields']): boolean {
  if (typeof fields.at === 'string' && /^\d/.test(fields.at)) return false;
  if (fields.at !== undefined && !isTotal(textOf(fields.at))) return false;
  return cells.some((cell) => isTotal(cell.trim())) || Object.keys(fields).join() === 'value';
}
