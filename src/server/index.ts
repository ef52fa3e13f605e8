export { exportDeployment } from './backup/export-deployment.js';
export { type Manifest, totalOf } from './backup/manifest.js';
export { restoreDeployment } from './backup/restore-deployment.js';
export { refuseUnfinishedRestore } from './deployment/unfinished-restore.js';
export { printOpenApi } from './openapi.js';
export { serve } from './serve.js';
export { SQL_SCHEMA, embeddedDatabaseUrl, migrateStores, openEmbeddedStores } from './stores.js';
