export {
  type CatalogFile,
  CatalogRow,
  CommitConflictError,
  DAMAGED_FILE,
  DamagedFileError,
  assertIntact,
} from './catalog-row.js';
export { Catalog } from './catalog.js';
export { CatalogModule, Catalogs, type PinnedFiles, type RegisteredCatalog } from './catalogs.js';
export { DamagedFiles, type FileKeeper, type Recording } from './damaged-files.js';
export { FAN_IN, tierOf } from './merge-tiers.js';
