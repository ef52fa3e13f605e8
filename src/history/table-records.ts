import { type Table, type TableRow, cellText, describeCellDamage, quote } from '#tabular';
import type { Field, SourceRecord } from './history-columns.js';

const ID_FIELDS: ReadonlySet<Field> = new Set(['id', 'userId', 'sessionId', 'campaignId']);
/** How databases export a value that is not there. */
const NO_VALUE = new Set(['', 'NULL', '\\N']);

/** The rows of CSV or of a sheet, as records. */
export async function* readTableRecords(
  { batches, delimiter }: Table,
  columns: readonly (readonly [field: Field, column: number])[],
): AsyncGenerator<SourceRecord[]> {
  function toRecord(row: TableRow): SourceRecord {
    const { line, cells, kinds } = row;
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
    return { line, fields, hasDateCell, fault };
  }
  for await (const rows of batches) yield rows.map(toRecord);
}
