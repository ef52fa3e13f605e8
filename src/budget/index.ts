export { BudgetWatch } from './budget-watch.js';
export * from './budget.module.js';
export { Flusher } from './flusher.js';
export type { Shortage } from './lease/limits.js';
