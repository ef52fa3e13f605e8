export { HISTORY_STORES, HistoryModule } from './history.module.js';
export { HISTORY_IMPORTS } from './history.service.js';
export { SharedEventCatalog } from './shared-events.js';
