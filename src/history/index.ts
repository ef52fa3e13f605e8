export { deploymentCurrency } from './earlier-imports.js';
export { type EventTotals, digestOfContents, totalsOf } from './event-totals.js';
export { type HistoryImport, HistoryImportRow } from './history-rows.js';
export { HISTORY_STORES, HistoryModule } from './history.module.js';
export { HISTORY_IMPORTS } from './history.service.js';
export { SharedEventCatalog } from './shared-events.js';
