export { InvalidFileError, type LineError, LineErrors, type Remedy, quote, quoteAll } from './file-errors.js';
export { type HeaderRule, headingKey } from './layout.js';
export type { TableRow } from './row.js';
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
export { writeColumn } from './workbook/write-column.js';
