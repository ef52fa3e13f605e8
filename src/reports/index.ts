export { REPORT_STORES, ReportsModule } from './reports.module.js';
