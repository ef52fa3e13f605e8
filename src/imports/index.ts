export {
  type ImportAnswer,
  type ImportInput,
  type ImportState,
  NOTHING_IMPORTED,
  importSchema,
  presentImport,
} from './import-record.js';
export { ImportService, type Importer } from './import.service.js';
export { ImportsModule } from './imports.module.js';
export type { ImportRemedy } from './remedies.js';
export { UPLOAD_BODY_EXTENSION, UploadBody } from './upload-body.js';
export { CSV_TYPES, UploadStore } from './upload-store.js';
