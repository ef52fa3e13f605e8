export { printOpenApi } from './openapi.js';
export { serve } from './serve.js';
export { SQL_SCHEMA, embeddedDatabaseUrl, migrateStores, openEmbeddedStores } from './stores.js';
