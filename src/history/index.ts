export { HISTORY_STORES, HistoryModule } from './history.module.js';
