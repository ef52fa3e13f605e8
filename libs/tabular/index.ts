export { InvalidFileError, type LineError, LineErrors, type Remedy, quote } from './file-errors.js';
export { type HeaderRule, headingKey } from './layout.js';
export { cellText, readTable } from './table.js';
export { LINE_BREAK, MAX_LINE_LENGTH, type TextFormat, peek, readLines, readText } from './text.js';
