export { BudgetMonitor } from './budget-monitor.js';
export { BUDGET_STORES, BudgetModule } from './budget.module.js';
export { Flusher } from './flusher.js';
export type { Shortage } from './lease/limits.js';
