export { ALL_STORES } from './all-stores.js';
export { exportDeployment } from './backup/export-deployment.js';
export { type Manifest, totalOf } from './backup/manifest.js';
export { restoreDeployment } from './backup/restore-deployment.js';
export { refuseUnfinishedRestore } from './marks/unfinished-restore.js';
export {
  SQL_SCHEMA,
  embeddedDatabaseUrl,
  migrateStores,
  openEmbeddedStores,
  openExternalStores,
} from './stores.js';
