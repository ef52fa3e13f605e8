export {
  type AnyImportInput,
  type CopyInput,
  type ImportAnswer,
  type ImportInput,
  type ImportState,
  type ImportTarget,
  NOTHING_IMPORTED,
  type RevertInput,
  importSchema,
  isCopy,
  isRevert,
  presentImport,
} from './import-record.js';
export { ImportService, type Importer, importFailure } from './import.service.js';
export { ImportsModule } from './imports.module.js';
export { type Columns, type Preview, SAMPLE_SIZE, columnsOf } from './preview.js';
export type { ImportRemedy } from './remedies.js';
export { UPLOAD_BODY_EXTENSION, UploadBody } from './upload-body.js';
export { type ImportListQuery, UPLOAD_OPTIONS, importListSchema } from './upload-options.js';
export { TABLE_TYPES, UploadStore, WORKBOOK_TYPE } from './upload-store.js';
