export * from './import-record.js';
export * from './imports.js';
export * from './imports.module.js';
export * from './reading/file-errors.js';
export { type HeaderRule, headingKey } from './reading/layout.js';
export * from './reading/table.js';
export { LINE_BREAK, MAX_LINE_LENGTH, peek, readLines, readText } from './reading/text.js';
export * from './uploads.js';
export * from './upload-body.js';
