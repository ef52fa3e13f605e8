export { InvalidFileError, type LineError, LineErrors, type Remedy, quote, quoteAll } from './file-errors.js';
export { type HeaderRule, headingKey, isTotal } from './layout.js';
export { type RowCondition, RowFilter } from './row-filter.js';
export { SkippedRows, type TableRow } from './row.js';
export {
  type Content,
  type Sheet,
  type Table,
  cellText,
  describeCellDamage,
  isSheet,
  readTable,
} from './table.js';
export { LINE_BREAK, MAX_LINE_LENGTH, type TextFormat, peek, readLines, readText } from './text.js';
export { readSheet, unpackWorkbook } from './workbook/sheet.js';
export type { HiddenRows } from './workbook/shown-rows.js';
export { writeColumn } from './workbook/write-column.js';
