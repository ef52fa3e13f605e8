export { REPORT_STORES, ReportsModule } from './reports.module.js';
export type { Endpoint, QueryJob } from './query-row.js';
export { RESULT_FOLDER, ResultStore, queryIdOf, resultKey } from './result-store.js';
